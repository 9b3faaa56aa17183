"""Persistent chains in tethered windows, for training an RBM or any other energy."""

"""What every layer uses, and what needs no RBM."""

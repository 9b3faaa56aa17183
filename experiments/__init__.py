"""One script per result. Run each from the checkout as ``python -m experiments.NAME``."""

"""What the weights say: their spectrum, and the couplings between sites."""

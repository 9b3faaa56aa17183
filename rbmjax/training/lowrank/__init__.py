"""Training without Monte Carlo, for binary units and weights of a rank up to three."""

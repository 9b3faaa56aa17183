"""Annealing of wide models: products of blocks that can be solved, and models from training."""

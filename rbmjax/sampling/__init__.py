"""Kernels, each ``step(key, model, state, ...) -> (state, info)``, and a driver for them."""

from rbmjax.sampling import annealing, gibbs, jump, tempering, tethered
from rbmjax.sampling.driver import run

__all__ = ["annealing", "gibbs", "jump", "run", "tempering", "tethered"]

"""Kernels, each ``step(key, model, state, ...) -> (state, info)``, and a driver for them."""

from rbmjax.sampling import gibbs, tethered
from rbmjax.sampling.driver import run

__all__ = ["gibbs", "run", "tethered"]

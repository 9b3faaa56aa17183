"""Choose the annealing for a model, and run it."""

import numpy as np
from jax import Array

from rbmjax.analysis.equilibrium.annealing.allowance import Timer
from rbmjax.analysis.equilibrium.annealing.config import AnnealingConfig
from rbmjax.analysis.equilibrium.annealing.procedure import Annealing
from rbmjax.analysis.equilibrium.annealing.reduced import ReducedAnnealing
from rbmjax.analysis.equilibrium.annealing.result import Annealed
from rbmjax.model import RBM


def start_annealing(
    key: Array,
    model: RBM,
    data: np.ndarray | None,
    config: AnnealingConfig,
    timer: Timer | None = None,
) -> Annealing | ReducedAnnealing:
    is_reducible = model.units.is_real and model.num_visible > model.num_hidden
    return (ReducedAnnealing if is_reducible else Annealing)(key, model, data, config, timer)


def anneal(
    key: Array, model: RBM, data: np.ndarray | None = None, config: AnnealingConfig | None = None
) -> Annealed:
    """Annealed importance sampling, forward and in reverse. `data` help to find the modes.

    Short pilot runs weigh the mixture's components, add any that it lacks, and choose the route.

    >>> import jax, jax.numpy as jnp
    >>> model = RBM(jnp.ones((120, 8)) / 2, -2 * jnp.ones(120), -30 * jnp.ones(8))  # two modes
    >>> result = anneal(jax.random.key(0), model)
    >>> print(f"{result.log_z:.1f}", result.verdict)
    15.9 reliable
    """
    config = config or AnnealingConfig()
    run = start_annealing(key, model, data, config)
    run.tune()
    if config.effort >= 1:  # A smaller one says that time matters more than the verdict.
        run.work_overtime()
    return run.conclude()

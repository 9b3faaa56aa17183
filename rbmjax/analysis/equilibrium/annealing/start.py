"""Choose the annealing for a model, and run it."""

import numpy as np
from jax import Array

from rbmjax.analysis.equilibrium.annealing.allowance import Timer
from rbmjax.analysis.equilibrium.annealing.config import BUDGET, AnnealingConfig
from rbmjax.analysis.equilibrium.annealing.procedure import Annealing
from rbmjax.analysis.equilibrium.annealing.reduced import ReducedAnnealing
from rbmjax.analysis.equilibrium.annealing.result import Annealed
from rbmjax.model import RBM

_ERROR_OF_EARLIER = 0.0125  # Of a mass, which is accepted in place of the default target.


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
    key: Array,
    model: RBM,
    data: np.ndarray | None = None,
    config: AnnealingConfig | None = None,
    earlier: Annealed | None = None,
) -> Annealed:
    """Annealed importance sampling, forward and in reverse. `data` help to find the modes.

    Short pilot runs weigh the mixture's components, add any that it lacks, and choose the route.
    An `earlier` annealing of this model is returned instead, if it is as good as `config` asks.

    >>> import jax, jax.numpy as jnp
    >>> model = RBM(jnp.ones((120, 8)) / 2, -2 * jnp.ones(120), -30 * jnp.ones(8))  # two modes
    >>> result = anneal(jax.random.key(0), model)
    >>> print(f"{result.log_z:.1f}", result.verdict)
    15.9 reliable
    """
    config = config or AnnealingConfig()
    if earlier is not None and _serves(earlier, config):
        return earlier
    run = start_annealing(key, model, data, config)
    run.tune()
    if config.effort >= 1:  # A smaller one says that time matters more than the verdict.
        run.work_overtime()
    return run.conclude()


def _serves(earlier: Annealed, config: AnnealingConfig) -> bool:
    """It meets a target, or has about the work that a new one would have left after its pilots."""
    usual = AnnealingConfig()
    if (config.num_steps, config.num_components) != (usual.num_steps, usual.num_components):
        return False
    error = _ERROR_OF_EARLIER if config.target_error == usual.target_error else config.target_error
    is_exact = 0.25 / earlier.checks.effective_samples <= error**2
    is_exact |= earlier.log_z_error <= (config.log_z_error or 0)
    is_thorough = len(earlier.visible) * earlier.num_steps >= 0.6 * config.effort * BUDGET
    return earlier.verdict.reliable and (is_exact or is_thorough)

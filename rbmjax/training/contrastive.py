"""The model term from a few Gibbs sweeps. The three methods differ only in where chains start."""

import numpy as np
from jax import Array, random

from rbmjax.errors import require_positive
from rbmjax.model import RBM, random_visible, statistics
from rbmjax.sampling import gibbs, run
from rbmjax.training.estimator import Estimator, ModelTerm


def pcd(num_chains: int = 500, num_sweeps: int = 10) -> Estimator:
    """Persistent contrastive divergence: chains go on from where they were.

    On clustered data they stop crossing between clusters, and the weights of these come out wrong.
    """
    require_positive(num_chains=num_chains, num_sweeps=num_sweeps)

    def init(key: Array, model: RBM, data: np.ndarray) -> gibbs.State:
        return gibbs.init(random_visible(key, model, num_chains))

    def step(
        key: Array, model: RBM, state: gibbs.State, batch: Array, pace: Array
    ) -> tuple[gibbs.State, ModelTerm]:
        return _sweep_from(key, model, state.visible, num_sweeps)

    return Estimator(init, step)


def cd(num_chains: int | None = None, num_sweeps: int = 10) -> Estimator:
    """Contrastive divergence: chains start at the rows of the batch, by default one at each."""
    require_positive(num_chains=num_chains, num_sweeps=num_sweeps)

    def step(
        key: Array, model: RBM, state: None, batch: Array, pace: Array
    ) -> tuple[None, ModelTerm]:
        starts = batch[np.arange(num_chains or len(batch)) % len(batch)]
        return None, _sweep_from(key, model, starts, num_sweeps)[1]

    return Estimator(_no_state, step)


def rdm(num_chains: int = 500, num_sweeps: int = 10) -> Estimator:
    """Chains start from fresh noise. The model learns to give data after `num_sweeps` sweeps."""
    require_positive(num_chains=num_chains, num_sweeps=num_sweeps)

    def step(
        key: Array, model: RBM, state: None, batch: Array, pace: Array
    ) -> tuple[None, ModelTerm]:
        noise_key, sweep_key = random.split(key)
        starts = random_visible(noise_key, model, num_chains)
        return None, _sweep_from(sweep_key, model, starts, num_sweeps)[1]

    return Estimator(_no_state, step)


def _no_state(key: Array, model: RBM, data: np.ndarray) -> None:
    return None


def _sweep_from(
    key: Array, model: RBM, starts: Array, num_sweeps: int
) -> tuple[gibbs.State, ModelTerm]:
    state, _ = run(key, gibbs.step, model, gibbs.init(starts), num_sweeps=num_sweeps)
    return state, ModelTerm(statistics(model, state.visible), {})

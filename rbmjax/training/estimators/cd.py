"""The model term from a few Gibbs sweeps that start at the data."""

import numpy as np
from jax import Array

from rbmjax.core.errors import require_positive
from rbmjax.model import RBM
from rbmjax.training.estimator import Estimator, ModelTerm
from rbmjax.training.estimators.plain_chains import sweep_from


def cd(num_chains: int | None = None, num_sweeps: int = 10) -> Estimator:
    """Contrastive divergence: chains start at the rows of the batch, by default one at each."""
    require_positive(num_chains=num_chains, num_sweeps=num_sweeps)

    def step(
        key: Array, model: RBM, state: None, batch: Array, pace: Array
    ) -> tuple[None, ModelTerm]:
        starts = batch[np.arange(num_chains or len(batch)) % len(batch)]
        return None, sweep_from(key, model, starts, num_sweeps)[1]

    return Estimator(lambda key, model, rows: None, step)

"""Contrastive divergence, guarded by a few chains that roam.

Chains from the data teach a model the law of each site given the others, which is what imputation
needs. They never see the deep, false modes that grow far from the data. The roaming chains fall
into those, and raise them.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from rbmjax.core.errors import require_positive
from rbmjax.model import RBM, statistics
from rbmjax.model.start import independent_field
from rbmjax.sampling import advance, gibbs
from rbmjax.training.estimator import Estimator, Method, ModelTerm
from rbmjax.training.estimators.plain_chains import batch_states, fresh_states

_SHARE = 0.03  # Of the model term. From 0.1 up, the few chains shake the model into deeper modes.
_LIFETIME = 160  # Updates, on average.


class Guards(NamedTuple):
    visible: Array  # (chains, visible)
    field: Array  # Of independent sites with the data's means.


def guarded(num_chains: int = 32, num_sweeps: int = 1) -> Estimator:
    """A chain from each row of the batch, and `num_chains` that persist and have a small weight.

    Now and then one of these starts again: from a row, or from independent sites.
    """
    require_positive(num_chains=num_chains, num_sweeps=num_sweeps)

    def init(key: Array, model: RBM, rows: np.ndarray) -> Guards:
        field = independent_field(rows, model.units)
        return Guards(fresh_states(key, model, field, num_chains), field)

    def step(
        key: Array, model: RBM, state: Guards, batch: Array, pace: Array
    ) -> tuple[Guards, ModelTerm]:
        fate_key, row_key, fresh_key, sweep_key = jax.random.split(key, 4)
        fate = _LIFETIME * jax.random.uniform(fate_key, (num_chains, 1))
        fresh = fresh_states(fresh_key, model, state.field, num_chains)
        starts = jnp.where(fate < 0.5, fresh, batch_states(row_key, batch, num_chains))
        chains = gibbs.init(
            jnp.concatenate([batch, jnp.where(fate < 1, starts, state.visible)]), model.units
        )
        ends = advance(sweep_key, gibbs.step, model, chains, num_sweeps=num_sweeps).visible
        counts = len(batch), num_chains
        weights = np.repeat(np.array([1 - _SHARE, _SHARE]) / counts, counts)
        term = ModelTerm(statistics(model, ends, jnp.asarray(weights)), {})
        return state._replace(visible=ends[len(batch) :]), term

    return Estimator(init, step)


METHOD = Method(
    guarded,
    warning="The model learns each site given the others: it imputes well, but check its samples.",
    starts_at_batch=True,
)

"""What the methods without moves between clusters share: starts, and plain sweeps from them."""

import jax.numpy as jnp
import numpy as np
from jax import Array

from rbmjax.model import RBM, statistics
from rbmjax.sampling import gibbs, run
from rbmjax.training.estimator import ModelTerm


def fresh_states(key: Array, model: RBM, field: Array | np.ndarray, count: int) -> Array:
    """Independent sites in `field`."""
    return model.units.draw(key, jnp.broadcast_to(field, (count, *field.shape)))


def sweep_from(
    key: Array, model: RBM, starts: Array, num_sweeps: int
) -> tuple[gibbs.State, ModelTerm]:
    state, _ = run(key, gibbs.step, model, gibbs.init(starts), num_sweeps=num_sweeps)
    return state, ModelTerm(statistics(model, state.visible), {})

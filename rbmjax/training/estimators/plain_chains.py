"""What the methods without moves between clusters share: starts, and plain sweeps from them."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from rbmjax.model import RBM, statistics
from rbmjax.sampling import gibbs, run
from rbmjax.training.estimator import ModelTerm

PlainKernel = Callable[[Array, RBM, gibbs.State], tuple[gibbs.State, Any]]
"""One sweep of a batch of chains, in the place of `gibbs.step`."""


def fresh_states(key: Array, model: RBM, field: Array | np.ndarray, count: int) -> Array:
    """Independent sites in `field`."""
    return model.units.draw(key, jnp.broadcast_to(field, (count, *field.shape)))


def batch_states(key: Array, batch: Array, count: int) -> Array:
    """Each row of the batch equally often, and a random part of it for the remainder.

    A small training set is its own batch, and may be sorted by cluster.
    """
    batch, (rounds, remainder) = jnp.asarray(batch), divmod(count, len(batch))
    part = jax.random.permutation(jax.random.fold_in(key, 2**31), len(batch))[:remainder]
    return jnp.concatenate([jnp.tile(batch, (rounds, 1)), batch[part]])


def sweep_from(
    key: Array, kernel: PlainKernel | None, model: RBM, starts: Array, num_sweeps: int
) -> tuple[gibbs.State, ModelTerm]:
    chains = gibbs.init(starts, model.units)
    state, _ = run(key, kernel or gibbs.step, model, chains, num_sweeps=num_sweeps)
    return state, ModelTerm(statistics(model, state.visible), {})

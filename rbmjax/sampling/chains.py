"""Sets of chains on the host: draw their starts, and relax them by Gibbs sweeps."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from rbmjax.core.blocks import blocks
from rbmjax.core.devices import gather
from rbmjax.core.weights import resample
from rbmjax.model import RBM, Units
from rbmjax.sampling import advance, gibbs


def spawn(
    key: Array,
    model: RBM,
    visible: np.ndarray,
    weights: np.ndarray,
    num_samples: int,
    num_sweeps: int,
    block_size: int,
) -> np.ndarray:
    """Draw from weighted states, and give each draw a Gibbs chain of its own, block by block."""
    pick_key, sweep_key = jax.random.split(key)
    chosen, parts = resample(pick_key, weights, num_samples), []
    for block, (index, own) in enumerate(blocks(num_samples, block_size)):
        block_key = jax.random.fold_in(sweep_key, block)
        parts.append(relax(block_key, model, visible[chosen[index]], num_sweeps)[:own])
    return np.concatenate(parts)


def relax(key: Array, model: RBM, visible: np.ndarray, num_sweeps: int) -> np.ndarray:
    """Where Gibbs chains from these states are after `num_sweeps` sweeps."""
    chains = gibbs.init(model.units.on_host(visible), model.units)
    ends = advance(key, gibbs.step, model, chains, num_sweeps=num_sweeps)
    return np.asarray(gather(ends.visible))


@jax.jit
def draw(key: Array, units: Units, field: np.ndarray) -> Array:
    """Independent sites. One compiled program serves every start of the same shape."""
    return units.draw(key, jnp.asarray(field))

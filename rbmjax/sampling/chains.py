"""Sets of chains on the host: draw their starts, and relax them by Gibbs sweeps."""

from collections.abc import Iterable

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from rbmjax.core.blocks import blocks
from rbmjax.core.devices import gather
from rbmjax.core.together import run_together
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
    chosen, cuts = resample(pick_key, weights, num_samples), blocks(num_samples, block_size)
    keys = [jax.random.fold_in(sweep_key, block) for block in range(len(cuts))]
    starts = (visible[chosen[index]] for index, _ in cuts)
    return np.concatenate(relax_blocks(keys, model, starts, num_sweeps))[:num_samples]


def relax(key: Array, model: RBM, visible: np.ndarray, num_sweeps: int) -> np.ndarray:
    """Where Gibbs chains from these states are after `num_sweeps` sweeps."""
    return relax_blocks([key], model, [visible], num_sweeps)[0]


def relax_blocks(
    keys: Iterable[Array], model: RBM, starts: Iterable[np.ndarray], num_sweeps: int
) -> list[np.ndarray]:
    """`relax` for blocks of one size, each with its key."""
    states = (gibbs.init(model.units.on_host(x), model.units) for x in starts)
    calls = (
        {"key": key, "params": model, "state": state, "num_sweeps": num_sweeps}
        for key, state in zip(keys, states, strict=False)
    )
    return [np.asarray(gather(x.visible)) for x in run_together(advance, calls, step=gibbs.step)]


@jax.jit
def draw(key: Array, units: Units, field: np.ndarray) -> Array:
    """Independent sites. One compiled program serves every start of the same shape."""
    return units.draw(key, jnp.asarray(field))

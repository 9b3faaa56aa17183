"""Find the modes of an RBM, by letting states fall from many starts."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from rbmjax.core.blocks import BLOCK_SIZE
from rbmjax.core.stream import host_generator
from rbmjax.model import (
    RBM,
    hidden_free_energy,
    hidden_mean,
    sample_visible,
    visible_field,
    visible_mean,
)
from rbmjax.modes.directions import weight_directions
from rbmjax.sampling.chains import draw, relax_blocks

_NUM_SWEEPS = 100
_NUM_DESCENTS = 15


class Finds(NamedTuple):
    """The ends of mean-field descents."""

    visible: Array  # A state drawn there.
    hidden: Array  # The means.
    bound: Array  # From below, on the logarithm of the mode's share of Z.


def find_modes(key: Array, model: RBM, data: np.ndarray | None) -> np.ndarray:
    """The ends of Gibbs chains begun at the data, at noise and all along the model's directions.

    A mode that none of them falls into can still be missed.
    """
    rng, (draw_key, *run_keys) = host_generator(key), jax.random.split(key, 3)
    directions = weight_directions(model)
    seeds = [draw(draw_key, model.units, _spread(rng, model, directions))]
    if data is not None:
        seeds.append(rng.choice(data, BLOCK_SIZE))
    return np.concatenate(relax_blocks(run_keys, model, seeds, _NUM_SWEEPS))


def scout(key: Array, model: RBM, directions: np.ndarray, known: np.ndarray) -> Finds:
    """Descend in mean field from the states `known` and from far and wide."""
    return _descend(key, model, known, _spread(host_generator(key), model, directions))


def depths(key: Array, model: RBM, states: np.ndarray) -> np.ndarray:
    """The mean-field bound on ln of the share of Z in the mode of each state."""
    no_fields = np.zeros((0, *model.visible_bias.shape), model.weights.dtype)
    return np.asarray(_descend(key, model, states, no_fields).bound)


@jax.jit
def _descend(key: Array, model: RBM, known: Array, fields: Array) -> Finds:
    kind = model.hidden_units

    def given(visible: Array) -> Array:
        flat = visible.reshape(len(visible), model.visible_bias.size)
        return kind.mean(model.hidden_bias + model.wiring.to_hidden(flat, model.weights))

    starts = jnp.concatenate([hidden_mean(model, known), given(model.units.mean(fields))])
    hidden = lax.fori_loop(0, _NUM_DESCENTS, lambda _, h: given(visible_mean(model, h)), starts)
    # The entropy counts the mean of U, in place of its value at the means.
    rest = hidden_free_energy(model, hidden) - kind.potential(hidden).sum(1)
    bound = kind.entropy(hidden).sum(1) - rest
    return Finds(sample_visible(key, model, hidden), hidden, bound)


def _spread(rng: np.random.Generator, model: RBM, directions: np.ndarray) -> np.ndarray:
    """A block of fields on the sites: along the directions, from random hidden layers, and none."""
    weights, bias, count = (
        np.asarray(model.weights),
        np.asarray(model.visible_bias),
        BLOCK_SIZE // 16,
    )
    # A direction's entries are about 1/sites, so these fields are of order 2.
    tilt = 2 * model.num_visible * rng.standard_normal((7 * count, len(directions)))
    hidden = model.hidden_units.scatter(rng, 7 * count, model.num_hidden)
    hidden = hidden.astype(weights.dtype)
    fields = [
        np.tensordot(tilt, directions, 1),
        visible_field(model, jnp.asarray(hidden))
        if model.is_local
        else bias + np.tensordot(hidden, weights, (1, -1)),
        np.zeros((2 * count, *bias.shape)),
    ]
    return np.concatenate(fields).astype(weights.dtype)

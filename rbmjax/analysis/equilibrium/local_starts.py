"""Where the clamped chains of a long local model begin.

No jump of a whole row is accepted there, and a chain from noise or from a random row stays in the
wrong haplotypes. So chains start from two unrelated guesses that heed the observed cells.
"""

import jax
import jax.numpy as jnp
import numpy as np
import scipy
from jax import Array, lax

from rbmjax.core.errors import InputError
from rbmjax.core.stream import host_generator
from rbmjax.model import RBM, Stretches, visible_mean
from rbmjax.model.start import independent_field
from rbmjax.model.states import Clamp
from rbmjax.modes.rows import guiding_rows
from rbmjax.sampling.chains import draw

_ITERATIONS, _MOST_BOOST = 24, 5
_NEARNESS = 0.6 ** np.abs(np.arange(-4, 5), dtype="float32")  # The weight of the blocks around one.
_MOST_ROWS = 5000


class LocalStarts:
    """For a `model` with stretches, and its training set."""

    def __init__(self, model: RBM, data: np.ndarray | None) -> None:
        if (rows := guiding_rows(model, data)) is None:
            raise InputError("a long local model needs its training set to impute: pass --data")
        assert isinstance(model.wiring, Stretches)
        self._model, self._rows = model, rows[:: -(-len(rows) // _MOST_ROWS)]
        self._mean = model.units.mean(independent_field(rows, model.units))
        size = model.wiring.block
        self._blocks = [slice(first, first + size) for first in range(0, model.num_visible, size)]

    def draw(self, key: Array, part: Clamp, count: int) -> np.ndarray:
        """(count, rows, sites): from the mean field and from mosaics of training rows, in turn."""
        shares = np.column_stack([part.known[:, x].mean(1) for x in self._blocks])
        boost = np.repeat(1 / np.maximum(shares, 1 / _MOST_BOOST), self._blocks[0].stop, 1)
        field = _mean_field(self._model, self._mean, *part, boost[:, : self._model.num_visible])
        rng, costs = host_generator(key), self._mismatches(part)
        starts = [
            self._mosaic(rng, costs)
            if n % 2
            else draw(jax.random.fold_in(key, n), self._model.units, field)
            for n in range(count)
        ]
        return np.where(part.known, part.visible, np.array(starts)).astype(np.uint8)

    def _mismatches(self, part: Clamp) -> np.ndarray:
        """(blocks, rows, training rows): of the observed cells in and around each block."""
        counts = np.empty((len(self._blocks), len(part.known), len(self._rows)), np.float32)
        for count, x in zip(counts, self._blocks, strict=True):
            count[:] = sum(
                (part.known[:, x] & (part.visible[:, x] == colour)).astype(np.float32)
                @ (self._rows[:, x] != colour).T.astype(np.float32)
                for colour in range(self._model.units.num_colours)
            )
        return scipy.ndimage.convolve1d(counts, _NEARNESS, 0, mode="constant")

    def _mosaic(self, rng: np.random.Generator, costs: np.ndarray) -> np.ndarray:
        """Each block from the nearest row. Near ties are broken alike in all blocks."""
        noise = 0.3 * rng.random(costs.shape[1:], np.float32)
        parts = zip(costs, self._blocks, strict=True)
        return np.hstack([self._rows[(cost + noise).argmin(1), x] for cost, x in parts])


@jax.jit
def _mean_field(model: RBM, mean: Array, visible: Array, known: Array, boost: Array) -> Array:
    """The field on the sites. At first the observed cells count for the missing ones as well."""
    units = model.units
    given, known, boost = units.embed(visible, mean.dtype), *map(units.per_colour, (known, boost))

    def iterate(number: Array, means: Array) -> Array:
        factor = 1 + (boost - 1) * jnp.maximum(1 - 1.5 * number / _ITERATIONS, 0)
        seen = jnp.where(known, mean + factor.astype(mean.dtype) * (given - mean), means)
        field = model.hidden_bias + model.wiring.to_hidden(
            seen.reshape(len(seen), -1), model.weights
        )
        return (means + visible_mean(model, model.hidden_units.mean(field))) / 2

    means = lax.fori_loop(0, _ITERATIONS, iterate, jnp.broadcast_to(mean, given.shape))
    return units.field_for(jnp.clip(means, 1e-6, 1 - 1e-6))

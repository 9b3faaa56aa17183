"""Which sites a hidden unit sees, and the products with the weights that follow from it.

`Dense` weights have a column for each hidden unit. `Stretches` store only those weights that may
differ from zero, so that memory and time are linear in the number of sites. Either way the model
is an ordinary RBM.
"""

import math
from dataclasses import dataclass

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from rbmjax.core.errors import require_count
from rbmjax.core.product import matmul
from rbmjax.model.units import Units


@dataclass(frozen=True)
class Dense:
    """Every hidden unit sees every site."""

    def project(self, units: Units, visible: Array, weights: Array) -> Array:
        """vW, from (*batch, sites) to (*batch, hidden)."""
        return units.project(visible, weights)

    def project_columns(self, units: Units, columns: Array, weights: Array) -> Array:
        """vW, from (sites, chains) to (hidden, chains)."""
        return units.project_columns(columns, weights)

    def to_hidden(self, features: Array, weights: Array) -> Array:
        """xW, from real (*batch, features) to (*batch, hidden)."""
        return matmul(features, weights.reshape(features.shape[-1], weights.shape[-1]))

    def to_sites(self, hidden: Array, weights: Array) -> Array:
        """Wh, from (*batch, hidden) to (*batch, features)."""
        return matmul(hidden, weights.reshape(-1, weights.shape[-1]).T)

    def to_site_columns(self, hidden: Array, weights: Array) -> Array:
        """Wh, from (hidden, *chains) to (sites, *q, *chains)."""
        return matmul(weights, hidden)

    def pairs(self, features: Array, hidden: Array, shape: tuple[int, ...]) -> Array:
        """Σ xh over the rows of both, for weights of that `shape`."""
        return matmul(features.T, hidden).reshape(shape)

    def at_weights(self, values: Array, shape: tuple[int, ...]) -> Array:
        """One value for each hidden unit, so that it broadcasts against weights of that `shape`."""
        return values

    def seen_from(self, site: Array, values: Array) -> Array:
        """Of values (*batch, hidden), those that go with the weights of one site."""
        return values

    def unit_norms(self, weights: Array) -> Array:
        """Of the weights of each hidden unit."""
        return jnp.linalg.norm(weights.reshape(-1, weights.shape[-1]), axis=0)

    def expand(self, weights: Array) -> Array:
        """With a column for each hidden unit."""
        return weights


DENSE = Dense()


@dataclass(frozen=True)
class Stretches(Dense):
    """Hidden units that see overlapping stretches of sites, and a few that see them all.

    The sites are cut into blocks, and the hidden units into groups. Block b is seen by the groups
    b to b + span − 1 and by the shared units, which come last. These are the `num_slots` columns
    of its weights.

    Attributes:
        block: Sites in a block. The last may have fewer.
        span: Blocks in a stretch. The groups at either end see fewer.
        group: Hidden units in a group.
        shared: Hidden units that see every site.

    >>> print(Stretches(block=1, span=2, group=1, shared=1).expand(jnp.ones((3, 3))))
    [[1. 1. 0. 0. 1.]
     [0. 1. 1. 0. 1.]
     [0. 0. 1. 1. 1.]]
    """

    block: int
    span: int
    group: int
    shared: int

    def __post_init__(self) -> None:
        require_count(block=self.block, span=self.span, group=self.group, shared=self.shared)

    @property
    def num_slots(self) -> int:
        """The hidden units that a site is joined to."""
        return self.span * self.group + self.shared

    def num_blocks(self, num_sites: int) -> int:
        return math.ceil(num_sites / self.block)

    def num_hidden(self, num_sites: int) -> int:
        return (self.num_blocks(num_sites) + self.span - 1) * self.group + self.shared

    def members(self, num_sites: int) -> np.ndarray:
        """The hidden unit in each slot of each block."""
        first, total = (
            self.group * np.arange(self.num_blocks(num_sites)),
            self.num_hidden(num_sites),
        )
        local = first[:, None] + np.arange(self.span * self.group)
        return np.hstack([local, np.tile(np.arange(total - self.shared, total), (len(local), 1))])

    def project(self, units: Units, visible: Array, weights: Array) -> Array:
        embedded = units.embed(visible, weights.dtype)
        return self.to_hidden(embedded.reshape(*visible.shape[:-1], weights[..., 0].size), weights)

    def project_columns(self, units: Units, columns: Array, weights: Array) -> Array:
        return self._gather(jnp.stack(units.embed_columns(columns, weights.dtype), 1), weights)

    def to_hidden(self, features: Array, weights: Array) -> Array:
        columns = features.reshape(-1, features.shape[-1]).T
        found = self._gather(columns.reshape(*weights.shape[:-1], columns.shape[1]), weights)
        return found.T.reshape(*features.shape[:-1], len(found))

    def to_sites(self, hidden: Array, weights: Array) -> Array:
        found = self.to_site_columns(hidden.reshape(-1, hidden.shape[-1]).T, weights)
        return jnp.moveaxis(found, -1, 0).reshape(*hidden.shape[:-1], weights[..., 0].size)

    def to_site_columns(self, hidden: Array, weights: Array) -> Array:
        found = matmul(self._blocks(weights), self._slots(hidden.reshape(len(hidden), -1)))
        return _sites(found, (*weights.shape[:-1], *hidden.shape[1:]))

    def pairs(self, features: Array, hidden: Array, shape: tuple[int, ...]) -> Array:
        blocks = self._blocks(features.T.reshape(*shape[:-1], len(features)))
        return _sites(matmul(blocks, self._slots(hidden.T).mT), shape)

    def at_weights(self, values: Array, shape: tuple[int, ...]) -> Array:
        by_site = jnp.repeat(self._slots(values[:, None])[..., 0], self.block, 0)[: shape[0]]
        return jnp.expand_dims(by_site, range(1, len(shape) - 1))

    def seen_from(self, site: Array, values: Array) -> Array:
        first, count = site // self.block * self.group, self.span * self.group
        near = lax.dynamic_slice_in_dim(values, first, count, -1)
        return jnp.concatenate([near, values[..., -self.shared :]], -1)

    def unit_norms(self, weights: Array) -> Array:
        return jnp.sqrt(self._units((self._blocks(weights) ** 2).sum(1)[..., None])[:, 0])

    def expand(self, weights: Array) -> Array:
        blocks, members = self._blocks(weights), self.members(len(weights))
        count = self.num_hidden(len(weights))
        rows = jnp.zeros((*blocks.shape[:2], count), weights.dtype)
        rows = rows.at[np.arange(len(members))[:, None], :, members].set(blocks.mT)
        return _sites(rows, (*weights.shape[:-1], count))

    def _gather(self, columns: Array, weights: Array) -> Array:
        """xW, from (sites, *q, chains) to (hidden, chains)."""
        return self._units(matmul(self._blocks(weights).mT, self._blocks(columns)))

    def _blocks(self, values: Array) -> Array:
        """(sites, *q, n) → (blocks, features of a block, n), filled up with zeros."""
        count, width = self.num_blocks(len(values)), math.prod(values.shape[1:-1])
        flat = values.reshape(len(values) * width, values.shape[-1])
        flat = jnp.pad(flat, ((0, count * self.block * width - len(flat)), (0, 0)))
        return flat.reshape(count, self.block * width, values.shape[-1])

    def _slots(self, hidden: Array) -> Array:
        """(hidden, n) → (blocks, slots, n): what each block sees."""
        count = (len(hidden) - self.shared) // self.group
        groups = hidden[: -self.shared].reshape(count, self.group, hidden.shape[1])
        count -= self.span - 1
        shared = jnp.broadcast_to(hidden[-self.shared :], (count, self.shared, hidden.shape[1]))
        return jnp.concatenate([*(groups[i : i + count] for i in range(self.span)), shared], 1)

    def _units(self, slots: Array) -> Array:
        """(blocks, slots, n) → (hidden, n): the sum over the blocks that a unit sees."""
        *parts, shared = jnp.split(slots, self.group * np.arange(1, self.span + 1), 1)
        shifted = [
            jnp.pad(x, ((i, self.span - 1 - i), (0, 0), (0, 0))) for i, x in enumerate(parts)
        ]
        return jnp.concatenate([lax.collapse(sum(shifted[1:], shifted[0]), 0, 2), shared.sum(0)])


def _sites(blocks: Array, shape: tuple[int, ...]) -> Array:
    """(blocks, features of a block, n) → `shape`, without the filling."""
    return blocks.reshape(-1)[: math.prod(shape)].reshape(shape)

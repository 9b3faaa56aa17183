"""The visible sites given h, held by a tether: what the two tethered sweeps share.

Arrays are in columns. The *gap* r = m̂ − m has the shape (dims, chains).
"""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from rbmjax.core.product import matmul, operand
from rbmjax.core.stream import key_words
from rbmjax.model.units import DiscreteUnits

_PROBED = 32  # Sites.

Rows = tuple[list[Array], list[Array]]  # The gap and the tally of the force, dim by dim.


class Sites(NamedTuple):
    """Some of the sites. Without the first axis, one of them."""

    hidden_input: Array  # (sites, width, chains): Wh.
    bias: Array  # (sites, width, 1). Adding it only where it is needed saves a pass.
    directions: Array  # (sites, dims, width, 1)
    values: Array  # (sites, chains)

    def fields(self) -> list[Array]:
        colours = range(self.bias.shape[-2])
        return [self.hidden_input[..., c, :] + self.bias[..., c, :] for c in colours]

    def along(self, embedded: list[Array]) -> list[Array]:
        """U·v of each site, dim by dim."""
        dims = range(self.directions.shape[-3])
        return [
            reduce(jnp.add, (self.directions[..., k, c, :] * x for c, x in enumerate(embedded)))
            for k in dims
        ]

    def own(self, units: DiscreteUnits) -> list[Array]:
        """What each site now adds to m, dim by dim."""
        return self.along(units.embed_columns(self.values, self.directions.dtype))


class Layer(NamedTuple):
    """All sites, in the order of their visits, before any field is computed."""

    weights: Array  # (sites, width, hidden)
    bias: Array
    directions: Array
    values: Array

    def given(self, hidden: Array | None, part: slice = slice(None)) -> Sites:
        """Without `hidden`, the `weights` have been multiplied by it already."""
        weights, *others = (array[part] for array in self)
        inputs = weights if hidden is None else matmul(weights, operand(hidden, weights))
        return Sites(inputs, *others)


class Swept(NamedTuple):
    """`force` has exactly the mean of the gap given h, and far less variance."""

    values: Array
    gap: Array
    force: Array


def conditional_mean(
    units: DiscreteUnits, sites: Sites, gap: Sequence[Array], stiffness: Array
) -> list[Array]:
    """The mean of each site given h and all other sites."""
    return mean_if_taken_out(units, sites, list(map(jnp.add, gap, sites.own(units))), stiffness)


def mean_if_taken_out(
    units: DiscreteUnits, sites: Sites, gap: Sequence[Array], stiffness: Array
) -> list[Array]:
    """`conditional_mean`, from the `gap` that the others leave without the site.

    The tether's field on it is Σ α U (gap − U/2).
    """
    fields = sites.fields()
    for k, without in enumerate(gap):
        for c in range(len(fields)):
            direction = sites.directions[..., k, c, :]
            fields[c] += stiffness[k] * direction * (without - direction / 2)
    return units.mean_columns(fields)


def response(units: DiscreteUnits, layer: Layer, hidden: Array | None, stiffness: Array) -> Array:
    """`response_from`, for a caller who has computed no fields yet."""
    return response_from(units, layer, layer.given(hidden, slice(_PROBED)), stiffness)


def response_from(units: DiscreteUnits, layer: Layer, first: Sites, stiffness: Array) -> Array:
    """About αs², where s² is the variance of the untethered m given h: (dims, chains).

    Σ U E[v | the rest] moves with the gap as αs² r. It scales a term of zero mean, so an error in
    it costs some cancellation and no exactness. Some of the `first` sites stand for all, and the
    covariance of colours is left out.
    """
    probed = Sites(*(array[:_PROBED] for array in first))
    variances = units.variance_of_columns(probed.hidden_input + probed.bias)
    weights = jnp.moveaxis(probed.directions**2, 1, 0).reshape(len(stiffness), -1)
    scale = stiffness * squares(layer.directions).sum(0) / squares(probed.directions).sum(0)
    return scale[:, None] * matmul(weights, lax.collapse(variances, 0, 2))


def squares(directions: Array) -> Array:
    """|U|² of each site, (sites, dims). Never quite zero, so that shares of it exist."""
    return (directions**2).sum((2, 3)) + 1e-30


def visiting_order(key: Array, count: int) -> Array:
    """A fresh order of the sites: from a random one, in random steps around the circle.

    A stiff tether lets a site change only if one visited soon after makes up for it. In a fixed
    order an uneven state would even out by diffusion along the sites, over thousands of sweeps.
    """
    steps = np.arange(1, max(2, min(count, 2**32 // count - 1)), dtype=np.uint32)
    steps = steps[np.gcd(steps, count) == 1]  # Only these reach every site.
    first, choice = key_words(key)[:2]
    step = jnp.asarray(steps)[choice % len(steps)]
    return (first % count + step * jnp.arange(count, dtype=jnp.uint32)) % count


def in_site_order(visited: Array, order: Array) -> Array:
    """Undo ``values[order]``."""
    turn = jnp.zeros_like(order).at[order].set(jnp.arange(len(order), dtype=order.dtype))
    return visited[turn]

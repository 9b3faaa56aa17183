"""The loop of the site sweep for Potts sites, whose steps treat all colours as one array.

Written colour by colour, a step is too long for the compiler to vectorise reliably, and then takes
five times as long. Here small matrix products do the sums over colours and directions.
"""

import jax.numpy as jnp
from jax import Array, lax

from rbmjax.core.product import matmul
from rbmjax.model.units import Potts
from rbmjax.sampling.sweeps import held


def visit_all(
    units: Potts,
    sites: held.Sites,
    noise: Array,
    shares: Array,
    gain: Array,
    stiffness: Array,
    rows: held.Rows,
) -> tuple[held.Rows, Array]:
    """The steps of `site_sweep.visit_all`."""

    def visit(rows: tuple[Array, Array], turn: tuple) -> tuple[tuple[Array, Array], Array]:
        (gap, tally), (inputs, bias, directions, old, uniforms, share) = rows, turn
        before = _of_colours(directions, old)
        field = inputs + bias + matmul(directions.T * stiffness, gap + before)
        new, due = units.choose_and_average(uniforms, field, directions)
        gap += before - _of_colours(directions, new)
        return (gap, tally + (before - due) + share[:, None] * gain * gap), new

    bias = sites.bias - (stiffness[:, None, None] * sites.directions**2).sum(1) / 2
    turns = sites.hidden_input, bias, sites.directions[..., 0], sites.values, noise, shares
    (gap, tally), new = lax.scan(visit, (jnp.stack(rows[0]), jnp.stack(rows[1])), turns)
    return (list(gap), list(tally)), new


def _of_colours(directions: Array, colours: Array) -> Array:
    """(dims, q) and (chains,) give (dims, chains)."""
    return jnp.stack([jnp.take(row, colours, mode="clip") for row in directions])

"""Annealing between independent units and an RBM, by Gibbs sweeps and nothing else.

At β the energy of both layers is β times the model's plus 1 − β times that of the independent
units. A step costs one sweep, whatever the wiring.
"""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from rbmjax.core.product import matmul
from rbmjax.model import RBM, hidden_mean
from rbmjax.model.rbm import resting_mean
from rbmjax.model.start import independent_field
from rbmjax.sampling.sweeps import columns

_MOST_ROWS = 500
_FEEDBACK, _LEAST_VARIANCE = 0.1, 0.01  # A share of Newton's step for a site on its own.


class Base(NamedTuple):
    """The fields of the independent units."""

    visible: Array  # (visible, *q)
    hidden: Array  # (hidden,)


def base_of(model: RBM, rows: np.ndarray | None) -> Base:
    """Both layers have the means that the `rows` give them, or else no field."""
    if rows is None:
        return Base(jnp.zeros_like(model.visible_bias), jnp.zeros_like(model.hidden_bias))
    some = rows[:: -(-len(rows) // _MOST_ROWS)]
    mean = 0.998 * jax.jit(hidden_mean)(model, some).mean(0) + 0.002 * resting_mean(model)
    field = independent_field(rows, model.units).astype(mean.dtype)
    return Base(field, model.hidden_units.field_for(mean))


def log_base(model: RBM, base: Base) -> Array:
    """ln Z at β = 0, as one term for each unit."""
    sites = model.units.log_normalizer(base.visible)
    return jnp.concatenate([sites, model.hidden_units.log_normalizer(base.hidden)])


@jax.jit
def walk(key: Array, model: RBM, base: Base, visible: Array, betas: Array) -> tuple[Array, Array]:
    """Chains (chains, visible) from the first of the `betas` to the last, in either direction.

    It returns their ends, and their ln weights step by step. If they start in equilibrium, the
    mean weight is the ratio of the last Z to the first.
    """
    gap = columns.by_colour(model, (model.visible_bias - base.visible)[..., None])[..., 0]
    change, rest = model.hidden_units.log_normalizer_change, base.hidden[:, None]

    def step(state: Array, inputs: tuple[Array, Array, Array]) -> tuple[Array, Array]:
        key, old, new = inputs
        excess = columns.hidden_field(model, state) - rest
        gain = change((rest + old * excess).T, (rest + new * excess).T).sum(1)
        for colour, ones in enumerate(model.units.embed_columns(state, gap.dtype)):
            gain += (new - old) * matmul(gap[:, colour], ones)
        return _sweep(key, model, rest + new * excess, new, (1 - new) * base.visible), gain

    steps = jax.random.split(key, len(betas) - 1), betas[:-1], betas[1:]
    ends, gains = lax.scan(step, columns.from_rows(visible), steps)
    return columns.to_rows(ends, visible.shape[:1]), gains


@partial(jax.jit, static_argnames="num_chains")
def hold_means(
    key: Array, model: RBM, base: Base, num_chains: int, num_steps: int
) -> tuple[Array, Array]:
    """Chains from β = 0 to 1, under a field that keeps their mean at that of the `base`.

    It returns their ends, and the field that was needed there.
    """
    units, rest = model.units, base.hidden[:, None]
    target = units.mean(base.visible)
    gain = _FEEDBACK / (units.variance(base.visible) + _LEAST_VARIANCE)

    def step(number: Array, carry: tuple[Array, Array]) -> tuple[Array, Array]:
        (state, tilt), beta = carry, ((number + 1) / num_steps).astype(target.dtype)
        means = jnp.stack([x.mean(1) for x in units.embed_columns(state, target.dtype)], 1)
        tilt += gain * (target - means.reshape(target.shape))
        field = rest + beta * (columns.hidden_field(model, state) - rest)
        own = tilt + (1 - beta) * base.visible
        return _sweep(jax.random.fold_in(key, number), model, field, beta, own), tilt

    fields = jnp.broadcast_to(base.visible, (num_chains, *target.shape))
    start = columns.from_rows(units.draw(jax.random.fold_in(key, 2**31), fields))
    ends, tilt = lax.fori_loop(0, num_steps, step, (start, jnp.zeros_like(target)))
    return columns.to_rows(ends, (num_chains,)), tilt


def _sweep(key: Array, model: RBM, hidden_field: Array, beta: Array, own: Array) -> Array:
    """h in its field, and then v in β times the model's field plus its `own`."""
    hidden_key, visible_key = jax.random.split(key)
    hidden = model.hidden_units.draw_columns(hidden_key, [hidden_field])
    own, fields = columns.by_colour(model, own[..., None]), columns.visible_field(model, hidden)
    fields = [beta * x + own[:, colour] for colour, x in enumerate(fields)]
    return model.units.draw_columns(visible_key, fields)

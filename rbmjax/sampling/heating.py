"""Annealing between independent units and an RBM, by Gibbs sweeps and nothing else.

At β the energy of both layers is β times the model's plus 1 − β times that of the independent
units. A step costs one sweep, whatever the wiring.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from rbmjax.core.product import matmul
from rbmjax.model import RBM
from rbmjax.sampling.sweeps import columns


class Base(NamedTuple):
    """The fields of the independent units."""

    visible: Array  # (visible, *q)
    hidden: Array  # (hidden,)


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
    units, kind = model.units, model.hidden_units
    flat = columns.by_colour(model, base.visible[..., None])
    gap = columns.by_colour(model, (model.visible_bias - base.visible)[..., None])[..., 0]

    def step(state: Array, inputs: tuple[Array, Array, Array]) -> tuple[Array, Array]:
        key, old, new = inputs
        hidden_key, visible_key = jax.random.split(key)
        rest = base.hidden[:, None]
        excess = columns.hidden_field(model, state) - rest
        gain = kind.log_normalizer_change((rest + old * excess).T, (rest + new * excess).T).sum(1)
        for colour, ones in enumerate(units.embed_columns(state, gap.dtype)):
            gain += (new - old) * matmul(gap[:, colour], ones)
        hidden = kind.draw_columns(hidden_key, [rest + new * excess])
        fields = columns.visible_field(model, hidden)
        fields = [new * x + (1 - new) * flat[:, colour] for colour, x in enumerate(fields)]
        return units.draw_columns(visible_key, fields), gain

    steps = jax.random.split(key, len(betas) - 1), betas[:-1], betas[1:]
    ends, gains = lax.scan(step, columns.from_rows(visible), steps)
    return columns.to_rows(ends, visible.shape[:1]), gains

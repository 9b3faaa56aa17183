"""The coordinates in which Gaussian sites are trained.

The optimiser and the penalty see σW and σa, which are the shifts of a site's mean in units of its
own noise. The precision moves by its logarithm, and W and a move with it so that the means stay.
Its gradient is then the misfit of the noise alone.
"""

from dataclasses import replace

import jax.numpy as jnp
import optax
from jax import Array

from rbmjax.model import RBM
from rbmjax.model.stability import limit_feedback

LEAST_SIGMA = 0.02
"""In units of the site's scale. Without a floor, a site with few values has no best σ."""

_LARGEST_SIGMA = 10.0


def seen_by_optimizer(gradient: RBM, model: RBM) -> tuple[RBM, RBM]:
    """The gradient and the parameters. Both come centred, if training is."""
    precision = _precision(model)
    own = precision * _precision(gradient) + model.visible_bias * gradient.visible_bias
    own += (model.weights * gradient.weights).sum(-1)
    root = jnp.sqrt(precision)
    return _scaled(gradient, root, own), _scaled(model, 1 / root, jnp.log(precision))


def plain_step(step: RBM, model: RBM) -> RBM:
    """What to add to `model`, for a `step` in these coordinates. The sum is normalisable."""
    old = _precision(model)
    new = jnp.clip(old * jnp.exp(_precision(step)), _LARGEST_SIGMA**-2, LEAST_SIGMA**-2)
    moved = optax.tree.add(model, _scaled(step, jnp.sqrt(old), old))
    return optax.tree.sub(limit_feedback(_scaled(moved, new / old, new)), model)


def _precision(model: RBM) -> Array:
    return model.units.precision  # type: ignore[union-attr,return-value]


def _scaled(model: RBM, factor: Array, precision: Array) -> RBM:
    weights, bias = model.weights * factor[:, None], model.visible_bias * factor
    units = model.units.having(precision=precision)
    return replace(model, weights=weights, visible_bias=bias, units=units)

"""The coordinates in which Gaussian sites are trained.

The optimiser and the penalty see σW and σa, which are the shifts of a site's mean in units of its
own noise. The precision moves by its logarithm, and W and a move with it so that the means stay.
Its gradient is then the misfit of the noise alone.

A step within the span of W changes the couplings between hidden units by many nats, which chains
cannot follow. The gradient is therefore damped there. The penalty is not, and so also keeps those
couplings weak enough to anneal.
"""

from dataclasses import replace

import jax
import jax.numpy as jnp
import optax
from jax import Array

from rbmjax.core.product import matmul
from rbmjax.model import RBM
from rbmjax.model.stability import can_diverge, limit_feedback, log_margin

LEAST_SIGMA = 0.02
"""In units of the site's scale. Without a floor, a site with few values has no best σ."""

_LARGEST_SIGMA, _UNIT_VARIANCE = 10.0, 0.25
_BARRIER = 0.02  # Nats per row. With a hard limit alone, σ collapses as it presses against that.


def seen_by_optimizer(gradient: RBM, model: RBM) -> tuple[RBM, RBM]:
    """The gradient and the parameters. Both come centred, if training is."""
    if can_diverge(model):
        gradient = optax.tree.add_scale(gradient, _BARRIER, jax.grad(log_margin)(model))
    precision = _precision(model)
    own = precision * _precision(gradient) + model.visible_bias * gradient.visible_bias
    own += (model.weights * gradient.weights).sum(-1)
    root = jnp.sqrt(precision)
    seen = _scaled(model, 1 / root, jnp.log(precision))
    return _damped(_scaled(gradient, root, own), seen.weights), seen


def plain_step(step: RBM, model: RBM) -> RBM:
    """What to add to `model`, for a `step` in these coordinates. The sum is normalisable."""
    old = _precision(model)
    new = jnp.clip(old * jnp.exp(_precision(step)), _LARGEST_SIGMA**-2, LEAST_SIGMA**-2)
    moved = optax.tree.add(model, _scaled(step, jnp.sqrt(old), old))
    return optax.tree.sub(limit_feedback(_scaled(moved, new / old, new)), model)


def _damped(gradient: RBM, shifts: Array) -> RBM:
    """Divided by the covariance that independent hidden units would give the sites."""
    both = jnp.column_stack([gradient.weights, gradient.visible_bias])
    square = matmul(shifts.T, shifts) + jnp.eye(shifts.shape[1], dtype=both.dtype) / _UNIT_VARIANCE
    both -= matmul(shifts, jnp.linalg.solve(square, matmul(shifts.T, both)))
    return replace(gradient, weights=both[:, :-1], visible_bias=both[:, -1])


def _precision(model: RBM) -> Array:
    return model.units.precision  # type: ignore[union-attr,return-value]


def _scaled(model: RBM, factor: Array, precision: Array) -> RBM:
    weights, bias = model.weights * factor[:, None], model.visible_bias * factor
    units = model.units.having(precision=precision)
    return replace(model, weights=weights, visible_bias=bias, units=units)

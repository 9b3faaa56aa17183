"""The coordinates in which unbounded hidden units are trained.

Such a unit could grow as its weights shrink, with no change of the law. The optimiser and the
penalty therefore see the weights that it would have at unit variance over the batch, just as
centring gives it a mean of zero. A kind with curvatures is also rescaled until its variance is one.
The curvatures move by their logarithms, and only against each other: their common factor is that
same scale.
"""

from dataclasses import replace

import jax.numpy as jnp
from jax import Array

from rbmjax.model import RBM, hidden_field

_RESCALING = 0.05  # The share of the way to unit variance that an update goes.
_MOST_UNEVEN = 2.5  # Of the logarithm of a curvature from their mean.


def deviation(model: RBM, batch: Array) -> Array:
    """Of each hidden unit: given a row, and between the rows."""
    field, kind = hidden_field(model, batch), model.hidden_units
    return jnp.sqrt(kind.variance(field).mean(0) + kind.mean(field).var(0))


def in_units(model: RBM, scale: Array) -> RBM:
    """The parameters for h/`scale` in place of h. Gradients and steps go the inverse way."""
    kind = model.hidden_units
    powers = {name: 1 + (name in kind.curvature_names) for name in kind.parameter_names}
    return replace(
        model,
        weights=model.weights * model.wiring.at_weights(scale, model.weights.shape),
        hidden_bias=model.hidden_bias * scale,
        hidden_units=kind.having(**{x: getattr(kind, x) * scale**n for x, n in powers.items()}),
    )


def standard_gradient(gradient: RBM, model: RBM, scale: Array) -> RBM:
    own = _curvatures(gradient) * _curvatures(model)
    return _with_curvatures(in_units(gradient, 1 / scale), own - own.mean(0))


def plain_step(step: RBM, model: RBM, scale: Array) -> RBM:
    """What to add to `model`, for a `step` in these coordinates."""
    plain, kind = in_units(step, 1 / scale), model.hidden_units
    if not kind.curvature_names:
        return plain
    old = jnp.log(_curvatures(model))
    uneven = old + _curvatures(step)
    new = old.mean(0) + jnp.clip(uneven - uneven.mean(0), -_MOST_UNEVEN, _MOST_UNEVEN)
    return _with_curvatures(plain, jnp.exp(old) * jnp.expm1(new - old))


def towards_unit_variance(model: RBM, scale: Array) -> RBM:
    """The same law, if the kind can be rescaled."""
    return in_units(model, scale**_RESCALING) if model.hidden_units.curvature_names else model


def _curvatures(model: RBM) -> Array:
    kind = model.hidden_units
    values = [getattr(kind, name) for name in kind.curvature_names]
    return jnp.array(values, model.hidden_bias.dtype).reshape(-1, model.num_hidden)


def _with_curvatures(model: RBM, values: Array) -> RBM:
    kind = model.hidden_units
    own = dict(zip(kind.curvature_names, values, strict=True))
    return replace(model, hidden_units=kind.having(**own))

"""RBMs for the law of another one with hidden units held, or at a temperature."""

from collections.abc import Mapping
from dataclasses import replace

import jax.numpy as jnp
import numpy as np
from jax import Array

from rbmjax.core.errors import InputError
from rbmjax.core.memory import require_memory
from rbmjax.core.product import matmul
from rbmjax.model.rbm import RBM, as_dense


def given_hidden(model: RBM, values: Mapping[int, float]) -> RBM:
    """The RBM of p(v | these hidden units at these values). Their weights are zero in it.

    >>> model = RBM(jnp.array([[1.0, 2.0]]), jnp.zeros(1), jnp.zeros(2))
    >>> print(given_hidden(model, {1: 1}).visible_bias, given_hidden(model, {1: 1}).weights)
    [2.] [[1. 0.]]
    """
    held, is_free = np.zeros(model.num_hidden), np.ones(model.num_hidden)
    for unit, value in values.items():
        if not 0 <= unit < model.num_hidden:
            raise InputError(f"a unit to hold must be one of the model's {model.num_hidden:,}")
        if not (np.isfinite(value) and model.hidden_units.can_be(value)):
            raise InputError(f"a {model.hidden_units.name} hidden unit cannot be {value:g}")
        held[unit], is_free[unit] = value, 0
    wiring, weights = model.wiring, jnp.asarray(model.weights)
    held_values, free = (jnp.asarray(x, weights.dtype) for x in (held, is_free))
    return replace(
        model,
        weights=weights * wiring.at_weights(free, weights.shape),
        visible_bias=model.visible_bias + wiring.to_site_columns(held_values, weights),
    )


def typical_mean(model: RBM, rows: np.ndarray | None) -> Array:
    """The mean embedding of the `rows`, or without any that of sites in no field."""
    units = model.units
    return units.mean(0 * model.visible_bias) if rows is None else units.embed(rows).mean(0)


def at_temperature(model: RBM, temperature: float, mean: Array) -> RBM:
    """An RBM for p(v)^(1/T). It is exact if 1/T is a whole number, or the units are Gaussian.

    Each hidden unit is repeated as often as the whole number nearest to 1/T says. What remains
    scales its input around that from sites with this `mean`, and is right there to second order.
    """
    if not 0 < temperature < np.inf:
        raise InputError(f"the temperature must be a positive number, not {temperature}")
    model, beta = as_dense(model), 1 / temperature
    count, kind = max(round(beta), 1), model.hidden_units
    size = 12.0 * count * model.weights.size
    require_memory(size, f"the temperature {temperature:g}", "raise it", InputError)
    scale, from_mean = (beta / count) ** 0.5, matmul(jnp.ravel(mean), model.matrix)
    shift = matmul(model.weights, kind.mean(model.hidden_bias + from_mean))
    names = model.units.parameter_names  # They are factors of the energy too.
    return replace(
        model,
        weights=jnp.tile(scale * model.weights, count),
        visible_bias=beta * model.visible_bias + (beta - count * scale) * shift,
        hidden_bias=jnp.tile(model.hidden_bias + (1 - scale) * from_mean, count),
        units=model.units.having(**{x: beta * getattr(model.units, x) for x in names}),
        hidden_units=kind.having(
            **{x: jnp.tile(getattr(kind, x), count) for x in kind.parameter_names}
        ),
    )

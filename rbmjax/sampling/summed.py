"""Sweeps of binary hidden units with Gaussian sites summed out.

Given v, a unit with the weights w is held in its state by |σw|²/2 nats, so block Gibbs freezes as
soon as a model has learnt much. Without v the units are an Ising model with the couplings Wᵀσ²W,
in which that term is only a bias. A sweep of it also costs nothing for the sites.
"""

import jax
import jax.numpy as jnp
from jax import Array, lax

from rbmjax.core.product import matmul
from rbmjax.core.stream import uniform
from rbmjax.model import RBM, Binary

_MOST_SWEEPS = 4


def applies_to(model: RBM) -> bool:
    return model.units.is_real and isinstance(model.hidden_units, Binary)


def stir(
    key: Array,
    model: RBM,
    hidden: Array,
    on_sites: Array,
    on_units: Array,
    beta: Array | float = 1.0,
) -> Array:
    """A few heat-bath sweeps of (hidden, chains) states, one unit after another.

    The law is that with the weights βW, and with these fields in columns in place of the biases.
    """
    weights = beta * model.matrix
    shifts = weights.T * model.units.variance(model.visible_bias)
    return stir_in(key, model, hidden, on_units + matmul(shifts, on_sites), matmul(shifts, weights))


def stir_in(key: Array, model: RBM, hidden: Array, field: Array, square: Array) -> Array:
    """The same for the law exp(field·h + h·square h/2)."""
    field += jnp.diag(square)[:, None] / 2
    couplings = square * (1 - jnp.eye(len(square), dtype=square.dtype))

    def sweep(number: Array, values: Array) -> Array:
        uniforms = uniform(jax.random.fold_in(key, number), values.shape, axis=0)
        bars = jnp.log(uniforms / (1 - uniforms)) - field

        def visit(unit: Array, values: Array) -> Array:
            is_on = matmul(couplings[unit], values) > bars[unit]
            return values.at[unit].set(is_on.astype(values.dtype))

        return lax.fori_loop(0, len(values), visit, values)

    # A sweep costs as much as a product with as many sites as there are units.
    count = min(1 + model.num_visible // (4 * model.num_hidden), _MOST_SWEEPS)
    return lax.fori_loop(0, count, sweep, hidden.astype(field.dtype)).astype(hidden.dtype)

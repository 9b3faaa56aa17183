"""Sweeps of binary hidden units with Gaussian sites summed out.

Given v, a unit with the weights w is held in its state by |σw|²/2 nats, so block Gibbs freezes as
soon as a model has learnt much. Without v the units are an Ising model with the couplings Wᵀσ²W,
in which that term is only a bias. A sweep of it also costs nothing for the sites.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from rbmjax.core.product import matmul
from rbmjax.core.stream import uniform
from rbmjax.model import RBM, Binary

NUM_PASSES = 4
"""In each Gibbs sweep."""


class Ising(NamedTuple):
    """ln p(h) = field·h + h·couplings h/2, less ln Z and a constant."""

    field: Array  # (hidden,), or (hidden, chains).
    couplings: Array  # (hidden, hidden), with a diagonal of zeros.

    def log_weight(self, hidden: Array) -> Array:
        """Of (hidden, chains) columns."""
        field = self.field.reshape(len(hidden), -1)
        return ((field + matmul(self.couplings, hidden) / 2) * hidden).sum(0)


def applies_to(model: RBM) -> bool:
    return model.units.is_real and isinstance(model.hidden_units, Binary)


def sum_sites(model: RBM) -> Ising:
    """The constant is the sum of the sites' log-normalisers in their biases."""
    shifts = model.matrix.T * model.units.variance(model.visible_bias)
    square = matmul(shifts, model.matrix)
    field = model.hidden_bias + matmul(shifts, model.visible_bias) + jnp.diag(square) / 2
    return Ising(field, square * (1 - jnp.eye(len(square), dtype=square.dtype)))


def sweep(key: Array, ising: Ising, hidden: Array) -> Array:
    """A heat bath of one unit after another, on floating-point (hidden, chains) columns."""
    uniforms = uniform(key, hidden.shape, axis=0)
    bars = jnp.log(uniforms / (1 - uniforms)) - ising.field.reshape(len(hidden), -1)

    def visit(unit: Array, hidden: Array) -> Array:
        is_on = matmul(ising.couplings[unit], hidden) > bars[unit]
        return hidden.at[unit].set(is_on.astype(hidden.dtype))

    return lax.fori_loop(0, len(hidden), visit, hidden)


def stir(key: Array, model: RBM, hidden: Array) -> Array:
    """A few sweeps of hidden states in columns. They leave p(h) invariant."""
    ising = sum_sites(model)

    def step(number: Array, values: Array) -> Array:
        return sweep(jax.random.fold_in(key, number), ising, values)

    values = lax.fori_loop(0, NUM_PASSES, step, hidden.astype(ising.field.dtype))
    return values.astype(hidden.dtype)

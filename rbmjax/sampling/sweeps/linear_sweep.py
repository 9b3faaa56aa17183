"""The tethered sweep of Gaussian sites, which given h are jointly Gaussian under the tether too.

A free draw is moved along σ²U by as much as a noisy reading of m̂ would correct it. That is an
exact and independent draw, on any device.
"""

import jax
import jax.numpy as jnp
from jax import Array

from rbmjax.core.product import matmul
from rbmjax.core.stream import normal
from rbmjax.model import RBM, GaussianSites
from rbmjax.sampling import summed
from rbmjax.sampling.sweeps import columns
from rbmjax.sampling.sweeps.held import Swept


def sweep(
    key: Array, model: RBM, visible: Array, directions: Array, center: Array, stiffness: Array
) -> tuple[Array, Swept]:
    """h given v, and then v given h, in columns. The force is that at the mean of h."""
    units = model.units
    assert isinstance(units, GaussianSites)
    hidden_key, visible_key, reading_key, stir_key = jax.random.split(key, 4)
    inputs = [columns.hidden_field(model, visible)]
    hidden = model.hidden_units.draw_columns(hidden_key, inputs)
    variance = units.variance(model.visible_bias)
    pushed = directions * variance
    gain = jnp.linalg.inv(matmul(pushed, directions.T) + jnp.diag(1 / stiffness))
    response = model.wiring.to_hidden(pushed, model.weights)
    resting = center - matmul(pushed, model.visible_bias)[:, None]
    if summed.applies_to(model):
        shifts, pull = model.matrix.T * variance, matmul(response.T, gain)
        field = (model.hidden_bias + matmul(shifts, model.visible_bias))[:, None]
        square = matmul(shifts, model.matrix) - matmul(pull, response)
        hidden = summed.stir_in(stir_key, model, hidden, field + matmul(pull, resting), square)

    (free,) = units.mean_columns(columns.visible_field(model, hidden))
    free += jnp.sqrt(variance)[:, None] * normal(visible_key, free, axis=0)
    blur = jax.random.normal(reading_key, center.shape, free.dtype) / jnp.sqrt(stiffness)[:, None]
    new = free + matmul(pushed.T, matmul(gain, center + blur - matmul(directions, free)))

    (expected,) = model.hidden_units.mean_columns(inputs)
    force = matmul(gain, resting - matmul(response, expected)) / stiffness[:, None]
    return hidden, Swept(units.state_at(new.T).T, center - matmul(directions, new), force)

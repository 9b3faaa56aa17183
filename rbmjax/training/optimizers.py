"""Optax transformations for RBMs. They expect the centred gradient."""

from dataclasses import replace
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from rbmjax.model import RBM
from rbmjax.model.rbm import matmul
from rbmjax.tether import principal_components


class WhiteningState(NamedTuple):
    components: Array  # (count, features), orthonormal.
    scales: Array  # (count,): the factor along each,
    rest: Array  # and along every other direction.


def whiten_visible(
    embedded: np.ndarray, level: float, num_components: int = 16
) -> optax.GradientTransformation:
    """Damp the gradient along the data's leading components, as if their variance were `level`.

    The curvature along a component grows with its variance. Without this the first one sets the
    rate, every hidden unit locks on to it, and the smaller clusters are never learnt.
    """
    variances, vectors = principal_components(embedded, num_components + 1)
    scales = np.minimum(1, level / variances)
    rest = scales[-1] if len(scales) > num_components else 1.0

    def init(params: RBM) -> WhiteningState:
        components = vectors.reshape(len(vectors), params.visible_bias.size)
        dtype = params.weights.dtype
        return WhiteningState(*(jnp.asarray(x, dtype) for x in (components, scales, rest)))

    def update(updates: RBM, state: WhiteningState, params: Any = None) -> tuple[RBM, Any]:
        def whiten(gradient: Array) -> Array:
            flat = gradient.reshape(updates.visible_bias.size, -1)
            along = (state.scales - state.rest)[:, None] * matmul(state.components, flat)
            return (state.rest * flat + matmul(state.components.T, along)).reshape(gradient.shape)

        weights, visible_bias = whiten(updates.weights), whiten(updates.visible_bias)
        return replace(updates, weights=weights, visible_bias=visible_bias), state

    return optax.GradientTransformation(init, update)


def scale_hidden_bias(factor: float) -> optax.GradientTransformation:
    """Give the hidden biases a rate of their own.

    A unit that separates two clusters needs a bias of tens to put its threshold between them. At
    the weights' rate, all units stay at the data's mean and a middle cluster is lost.
    """
    return optax.stateless(lambda g, _: replace(g, hidden_bias=factor * g.hidden_bias))


def penalize_weights(l2: float) -> optax.GradientTransformation:
    """Add the gradient of l2 |W|²/2. The biases are free."""
    return optax.stateless(lambda g, model: replace(g, weights=g.weights + l2 * model.weights))


def whitened_sgd(
    embedded: np.ndarray, num_hidden: int, learning_rate: float = 0.1
) -> optax.GradientTransformation:
    """Gradient descent that copes with clustered data.

    Hidden units that do the same job add up their curvature, so both corrections are the bolder
    the fewer units there are.
    """
    return optax.chain(
        whiten_visible(embedded, level=float(np.clip(64 / num_hidden, 0.5, 4))),
        scale_hidden_bias(float(np.clip(400 / num_hidden, 1, 25))),
        optax.sgd(learning_rate),
    )

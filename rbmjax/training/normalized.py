"""The optimiser `normalized`: a step of the same size for every weight, but damped where it counts.

Most of what a wide model has to learn is local, such as a stroke or a pair of linked sites. Its
gradient is small and steady, and chains follow such changes at once. The few directions along which
the data vary most have large gradients, and chains follow them slowly. Plain gradient descent moves
fastest along these, which is the wrong way round.
"""

from dataclasses import replace
from typing import Any

import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from rbmjax.core.product import matmul
from rbmjax.model import RBM
from rbmjax.model.units import BINARY, Units
from rbmjax.modes.components import Components
from rbmjax.training.optimizers import scale_hidden_bias

_LEAST_VARIANCE = 0.02  # Added to that of each site, so that rare ones do not pass for components.
_LARGE, _WIDE = 33_000, 400  # Total variance times hidden units, and hidden units.
_WARM_UP, _FULL_RATE = 100, 1000  # Updates.


def normalized_sgd(
    components: Components, num_hidden: int, learning_rate: float = 0.005, units: Units = BINARY
) -> optax.GradientTransformation:
    """RMSProp, damped along the data's `components`, at a rate that falls as one over √updates.

    It expects the centred gradient. The rate falls because chains mix more slowly as the model
    learns. It does not depend on the length of the run, so a run can be extended.

    The noise of the steps adds up over all weights, so a small model gets a boost, and binary
    sites always get one of 2. Hidden units that do the same job add up their curvature, so few are
    damped less, as in `whitened_sgd`.
    """
    size = max(components.total_variance, 1) * num_hidden
    least = 2 if components.mean.ndim == 1 else 1
    boost, narrowness = float(np.clip(np.sqrt(_LARGE / size), least, 6)), max(1, _WIDE / num_hidden)

    def rate(count: Any) -> Array:
        warmth = jnp.minimum(1, (count + 1) / _WARM_UP)
        return boost * learning_rate * warmth / jnp.sqrt(1 + count / _FULL_RATE)

    return optax.chain(
        optax.scale_by_rms(decay=0.99, eps=1e-9, bias_correction=True),
        _damp(*_correlated_directions(components, narrowness, units)),
        scale_hidden_bias(min(narrowness, 25)),
        optax.scale_by_learning_rate(rate),
    )


def warm_rmsprop(learning_rate: float) -> optax.GradientTransformation:
    """RMSProp with a warm-up. No direction is damped, so it suits chains that start at the data."""
    rate = optax.linear_schedule(learning_rate / _WARM_UP, learning_rate, _WARM_UP)
    return optax.rmsprop(rate, decay=0.99, eps=1e-5, eps_in_sqrt=False, bias_correction=True)


def _correlated_directions(
    components: Components, slack: float, units: Units
) -> tuple[np.ndarray, np.ndarray]:
    """The leading eigenvectors of the sites' correlations, as rows, and a factor for each.

    A normalised gradient is that of standardised sites, so its curvature is their correlation
    matrix. The factors bring its leading eigenvalues down to `slack` times the last known one.
    """
    mean = components.mean.ravel()
    loadings = components.vectors.reshape(-1, mean.size) * np.sqrt(components.variances)[:, None]
    standardised = loadings / np.sqrt(units.usual_variance(mean) + _LEAST_VARIANCE)
    _, singular, vectors = np.linalg.svd(standardised, full_matrices=False)
    eigenvalues = np.maximum(singular**2, 1)
    return vectors, np.minimum(1, slack * eigenvalues[-1:] / eigenvalues)


def _damp(vectors: np.ndarray, factors: np.ndarray) -> optax.GradientTransformation:
    def init(params: RBM) -> tuple[Array, ...]:
        if len(vectors) == 0:  # Nothing varies, and a checkpoint cannot hold an empty array.
            return jnp.zeros((1, params.visible_bias.size)), jnp.ones(1)
        return tuple(jnp.asarray(x, params.weights.dtype) for x in (vectors, factors))

    def update(updates: RBM, state: tuple[Array, ...], params: Any = None) -> tuple[RBM, Any]:
        vectors, factors = state

        def damp(step: Array) -> Array:
            flat = step.reshape(updates.visible_bias.size, -1)
            excess = (1 - factors)[:, None] * matmul(vectors, flat)
            return step - matmul(vectors.T, excess).reshape(step.shape)

        weights, visible_bias = damp(updates.weights), damp(updates.visible_bias)
        return replace(updates, weights=weights, visible_bias=visible_bias), state

    return optax.GradientTransformation(init, update)

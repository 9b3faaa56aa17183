"""A prior under which colours that share their sites get similar weights.

A shallow alignment shows few of the letters at each site. But letters that stand in for each other
at some sites, as isoleucine and valine do, are likely to do so at the others.
"""

from dataclasses import replace

import jax.numpy as jnp
import numpy as np
import optax

from rbmjax.core.errors import InputError
from rbmjax.core.product import matmul
from rbmjax.model import RBM

_PSEUDOCOUNT, _SHARPNESS = 0.003, 1.5


def colour_precision(frequencies: np.ndarray) -> np.ndarray:
    """A negative power of the covariance of the log-frequencies over the sites, with determinant 1.

    >>> frequencies = np.resize([[0.45, 0.45, 0.1], [0.05, 0.05, 0.9]], (50, 3))
    >>> precision = colour_precision(frequencies)
    >>> bool(precision[0, 1] < -precision[0, 0] / 2)  # It draws the first two together.
    True
    """
    num_sites, count = frequencies.shape
    logarithms = np.log(np.asarray(frequencies, float) + _PSEUDOCOUNT)
    logarithms -= logarithms.mean(1, keepdims=True)
    logarithms -= logarithms.mean(0)
    covariance = logarithms.T @ logarithms
    covariance *= count / (np.trace(covariance) + 1e-9)
    doubt = count / (count + num_sites)
    values, vectors = np.linalg.eigh((1 - doubt) * covariance + doubt * np.eye(count) + 1 / count)
    values = (values / np.exp(np.log(values).mean())) ** -_SHARPNESS
    return vectors * values @ vectors.T


def penalize_colours(strength: float, frequencies: np.ndarray) -> optax.GradientTransformation:
    """Add the gradient of strength Σ w·Pw/2, over each unit's weights w at each site.

    P is the `colour_precision`. The biases stay free, or their work would pass for couplings.
    """
    if frequencies.ndim != 2:
        raise InputError("colour_prior is for Potts sites")
    precision = strength * colour_precision(frequencies)

    def penalize(gradient: RBM, model: RBM) -> RBM:
        pull = matmul(jnp.asarray(precision, model.weights.dtype), model.weights)
        return replace(gradient, weights=gradient.weights + pull)

    return optax.stateless(penalize)

"""Weights of rows and of chains: check them, and draw by them."""

import numpy as np
from jax import Array

from rbmjax.core.errors import InputError
from rbmjax.core.stream import host_generator


def check_weights(sample_weights: np.ndarray, num_samples: int) -> np.ndarray:
    """Sample weights as probabilities."""
    weights = np.asarray(sample_weights)
    if weights.shape != (num_samples,) or weights.dtype.kind not in "biuf":
        raise InputError(
            f"{num_samples} rows need {num_samples} numbers as sample weights, "
            f"not {weights.dtype} of shape {weights.shape}"
        )
    if not (np.isfinite(weights).all() and (weights >= 0).all() and weights.any()):
        raise InputError("sample weights must be finite, not negative, and not all zero")
    return weights / weights.sum(dtype=np.float64)


def resample(key: Array, weights: np.ndarray, count: int) -> np.ndarray:
    """Indices in random order, each as near to its due number of times as can be."""
    return systematic(host_generator(key), weights, count)


def systematic(rng: np.random.Generator, weights: np.ndarray, count: int) -> np.ndarray:
    cumulative = np.cumsum(weights, dtype=np.float64)
    marks = (rng.random() + np.arange(count)) / count * cumulative[-1]
    return rng.permutation(np.searchsorted(cumulative, marks, side="right"))


def weights_without(
    weights: np.ndarray | None, count: int, held_out: np.ndarray | None
) -> np.ndarray | None:
    """Of `count` rows, with none for those in the mask. None stands for equal ones."""
    weights = None if weights is None else check_weights(weights, count)
    if held_out is None:
        return weights
    return check_weights((1 / count if weights is None else weights) * ~held_out, count)

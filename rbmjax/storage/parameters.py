"""Models from bare parameters: checked arrays, ±1 spins, and scikit-learn's."""

from typing import Any

import jax.numpy as jnp
import numpy as np
from numpy.typing import ArrayLike

from rbmjax.core.errors import InputError
from rbmjax.data.alphabets import letters_of
from rbmjax.model import RBM, Binary, Potts, require_binary_hidden

NAMES = "weights", "visible_bias", "hidden_bias"


def from_arrays(
    weights: ArrayLike, visible_bias: ArrayLike, hidden_bias: ArrayLike, alphabet: str | None = None
) -> RBM:
    """A model, if the arrays make one. Weights with three axes mean Potts units."""
    w, a, b = (jnp.asarray(x, float) for x in _checked(weights, visible_bias, hidden_bias))
    if a.ndim == 1:
        return RBM(w, a, b, Binary())
    try:
        return RBM(w, a, b, Potts(a.shape[1], letters_of(alphabet) if alphabet else None))
    except ValueError as error:
        raise InputError(str(error)) from error


def from_spins(weights: ArrayLike, visible_bias: ArrayLike, hidden_bias: ArrayLike) -> RBM:
    """The 0/1 model of exp(s·Wσ + a·s + b·σ), where both layers are ±1 and s = 2v − 1.

    The law is the same. Free energies are those of the spins plus ΣW − Σa − Σb.

    >>> print(from_spins([[1.0]], [0.5], [0.0]).visible_bias)
    [-1.]
    """
    w, a, b = _checked(weights, visible_bias, hidden_bias)
    if w.ndim != 2:
        raise InputError(f"the weights of spins are (visible, hidden), not {w.shape}")
    return from_arrays(4 * w, 2 * (a - w.sum(1)), 2 * (b - w.sum(0)))


def to_spins(model: RBM) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The inverse of `from_spins`: the weights, the visible bias and the hidden bias."""
    require_binary_hidden(model, "a model of spins")
    if model.units != Binary():
        raise InputError("only binary units are spins")
    w, a, b = (np.asarray(getattr(model, name), float) for name in NAMES)
    return w / 4, a / 2 + w.sum(1) / 4, b / 2 + w.sum(0) / 4


def from_sklearn(estimator: Any) -> RBM:
    """The model of a fitted `sklearn.neural_network.BernoulliRBM`."""
    if not hasattr(estimator, "intercept_hidden_"):
        raise InputError(f"this {type(estimator).__name__} is no fitted BernoulliRBM")
    return from_arrays(
        estimator.components_.T, estimator.intercept_visible_, estimator.intercept_hidden_
    )


def _checked(*parameters: ArrayLike) -> tuple[np.ndarray, ...]:
    w, a, b = arrays = tuple(map(np.asarray, parameters))
    for name, array in zip(NAMES, arrays, strict=True):
        if array.dtype.kind not in "iuf" or not (np.abs(array) <= np.finfo("float32").max).all():
            raise InputError(f"'{name}' holds values that are not finite numbers")
    if not (a.ndim in (1, 2) and b.ndim == 1 and w.shape == a.shape + b.shape and w.size):
        raise InputError(
            f"the shapes of weights {w.shape}, visible_bias {a.shape} and hidden_bias {b.shape} "
            "do not fit (visible, hidden), (visible,), (hidden,)"
        )
    return tuple(array.astype(float) for array in arrays)

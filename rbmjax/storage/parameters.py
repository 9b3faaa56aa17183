"""Models from bare parameters: checked arrays, ±1 spins, and scikit-learn's."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import jax.numpy as jnp
import numpy as np
from numpy.typing import ArrayLike

from rbmjax.core.errors import InputError, require_choice
from rbmjax.data.alphabets import letters_of
from rbmjax.model import (
    RBM,
    Binary,
    GaussianSites,
    Potts,
    Stretches,
    as_dense,
    require_binary_hidden,
)
from rbmjax.model.stability import require_normalisable
from rbmjax.model.units import HIDDEN_KINDS

NAMES = "weights", "visible_bias", "hidden_bias"
OF_KINDS = "hidden_units", *{x for kind in HIDDEN_KINDS.values() for x in kind.parameter_names}
OF_SITES = "visible_units", "sigma", "center", "scale"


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


def require_storable(model: RBM, what: str) -> None:
    kind = model.hidden_units
    if type(kind) is not type(HIDDEN_KINDS.get(kind.name)):
        raise InputError(f"{what} cannot hold hidden units of your own kind {kind.name}")


def arrays_of_kind(model: RBM) -> dict[str, Any]:
    """What a model file holds of hidden units that are not binary."""
    kind = model.hidden_units
    own = {name: getattr(kind, name) for name in kind.parameter_names}
    return {} if kind == Binary() else {"hidden_units": kind.name, **own}


def with_kind(model: RBM, arrays: Mapping[str, np.ndarray]) -> RBM:
    """The inverse of `arrays_of_kind`."""
    name = "".join(arrays.get("hidden_units", np.array("binary")).astype(str).ravel())
    require_choice(HIDDEN_KINDS, hidden_units=name)
    kind, own = HIDDEN_KINDS[name], {}
    for key in kind.parameter_names:
        if key not in arrays or arrays[key].shape != model.hidden_bias.shape:
            raise InputError(f"{name} hidden units need '{key}', with a value for each")
        own[key] = jnp.asarray(_finite(key, arrays[key]), float)
        if key in kind.curvature_names and not (own[key] > 0).all():
            raise InputError(f"'{key}' must be positive, or the model cannot be normalised")
    return replace(model, hidden_units=kind.having(**own))


def arrays_of_sites(model: RBM) -> dict[str, Any]:
    """What a model file holds of Gaussian sites. σ is in the units of the `scale`."""
    if not isinstance(units := model.units, GaussianSites):
        return {}
    precision = np.asarray(units.started(model.num_visible).precision, float)
    arrays = np.broadcast_arrays(precision**-0.5, units.center, units.scale)
    return dict(zip(OF_SITES, [units.name, *arrays], strict=True))


def with_sites(model: RBM, arrays: Mapping[str, np.ndarray]) -> RBM:
    """The inverse of `arrays_of_sites`. Without a frame, the parameters act on v itself."""
    if "visible_units" not in arrays:
        return model
    name = "".join(arrays["visible_units"].astype(str).ravel())
    require_choice([GaussianSites.name], visible_units=name)
    shape = (model.num_visible,)
    own = {"center": np.zeros(shape), "scale": np.ones(shape), **arrays}
    for key in OF_SITES[1:]:
        if key not in own or not own[key].shape == shape == model.visible_bias.shape:
            raise InputError(f"Gaussian sites need '{key}' and a bias, with one value for each")
        if not (_finite(key, own[key]) > (-np.inf if key == "center" else 1e-30)).all():
            raise InputError(f"'{key}' must be positive")
    precision = jnp.asarray(_finite("1/sigma²", own["sigma"].astype(float) ** -2), float)
    units = GaussianSites.in_frame(own["center"], own["scale"]).having(precision=precision)
    require_normalisable(model := replace(model, units=units))
    return model


def from_stretches(
    weights: np.ndarray,
    visible_bias: np.ndarray,
    hidden_bias: np.ndarray,
    stretches: np.ndarray,
    alphabet: str | None = None,
) -> RBM:
    """A local model, from compact or dense weights and the four numbers of its `Stretches`.

    Dense weights that reach beyond the stretches give a dense model.
    """
    if stretches.shape != (4,) or stretches.dtype.kind not in "iu" or weights.ndim < 2:
        raise InputError("'stretches' must be four whole numbers, beside weights with two axes")
    wiring = Stretches(*stretches.tolist())
    fits = hidden_bias.shape == (wiring.num_hidden(len(weights)),)
    compact = weights
    if fits and weights.shape[-1] == len(hidden_bias):
        members = wiring.members(len(weights))[np.arange(len(weights)) // wiring.block]
        slots = np.expand_dims(members, tuple(range(1, weights.ndim - 1)))
        compact = np.take_along_axis(weights, slots, -1)
        fits = np.count_nonzero(compact) == np.count_nonzero(weights)
    if not fits or compact.shape[-1] != wiring.num_slots:
        return from_arrays(weights, visible_bias, hidden_bias, alphabet)
    model = from_arrays(compact, visible_bias, np.zeros(wiring.num_slots), alphabet)
    bias = jnp.asarray(_finite("hidden_bias", hidden_bias), float)
    return replace(model, hidden_bias=bias, wiring=wiring)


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
    w, a, b = (np.asarray(getattr(as_dense(model), name), float) for name in NAMES)
    return w / 4, a / 2 + w.sum(1) / 4, b / 2 + w.sum(0) / 4


def from_sklearn(estimator: Any) -> RBM:
    """The model of a fitted `sklearn.neural_network.BernoulliRBM`."""
    if not hasattr(estimator, "intercept_hidden_"):
        raise InputError(f"this {type(estimator).__name__} is no fitted BernoulliRBM")
    return from_arrays(
        estimator.components_.T, estimator.intercept_visible_, estimator.intercept_hidden_
    )


def _finite(name: str, array: np.ndarray) -> np.ndarray:
    if array.dtype.kind not in "iuf" or not (np.abs(array) <= np.finfo("float32").max).all():
        raise InputError(f"'{name}' holds values that are not finite numbers")
    return array


def _checked(*parameters: ArrayLike) -> tuple[np.ndarray, ...]:
    w, a, b = arrays = tuple(map(_finite, NAMES, map(np.asarray, parameters)))
    if not (a.ndim in (1, 2) and b.ndim == 1 and w.shape == a.shape + b.shape and w.size):
        raise InputError(
            f"the shapes of weights {w.shape}, visible_bias {a.shape} and hidden_bias {b.shape} "
            "do not fit (visible, hidden), (visible,), (hidden,)"
        )
    return tuple(array.astype(float) for array in arrays)

"""Whether floating-point numbers can hold a model's energies, on which every method rests."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from rbmjax.core.errors import InputError
from rbmjax.core.verdict import Verdict, verdict_of

_TOLERANCE = 0.1  # Nats.


def judge_rounding(params: Any, *energies: float) -> Verdict:
    """On a result from these parameters, and from these energies or logarithms of weights.

    Each is known to its last bit only, and their errors add in quadrature. No check of a sampler
    can see this: all its chains round alike. A large negative parameter, such as a bias that
    forbids a colour, does no harm: it enters a likely state only if a positive one cancels it.

    >>> judge_rounding(np.full(100, 10, "float32"), 1e4).reliable
    True
    >>> judge_rounding(np.full(100, 1e10, "float32")).reliable
    False
    """
    kind, size = _size(_positive(params))
    error = float(kind.eps) * np.linalg.norm([size, *energies])
    return verdict_of(
        (
            error <= _TOLERANCE,
            f"the model's energies are so large that {kind.dtype} rounds them by about "
            f"{error:.2g} nats: train with a lower rate or a penalty, or set JAX_ENABLE_X64=1"
            if np.isfinite(error)
            else "the result is not a finite number",
        )
    )


def require_range(params: Any) -> None:
    """Refuse parameters with which energies, or the variances of likely ones, would overflow."""
    kind, size = _size(params)
    largest = float(kind.max)
    if not (size < largest * 1e-6 and _size(_positive(params))[1] < largest ** (1 / 3)):
        raise InputError(
            f"the model's parameters have the size {size:.1e}, which is too large to compute with "
            f"in {kind.dtype}: its training has diverged, so use an earlier age or a lower rate"
        )


def require_precision(params: Any) -> None:
    """For a result that has no verdict in which to say so."""
    require_range(params)
    for reason in judge_rounding(params).reasons:
        raise InputError(reason)


def _positive(params: Any) -> Any:
    return jax.tree.map(lambda leaf: np.maximum(np.asarray(leaf), 0), params)


def _size(params: Any) -> tuple[np.finfo, float]:
    """The type in which JAX computes with them, and their Euclidean norm."""
    leaves = [np.asarray(leaf) for leaf in jax.tree.leaves(params)]
    kind = np.finfo(jnp.result_type(*leaves, np.float32))
    with np.errstate(over="ignore"):
        return kind, float(np.sqrt(sum(np.square(x, dtype=float).sum() for x in leaves)))

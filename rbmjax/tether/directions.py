"""Order parameters m = directions · v, and where their directions come from.

Directions have the shape (dims, sites, *q) and the length 1/√sites, so that m is of order one.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from rbmjax.tether.kernel import TetherError

MAX_CHOSEN_DIMS = 4
"""More directions than this are used only on request: the windows multiply with each."""


def order_parameters(directions: ArrayLike, embedded: ArrayLike) -> np.ndarray:
    """m of each row of `embedded`: 0/1 states, or the one-hot code of Potts states.

    >>> order_parameters(scale_directions([[1, 1, 1, 1]]), [[1, 1, 0, 1]]).tolist()
    [[0.75]]
    """
    directions, embedded = np.asarray(directions), np.asarray(embedded)
    return _flatten(embedded) @ _flatten(directions).T


def principal_components(embedded: ArrayLike, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Up to `count` leading variances, and their unit vectors, of shape (count, sites, *q).

    Subspace iteration from a fixed start: repeatable, and no sites x sites matrix is formed.
    Components of zero variance are left out.
    """
    rows = _flatten(np.array(embedded, np.float32))
    rows -= rows.mean(0, dtype=np.float64).astype(np.float32)
    count = min(count, rows.shape[1])
    basis = np.random.default_rng(0).standard_normal((rows.shape[1], count + 10), np.float32)
    for _ in range(12):
        basis = np.linalg.qr(rows.T @ (rows @ basis)).Q
    _, singular, rotation = np.linalg.svd(rows @ basis, full_matrices=False)
    count = min(count, _rank(singular))
    vectors = (rotation[:count] @ basis.T).reshape(count, *np.shape(embedded)[1:])
    return singular[:count] ** 2 / len(rows), vectors


def principal_directions(embedded: ArrayLike, num_dims: int | None = None) -> np.ndarray:
    """The data's leading principal components. By default, those that stand above a gap."""
    variances, vectors = principal_components(embedded, num_dims or MAX_CHOSEN_DIMS + 1)
    return leading_directions(variances, vectors, num_dims, "the data")


def singular_directions(weights: ArrayLike, num_dims: int | None = None) -> np.ndarray:
    """The leading singular vectors of (sites, *q, hidden) weights, up to their numerical rank."""
    return leading_directions(*singular_components(weights), num_dims, "the weights")


def singular_components(weights: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The squared singular values that are not zero, and their unit vectors over the sites."""
    weights = np.asarray(weights, np.float64)
    vectors, singular, _ = np.linalg.svd(weights.reshape(-1, weights.shape[-1]), False)
    rank = _rank(singular)
    return singular[:rank] ** 2, vectors.T[:rank].reshape(rank, *weights.shape[:-1])


def candidate_directions(vectors: np.ndarray) -> np.ndarray:
    """Scaled directions from unit vectors, with a sign that is the same on every machine."""
    if len(vectors) == 0:  # Nothing varies, so any direction will do.
        vectors = np.eye(1, math.prod(vectors.shape[1:])).reshape(1, *vectors.shape[1:])
    flat = _flatten(vectors)
    # Cubes do not cancel where sums do.
    flat = flat * np.where((flat**3).sum(1, keepdims=True) < 0, -1, 1)
    return scale_directions(flat.reshape(vectors.shape))


def scale_directions(vectors: ArrayLike) -> np.ndarray:
    """Scale (dims, sites, *q) vectors to the length 1/√sites. They need not be orthogonal."""
    vectors = np.asarray(vectors, np.float64)
    flat = _flatten(vectors)
    if not np.isfinite(flat).all():
        raise TetherError("the directions hold NaN or infinity")
    lengths = np.linalg.norm(flat, axis=1, keepdims=True)
    if not lengths.all() or _rank(np.linalg.svd(flat / lengths, compute_uv=False)) < len(flat):
        raise TetherError("a direction is zero, or a combination of the others")
    return (flat / lengths / np.sqrt(vectors.shape[1])).reshape(vectors.shape).astype(np.float32)


def default_stiffness(directions: np.ndarray, per_site: float) -> np.ndarray:
    """α = `per_site` x sites along each direction, unless that would freeze single sites.

    Given h, m has a variance of about 0.2/sites. The tether holds the hidden units only if 1/α is
    below that, so `per_site` should be well above 5.
    """
    squares = _flatten(directions).astype(np.float64) ** 2
    typical_step_squared = (squares**2).sum(1) / squares.sum(1)
    return np.minimum(per_site * effective_sites(directions), 2 / typical_step_squared)


def effective_sites(directions: np.ndarray) -> np.ndarray:
    """1/|u|² of each direction, which for scaled ones is the number of sites. It is rounded."""
    squares = (_flatten(directions).astype(np.float64) ** 2).sum(1)
    return np.array([float(f"{1 / square:.5g}") for square in squares])


def leading_directions(
    variances: np.ndarray, vectors: np.ndarray, num_dims: int | None, source: str
) -> np.ndarray:
    """The first `num_dims` components of `source`, scaled. By default, those above a gap."""
    if num_dims is not None and num_dims > max(len(vectors), 1):
        raise TetherError(
            f"{num_dims} directions were asked for, but the rank of {source} is {len(vectors)}"
        )
    return candidate_directions(vectors[: num_dims or _count_above_gap(variances)])


def _count_above_gap(variances: np.ndarray) -> int:
    """The last place, up to `MAX_CHOSEN_DIMS`, at which the variance falls by more than half."""
    padded = np.append(variances, 0)[: MAX_CHOSEN_DIMS + 1]
    gaps = np.flatnonzero(padded[:-1] > 2 * padded[1:])
    return int(gaps[-1]) + 1 if len(gaps) else 1


def _rank(singular: np.ndarray) -> int:
    """The singular values that float32 rounding cannot explain."""
    return int((singular > 1e-5 * singular[0]).sum())


def _flatten(array: np.ndarray) -> np.ndarray:
    return array.reshape(len(array), math.prod(array.shape[1:]))

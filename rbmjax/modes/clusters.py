"""Group states by k-means on their leading principal components."""

import warnings
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike
from scipy.cluster.vq import kmeans2
from scipy.spatial.distance import cdist

from rbmjax.core.product import matmul
from rbmjax.tether import principal_components

_MOST_ROWS = 3000
_MOST_CLUSTERS = 8
_RESTARTS = 5


class Cells(NamedTuple):
    """A partition of all states: each belongs to the centre that is nearest along `axes`."""

    axes: Array | np.ndarray  # (dims, features)
    centers: Array | np.ndarray  # (cells, dims)

    @jax.jit
    def membership(self, embedded: ArrayLike) -> Array:
        """One-hot rows, of shape (states, cells)."""
        embedded = jnp.asarray(embedded)
        points = matmul(embedded.reshape(len(embedded), -1), jnp.asarray(self.axes).T)
        nearest = ((points[:, None] - self.centers) ** 2).sum(-1).argmin(1)
        return (nearest[:, None] == jnp.arange(len(self.centers))).astype(points.dtype)


class Clusters(NamedTuple):
    cells: Cells
    separation: float  # The mean silhouette: 1 for tight clusters, up to about 0.5 for one cloud.


def partition(embedded: ArrayLike, count: int) -> Cells:
    """Up to `count` cells that follow the states closely, whether these are clustered or not."""
    axes, points = _project(embedded, 16)
    return Cells(axes, _k_means(points, count, seed=0))


def find_clusters(embedded: ArrayLike) -> Clusters:
    """The two to eight cells, along four components, that are best separated.

    >>> rows = np.random.default_rng(0).random((300, 50)) < np.resize([0.1, 0.5, 0.9], (300, 1))
    >>> clusters = find_clusters(rows)
    >>> len(clusters.cells.centers) > 1, clusters.separation > 0.6
    (True, True)
    """
    axes, points = _project(embedded, 4)
    found = []
    for count in range(2, _MOST_CLUSTERS + 1):
        tries = (_k_means(points, count, seed) for seed in range(_RESTARTS))
        centers = min(tries, key=lambda centers: (cdist(points, centers).min(1) ** 2).sum())
        distance = np.sort(cdist(points, centers), axis=1)
        silhouette = np.mean(1 - distance[:, 0] / distance[:, 1]) if len(centers) > 1 else 0.0
        found.append(Clusters(Cells(axes, centers), float(silhouette)))
    # Of about equally good answers the finest, so that a small cluster is not merged away.
    best = max(clusters.separation for clusters in found)
    return [clusters for clusters in found if clusters.separation >= best - 0.02][-1]


def _project(embedded: ArrayLike, num_dims: int) -> tuple[np.ndarray, np.ndarray]:
    rows = np.asarray(embedded)
    rows = rows[np.random.default_rng(0).permutation(len(rows))[:_MOST_ROWS]]
    rows = rows.reshape(len(rows), -1).astype(np.float32)
    axes = principal_components(rows, num_dims)[1]
    if len(axes) == 0:  # Nothing varies.
        axes = np.zeros((1, rows.shape[1]), np.float32)
    return axes, rows @ axes.T


def _k_means(points: np.ndarray, count: int, seed: int) -> np.ndarray:
    count = min(count, len(np.unique(points.round(3), axis=0)))
    with warnings.catch_warnings(action="ignore"):  # Of empty cells, which are dropped.
        centers, labels = kmeans2(points, count, minit="++", rng=seed)
    return centers[np.unique(labels)]

"""Group states by k-means on their leading principal components."""

import warnings
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike
from scipy.cluster.vq import kmeans2
from scipy.spatial.distance import cdist

from rbmjax.core.product import matmul
from rbmjax.modes.components import Components, find_components

NUM_CELLS = 32

_CELL_DIMS, _CLUSTER_DIMS = 16, 4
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


class Clusters:
    """Ways to group a set of states. Each is worked out when it is first asked for, and kept."""

    def __init__(self, axes: np.ndarray, points: np.ndarray) -> None:
        self._axes, self._points = axes, points
        self._partitions: dict[int, Cells] = {}

    @property
    def cells(self) -> Cells:
        """The two to eight cells, along four components, that are best separated."""
        return self._best[1]

    @property
    def separation(self) -> float:
        """Their mean silhouette: 1 for tight clusters, and up to about 0.5 for one cloud."""
        return self._best[0]

    def partition(self, count: int = NUM_CELLS) -> Cells:
        """Up to `count` cells that follow the states closely, whether clustered or not."""
        if count not in self._partitions:
            self._partitions[count] = Cells(self._axes, _k_means(self._points, count, [0])[0])
        return self._partitions[count]

    @cached_property
    def _best(self) -> tuple[float, Cells]:
        axes, points = self._axes[:_CLUSTER_DIMS], self._points[:, :_CLUSTER_DIMS]
        found = []
        for count in range(2, _MOST_CLUSTERS + 1):
            tries = _k_means(points, count, range(_RESTARTS))
            centers = min(tries, key=lambda centers: (cdist(points, centers).min(1) ** 2).sum())
            distance = np.sort(cdist(points, centers), axis=1)
            silhouette = np.mean(1 - distance[:, 0] / distance[:, 1]) if len(centers) > 1 else 0.0
            found.append((float(silhouette), Cells(axes, centers)))
        # Of about equally good answers the finest, so that a small cluster is not merged away.
        best = max(separation for separation, _ in found)
        return [answer for answer in found if answer[0] >= best - 0.02][-1]


def find_clusters(embedded: ArrayLike, components: Components | None = None) -> Clusters:
    """Of 0/1 rows or of one-hot Potts rows, along their `components` if these are known.

    >>> rows = np.random.default_rng(0).random((300, 50)) < np.resize([0.1, 0.5, 0.9], (300, 1))
    >>> clusters = find_clusters(rows)
    >>> len(clusters.cells.centers) > 1, clusters.separation > 0.6
    (True, True)
    """
    rows = np.asarray(embedded)
    rows = rows[np.random.default_rng(0).permutation(len(rows))[:_MOST_ROWS]]
    rows = rows.reshape(len(rows), -1).astype(np.float32)
    axes = (components or find_components(rows, _CELL_DIMS)).vectors[:_CELL_DIMS]
    if len(axes) == 0:  # Nothing varies.
        axes = np.zeros((1, rows.shape[1]), np.float32)
    axes = axes.reshape(len(axes), -1)
    return Clusters(axes, rows @ axes.T)


def partition(embedded: ArrayLike, count: int) -> Cells:
    """`Clusters.partition` of states that are grouped only once."""
    return find_clusters(embedded).partition(count)


def _k_means(points: np.ndarray, count: int, seeds: Iterable[int]) -> list[np.ndarray]:
    """The centres from each seed."""
    count = min(count, len(np.unique(points.round(3), axis=0)))
    with warnings.catch_warnings(action="ignore"):  # Of empty cells, which are dropped.
        found = [kmeans2(points, count, minit="++", rng=seed) for seed in seeds]
    return [centers[np.unique(labels)] for centers, labels in found]

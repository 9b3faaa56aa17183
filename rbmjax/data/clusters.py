"""Synthetic clusters, whose true probabilities are known."""

import itertools
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from rbmjax.core.errors import InputError

_BUILT_IN = {
    1: ([[-0.6], [0.0], [0.5]], [0.5, 0.15, 0.35]),
    2: ([[-0.45, -0.2], [0.45, -0.25], [0.05, 0.5]], [0.5, 0.3, 0.2]),
    3: (
        [[-0.45, -0.2, 0], [0.45, -0.2, 0], [0, 0.5, 0], [0, 0, 0.45], [0, -0.1, -0.45]],
        [0.32, 0.25, 0.18, 0.14, 0.11],
    ),
}


class Clusters(NamedTuple):
    """Pick a cluster, draw x around its centre, then independent spins with the means x·patterns.

    >>> truth = clusters(2)
    >>> visible = truth.sample(np.random.default_rng(0), 2000)
    >>> visible.shape, truth.masses(visible).round(1).tolist()
    ((2000, 1000), [0.5, 0.3, 0.2])
    """

    patterns: np.ndarray  # (dims, sites): ±1 and orthogonal.
    centers: np.ndarray  # (clusters, dims)
    weights: np.ndarray  # (clusters,)
    width: float = 0.02

    def sample(self, rng: np.random.Generator, num_samples: int) -> np.ndarray:
        """0/1 rows of shape (num_samples, sites)."""
        x = rng.normal(rng.choice(self.centers, num_samples, p=self.weights), self.width)
        probability = _probability_on(x, self.patterns)
        return (rng.random(probability.shape) < probability).astype(np.uint8)

    def log_probability(self, visible: np.ndarray) -> np.ndarray:
        """The true ln p of each row, by Gauss-Hermite quadrature over x."""
        nodes, weights = np.polynomial.hermite_e.hermegauss(14)
        grid = np.array(list(itertools.product(range(len(nodes)), repeat=len(self.patterns))))
        x = (self.centers[:, None] + self.width * nodes[grid]).reshape(-1, len(self.patterns))
        log_weight = np.log(self.weights[:, None] * (weights / weights.sum())[grid].prod(1)).ravel()
        # Sites with the same signs in all patterns enter only through how many of them are on.
        signs, group, sizes = np.unique(
            self.patterns, axis=1, return_inverse=True, return_counts=True
        )
        counts = visible @ np.eye(len(sizes))[group.ravel()]
        on = _probability_on(x, signs).T
        return np.concatenate(
            [
                logsumexp(log_weight + block @ np.log(on) + (sizes - block) @ np.log1p(-on), axis=1)
                for block in np.array_split(counts, 1 + len(counts) // 500)
            ]
        )

    def masses(self, visible: np.ndarray) -> np.ndarray:
        """The share of the rows that lies nearest to each cluster's centre."""
        x = (2.0 * visible - 1) @ self.patterns.T / self.patterns.shape[1]
        nearest = ((x[:, None] - self.centers) ** 2).sum(-1).argmin(1)
        return np.bincount(nearest, minlength=len(self.centers)) / len(visible)


def clusters(num_dims: int) -> Clusters:
    """The built-in clusters in 1, 2 or 3 dimensions, on 1,000 sites."""
    if num_dims not in _BUILT_IN:
        raise InputError(f"the built-in clusters have 1, 2 or 3 dimensions, not {num_dims}")
    # The bits of a site's number are balanced and orthogonal, since 8 divides 1,000.
    patterns = 1 - 2 * (np.arange(1000) >> np.arange(num_dims)[:, None] & 1)
    centers, weights = _BUILT_IN[num_dims]
    return Clusters(patterns, np.array(centers, float), np.array(weights))


def _probability_on(x: np.ndarray, patterns: np.ndarray) -> np.ndarray:
    return (1 + np.clip(x @ patterns, -0.99, 0.99)) / 2

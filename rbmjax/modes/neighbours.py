"""For each site, the few others with which it varies most: adjacent pixels, or linked SNPs."""

from typing import NamedTuple

import numpy as np

from rbmjax.core.blocks import join

_COUNT, _RIDGE = 8, 0.05
_STRETCH = 2048  # Sites that are compared with each other, so that the cost grows linearly.


class Neighbours(NamedTuple):
    """Each site comes first among its own, and counts as much as the closest of the others."""

    sites: np.ndarray  # (sites, count)
    shares: np.ndarray  # (sites, count): by squared correlation. They sum to one.
    links: np.ndarray  # (sites, count): correlations given all other sites, beyond their noise.


def find_neighbours(rows: np.ndarray) -> Neighbours:
    """Of binary `rows`.

    >>> found = find_neighbours(np.array([[0, 0, 1], [0, 1, 1], [1, 0, 0], [1, 1, 0]]))
    >>> print(found.sites[0], found.shares[0].round(2))
    [0 2 1] [0.5 0.5 0. ]
    """
    stretches = np.array_split(np.arange(rows.shape[1]), -(-rows.shape[1] // _STRETCH))
    return join([_among(rows[:, sites].astype(np.float32), sites) for sites in stretches])


def _among(rows: np.ndarray, sites: np.ndarray) -> Neighbours:
    standardised = (rows - rows.mean(0)) / np.sqrt(rows.var(0) + 1e-3)
    correlations = standardised.T @ standardised / len(rows)
    closeness = correlations**2
    np.fill_diagonal(closeness, 0)
    np.fill_diagonal(closeness, closeness.max(1) + 1e-6)
    nearest = np.argsort(-closeness)[:, : 1 + _COUNT]
    # Sites that differ between populations are all correlated, but none is linked to another.
    precision = np.linalg.inv(correlations + _RIDGE * np.eye(len(sites), dtype=np.float32))
    partial = -precision / np.sqrt(np.outer(*[precision.diagonal()] * 2))
    np.fill_diagonal(partial, 0)
    shares, links = (np.take_along_axis(x, nearest, 1) for x in (closeness, partial))
    links = np.sign(links) * np.maximum(np.abs(links) - 3 / len(rows) ** 0.5, 0)
    if links.sum() < 0:  # The sites are values of categories, whose weights are all unlike.
        links = np.zeros_like(links)
    return Neighbours(sites[nearest], shares / shares.sum(1, keepdims=True), links)

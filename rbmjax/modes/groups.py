"""Find groups of sites and hidden units that have modes of their own."""

from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist, squareform

from rbmjax.model import RBM

_OVERLAPS = 0.4, 0.2, 0.1, 0.04  # The mean cosines of W² at which groups are kept apart.
_LEAST_INSIDE = 0.4  # Of the sum of W², beyond what chance would put inside.
_LARGEST_GROUP = 0.9  # Of the hidden units.
_LEAST_STAY = 0.6  # The share of a mode's chains that are still in it after a few sweeps.
_NUM_ROUNDS = 4


class Groups(NamedTuple):
    """The number of the group of each site and of each hidden unit."""

    of_sites: np.ndarray
    of_units: np.ndarray

    @property
    def num_groups(self) -> int:
        return int(self.of_units.max()) + 1


def squared_weights(model: RBM) -> np.ndarray:
    """(sites, hidden): the variance of a site's input to a unit over its colours."""
    return model.units.all_colours(np.asarray(model.weights, float)).var(1)


def propose_groups(squares: np.ndarray) -> list[Groups]:
    """Ways to split a model so that its strong `squared_weights` lie within groups. Often none.

    >>> (groups,) = propose_groups(np.kron(np.eye(2), np.ones((3, 2))) + 0.01)
    >>> print(groups.of_sites == groups.of_units[0], groups.num_groups)
    [ True  True  True False False False] 2
    """
    if squares.shape[1] < 2 or not 0 < squares.sum() < np.inf:
        return []
    profiles = squares / np.maximum(np.linalg.norm(squares, axis=0), 1e-30)
    tree = linkage(squareform(np.maximum(1 - profiles.T @ profiles, 0), checks=False), "average")
    found = {}
    for overlap in _OVERLAPS:
        of_units = fcluster(tree, 1 - overlap, "distance") - 1
        pull = squares @ np.eye(of_units.max() + 1)[of_units]
        is_split = np.bincount(of_units).max() <= _LARGEST_GROUP * len(of_units)
        inside, by_chance = pull.max(1).sum() / pull.sum(), ((pull.sum(0) / pull.sum()) ** 2).sum()
        if is_split and inside - by_chance >= _LEAST_INSIDE * (1 - by_chance):
            found[pull.shape[1]] = Groups(pull.argmax(1), of_units)
    return list(found.values())


def lasting_labels(before: np.ndarray, after: np.ndarray, most: int) -> np.ndarray:
    """The mode of each chain, from its (chains, dims) points `before` and `after` a few sweeps.

    The points are cut into up to `most` cells, and a cell that its chains leave joins the one to
    which they go.

    >>> rng, side = np.random.default_rng(0), np.arange(400)[:, None] % 2
    >>> before, after = side + 0.1 * rng.standard_normal((2, 400, 1))
    >>> print(np.bincount(lasting_labels(before, after, 8)))
    [200 200]
    """
    centers = _cover(before, most)
    first, second = (cdist(x, centers, "sqeuclidean").argmin(1) for x in (before, after))
    flux = np.zeros((len(centers),) * 2)
    np.add.at(flux, (first, second), 1)
    joined = np.arange(len(centers))
    while True:
        sizes = flux.sum(1)
        stay = np.where(sizes > 0, np.diag(flux) / np.maximum(sizes, 1), 1)
        leaky = stay.argmin()
        if stay[leaky] >= _LEAST_STAY:
            return np.unique(joined[first], return_inverse=True)[1]
        target = np.where(np.arange(len(flux)) == leaky, -1, flux[leaky]).argmax()
        flux[target] += flux[leaky]
        flux[:, target] += flux[:, leaky]
        flux[leaky] = flux[:, leaky] = 0
        joined[joined == leaky] = target


def farthest_first(points: np.ndarray, count: int) -> list[int]:
    """The first point, and then each time the one that is farthest from those before it."""
    chosen, distance = [0], ((points - points[0]) ** 2).sum(1)
    while len(chosen) < count and distance.max() > 1e-4:
        chosen.append(int(distance.argmax()))
        distance = np.minimum(distance, ((points - points[chosen[-1]]) ** 2).sum(1))
    return chosen


def _cover(points: np.ndarray, count: int) -> np.ndarray:
    """k-means from far-flung starts, so that a mode with few points still gets a centre."""
    centers = points[farthest_first(points, count)]
    for _ in range(_NUM_ROUNDS):
        cell = np.unique(cdist(points, centers, "sqeuclidean").argmin(1), return_inverse=True)[1]
        members = np.eye(cell.max() + 1)[cell]
        centers = members.T @ points / members.sum(0)[:, None]
    return centers

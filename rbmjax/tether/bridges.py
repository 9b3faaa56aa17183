"""Lean grids: windows where the weight is, and thin bridges between them."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import coo_array
from scipy.sparse.csgraph import breadth_first_order, connected_components, minimum_spanning_tree
from scipy.spatial import KDTree

from rbmjax.tether.windows import Windows, check_size, link


def span(points: ArrayLike, spacing: ArrayLike, stiffness: ArrayLike) -> Windows:
    """Windows on the (count, dims) `points`, joined by the shortest bridges, one window wide.

    The force is a gradient, so any path between two modes gives the ratio of their weights.

    >>> span([[0.0, 0.0], [2.0, 2.0]], spacing=1.0, stiffness=1.0).num_windows
    5
    """
    points = np.asarray(points, np.float64)
    origin = points.mean(0)
    cells = np.round((points - origin) / spacing)
    check_size(np.abs(cells).max())
    islands = link(cells, origin, spacing, stiffness)
    cells, island_of = islands.cells, connected_components(_graph(islands), directed=False)[1]

    # Prim's algorithm over the islands.
    parts, joined, newest = [cells], np.zeros(len(cells), bool), 0
    distance, partner = np.full(len(cells), np.inf), np.zeros(len(cells), int)
    while True:
        members = np.flatnonzero(island_of == island_of[newest])
        joined[members] = True
        if joined.all():
            return link(np.concatenate(parts), origin, spacing, stiffness)
        gap, nearest = KDTree(cells[members]).query(cells)
        partner = np.where(gap < distance, members[nearest], partner)
        distance = np.minimum(gap, distance)
        newest = int(np.where(joined, np.inf, distance).argmin())
        parts.append(_staircase(cells[partner[newest]], cells[newest]))


def prune(windows: Windows, potential: np.ndarray, keep: np.ndarray) -> Windows:
    """The windows in the mask `keep`, and the paths over the lowest passes between them."""
    graph = _graph(windows)
    graph.data = 1 + np.maximum(potential[graph.row], potential[graph.col]) - potential.min()
    root = int(np.flatnonzero(keep)[0])
    order, parent = breadth_first_order(minimum_spanning_tree(graph), root, directed=False)
    keep = keep.copy()
    for window in order[:0:-1]:
        keep[parent[window]] |= keep[window]
    return link(windows.cells[keep], windows.origin, windows.spacing, windows.stiffness)


def _graph(windows: Windows) -> coo_array:
    count, num_dims = windows.above.shape
    own = np.repeat(np.arange(count), num_dims)
    return coo_array((np.ones(len(own)), (own, windows.above.ravel())), (count, count))


def _staircase(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The cells along the straight line, in steps along one axis at a time."""
    counts = np.abs(end - start)
    axes = np.repeat(np.arange(len(counts)), counts)
    times = np.concatenate([(np.arange(count) + 0.5) / max(count, 1) for count in counts])
    steps = np.diag(np.sign(end - start))[axes[np.argsort(times, kind="stable")]]
    return start + np.cumsum(steps, axis=0)

"""Windows: the values of m̂ at which chains are held. They are a connected part of a grid.

A lean one has windows where the weight is, and thin bridges between them.
"""

import itertools
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import coo_array
from scipy.sparse.csgraph import breadth_first_order, connected_components, minimum_spanning_tree
from scipy.spatial import KDTree

from rbmjax.tether.kernel import TetherError

MAX_WINDOWS = 200_000


class Windows(NamedTuple):
    """K windows at ``origin + cells * spacing``.

    `above` and `below` number each window's neighbours along every axis. Where there is none
    they point at the window itself.
    """

    cells: np.ndarray  # (K, dims)
    origin: np.ndarray  # (dims,)
    spacing: np.ndarray  # (dims,)
    stiffness: np.ndarray  # (dims,)
    above: np.ndarray  # (K, dims)
    below: np.ndarray  # (K, dims)

    @property
    def centers(self) -> np.ndarray:
        return self.origin + self.cells * self.spacing

    @property
    def num_windows(self) -> int:
        return len(self.cells)

    @property
    def on_edge(self) -> np.ndarray:
        """Whether each window lacks a neighbour."""
        own = np.arange(self.num_windows)[:, None]
        return ((self.above == own) | (self.below == own)).any(1)


def grid(lower: ArrayLike, upper: ArrayLike, spacing: ArrayLike, stiffness: ArrayLike) -> Windows:
    """Every window of the box from `lower` to at least `upper`.

    >>> grid([0.0], [1.0], spacing=0.25, stiffness=16.0).centers.ravel().tolist()
    [0.0, 0.25, 0.5, 0.75, 1.0]
    """
    lower, upper = np.atleast_1d(lower), np.atleast_1d(upper)
    if not (lower < upper).all():
        raise TetherError(f"the grid's lower corner {lower} is not below its upper one {upper}")
    counts = np.ceil((upper - lower) / spacing - 1e-6) + 1
    check_size(counts.prod())
    index = np.indices(counts.astype(int)).reshape(len(counts), -1).T
    return link(index, lower, spacing, stiffness)


def cover(points: ArrayLike, spacing: ArrayLike, stiffness: ArrayLike, margin: float) -> Windows:
    """Windows on the (count, dims) `points`, on their ways to their mean, and `margin` around.

    The ways connect the clusters, and cost far fewer windows than the whole box.
    """
    points = np.asarray(points, np.float64)
    origin = points.mean(0)
    cells = _distinct(np.round((points - origin) / spacing))
    reach = np.abs(cells).max()
    check_size(reach)
    index = np.zeros((1, points.shape[1]))
    for fractions in np.array_split(np.linspace(0, 1, int(reach) + 2), 1 + int(reach) // 32):
        ways = np.round(fractions[:, None, None] * cells).reshape(-1, points.shape[1])
        index = _distinct(np.concatenate([index, ways]))
        check_size(len(index))
    # A way may step along all axes at once. Neighbours out to dims // 2 join such steps.
    layers = max(round(margin / np.min(spacing)), points.shape[1] // 2, 1)
    windows = link(index, origin, spacing, stiffness)
    return widen(windows, windows.centers, layers)


def widen(windows: Windows, points: np.ndarray, layers: int) -> Windows:
    """Add the windows within `layers` steps of `points`, which lie at or next to present ones."""
    added = np.round((points - windows.origin) / windows.spacing).astype(int)
    unit = np.eye(added.shape[1], dtype=int)
    steps = np.concatenate([unit, -unit, 0 * unit[:1]])
    for _ in range(layers):
        added = _distinct((added[:, None] + steps).reshape(-1, len(unit)))
        check_size(len(added))
    index = np.concatenate([windows.cells, added])
    return link(index, windows.origin, windows.spacing, windows.stiffness)


def refine(windows: Windows) -> Windows:
    """Split each window's cell in two along every axis."""
    corners = np.array(list(itertools.product((0, 1), repeat=windows.cells.shape[1])))
    check_size(windows.num_windows * len(corners))
    index = (2 * windows.cells[:, None] + corners).reshape(-1, corners.shape[1])
    origin = windows.origin - windows.spacing / 4
    return link(index, origin, windows.spacing / 2, windows.stiffness)


def every_second(windows: Windows) -> tuple[Windows, np.ndarray]:
    """The grid of every second window along each axis, and the numbers of those windows."""
    kept = np.flatnonzero((windows.cells % 2 == 0).all(1))
    index = windows.cells[kept] // 2
    return link(index, windows.origin, 2 * windows.spacing, windows.stiffness), kept


def link(index: ArrayLike, origin: ArrayLike, spacing: ArrayLike, stiffness: ArrayLike) -> Windows:
    """Sort the distinct rows of `index`, and find their neighbours."""
    index = _distinct(np.asarray(index).astype(np.int32))
    check_size(len(index))
    numbers = {cell: number for number, cell in enumerate(map(tuple, index.tolist()))}

    def neighbours(step: np.ndarray) -> list[int]:
        cells = map(tuple, (index + step).tolist())
        return [numbers.get(cell, own) for own, cell in enumerate(cells)]

    unit = np.eye(index.shape[1], dtype=int)
    above, below = (np.array([neighbours(s) for s in steps], np.int32).T for steps in (unit, -unit))
    origin, spacing, stiffness = (
        np.broadcast_to(x, len(unit)).astype(np.float64) for x in (origin, spacing, stiffness)
    )
    return Windows(index, origin, spacing, stiffness, above, below)


def _distinct(rows: np.ndarray) -> np.ndarray:
    """What ``np.unique(rows, axis=0)`` gives, many times faster."""
    rows = rows[np.lexsort(rows.T[::-1])]
    is_new = np.ones(len(rows), bool)
    is_new[1:] = (rows[1:] != rows[:-1]).any(1)
    return rows[is_new]


def check_size(count: float) -> None:
    """Refuse a grid before it is listed."""
    if count > MAX_WINDOWS:
        least = min(count, 1e12)
        raise TetherError(
            f"the grid would need {least:,.0f} windows or more, and the limit is {MAX_WINDOWS:,}: "
            "use fewer dims, a lower stiffness or a wider spacing"
        )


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

"""Where the chains of tethered training are held."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from rbmjax import tether
from rbmjax.errors import InputError
from rbmjax.tether import Windows

_WINDOWS_PER_CHAIN = 0.8
_DEFAULT_CHAINS = 400, 3000


class Layout(NamedTuple):
    """Windows, and the chains in them.

    There are as many windows as chains, so that a new layout has the same shapes and needs no
    compilation. The surplus ones have no neighbour and no chain.
    """

    windows: Windows
    window_of: np.ndarray  # (chains,)
    occupancy: np.ndarray  # (windows,): the chains in each.


def default_chains(directions: np.ndarray, points: np.ndarray, spacing: float | None) -> int:
    """Enough for windows that are one thermal width apart, within bounds."""
    windows = _cover(directions, points, spacing or _thermal_width(directions), 1.0)
    count = max(round(windows.num_windows / _WINDOWS_PER_CHAIN), _DEFAULT_CHAINS[0])
    return count if spacing else min(count, _DEFAULT_CHAINS[1])


def lay_out(
    directions: np.ndarray,
    points: np.ndarray,
    extra_points: np.ndarray,
    num_chains: int,
    stiffness: np.ndarray | float,
    spacing: float | None,
) -> Layout:
    """Cover the data's `points` and the `extra_points`, as finely as the chains allow.

    Each window gets one chain. The others go where the data are, as p(m̂) will.
    """
    everything = np.concatenate([points, extra_points])
    if spacing is None:
        windows = _finest_cover(directions, everything, num_chains, stiffness)
    else:
        windows = _cover(directions, everything, spacing, stiffness)
    spare = num_chains - windows.num_windows
    if spare < 0:
        raise InputError(
            f"{num_chains} chains are too few for {windows.num_windows} windows: "
            "raise the chains or the spacing, or lower the dims"
        )
    of_points = np.sort(KDTree(windows.centers).query(points)[1])
    quantiles = ((np.arange(spare) + 0.5) * len(points) / max(spare, 1)).astype(int)
    window_of = np.sort(np.concatenate([np.arange(windows.num_windows), of_points[quantiles]]))
    return Layout(_pad(windows, spare), window_of, np.bincount(window_of, minlength=num_chains))


def is_inside(layout: Layout, points: np.ndarray) -> np.ndarray:
    """Whether each point lies in the cell of a window that has all its neighbours."""
    windows, used = layout.windows, layout.occupancy > 0
    nearest = KDTree(windows.centers[used]).query(points)[1]
    return ~windows.on_edge[nearest]


def _thermal_width(directions: np.ndarray) -> float:
    """About the deviation of m given h, which is the finest scale on which p(m) has features."""
    return 0.5 / np.sqrt(directions.shape[1])


def _cover(
    directions: np.ndarray, points: np.ndarray, spacing: float, stiffness: np.ndarray | float
) -> Windows:
    return tether.cover(points, spacing, stiffness, margin=2 * _thermal_width(directions))


def _finest_cover(
    directions: np.ndarray, points: np.ndarray, num_chains: int, stiffness: np.ndarray | float
) -> Windows:
    # The bounding box holds more windows than the cover does, so begin well below its spacing.
    box = np.ptp(points, axis=0) + 4 * _thermal_width(directions)
    first = (box.prod() / num_chains) ** (1 / len(box)) / len(box)
    for spacing in first * 1.06 ** np.arange(80):
        windows = _cover(directions, points, spacing, stiffness)
        if windows.num_windows <= _WINDOWS_PER_CHAIN * num_chains:
            break
    return windows


def _pad(windows: Windows, count: int) -> Windows:
    alone = np.repeat(windows.num_windows + np.arange(count)[:, None], len(windows.origin), axis=1)
    return windows._replace(
        cells=np.concatenate([windows.cells, np.zeros_like(alone)]),
        above=np.concatenate([windows.above, alone]),
        below=np.concatenate([windows.below, alone]),
    )

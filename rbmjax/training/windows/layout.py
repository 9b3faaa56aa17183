"""Where the chains of tethered training are held."""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from rbmjax import tether
from rbmjax.core.errors import InputError
from rbmjax.tether import Windows
from rbmjax.tether.directions import effective_sites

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
    """Enough for the spacing that is given, or within bounds for one of a thermal width."""
    least, most = _DEFAULT_CHAINS
    if spacing is not None:
        return max(least, math.ceil(_count(directions, points, spacing) / _WINDOWS_PER_CHAIN))
    finest = _finest_spacing(directions, points, _WINDOWS_PER_CHAIN * most)
    wanted = most * (finest / _thermal_width(directions)) ** len(directions)
    return int(np.clip(wanted, least, most))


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
        spacing = _finest_spacing(directions, everything, _WINDOWS_PER_CHAIN * num_chains)
    elif len(extra_points) and _count(directions, everything, spacing) > num_chains:
        spacing = _finest_spacing(directions, everything, num_chains)  # Better than losing a mode.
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
    return 0.5 / np.sqrt(effective_sites(directions).min())


def _cover(
    directions: np.ndarray, points: np.ndarray, spacing: float, stiffness: np.ndarray | float
) -> Windows:
    return tether.cover(points, spacing, stiffness, margin=2 * _thermal_width(directions))


def _count(directions: np.ndarray, points: np.ndarray, spacing: float) -> int:
    return _cover(directions, points, spacing, 1.0).num_windows


def _finest_spacing(directions: np.ndarray, points: np.ndarray, most_windows: float) -> float:
    """Begin with the spacing that would fill the bounding box, and scale it by the count."""
    box = np.ptp(points, axis=0) + 4 * _thermal_width(directions)
    spacing = (box.prod() / most_windows) ** (1 / len(box))
    for _ in range(2):
        spacing *= (_count(directions, points, spacing) / most_windows) ** (1 / len(box))
    while _count(directions, points, spacing) > most_windows and spacing < 2 * box.max():
        spacing *= 1.03
    return float(spacing)


def _pad(windows: Windows, count: int) -> Windows:
    alone = np.repeat(windows.num_windows + np.arange(count)[:, None], len(windows.origin), axis=1)
    return windows._replace(
        cells=np.concatenate([windows.cells, np.zeros_like(alone)]),
        above=np.concatenate([windows.above, alone]),
        below=np.concatenate([windows.below, alone]),
    )

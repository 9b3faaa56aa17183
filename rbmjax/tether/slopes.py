"""The slope of the force in each window, from whichever of two sources knows it better.

The window's own chains give 1 − α Var(m), which is right but noisy. Where the force is nearly
linear, its differences between windows are far more precise, since a kernel cancels its noise.
"""

import numpy as np

from rbmjax.tether.windows import Windows

_BY_CHANCE = 4.0  # Standard errors.


def blend(
    windows: Windows, force: np.ndarray, measured: np.ndarray, noise: np.ndarray
) -> np.ndarray:
    """Of (sets, windows, dims) values, where `noise` is the variance of the first set's slopes.

    The first set decides for all how the two sources are weighed. The error of a difference is
    taken to be half the largest bend of the force nearby, or a disagreement beyond chance.
    """
    axes, own = np.arange(force.shape[2]), np.arange(windows.num_windows)[:, None]
    num_edges = (windows.below != own).astype(int) + (windows.above != own)
    below, above = force[:, windows.below, axes], force[:, windows.above, axes]
    differenced = (above - below) / (np.maximum(num_edges, 1) * windows.spacing)

    bend = np.abs(above[0] - 2 * force[0] + below[0]) / windows.spacing
    bend = np.where(num_edges == 2, bend, -1)  # Elsewhere it is unknown.
    for _ in range(2):
        bend = np.maximum(bend, np.maximum(bend[windows.below], bend[windows.above]).max(1))
    disagreement = (measured[0] - differenced[0]) ** 2 - _BY_CHANCE**2 * noise
    error = np.maximum(bend**2 / 4, disagreement)
    trust = (num_edges > 0) * (bend >= 0) * noise / (noise + error + np.finfo(float).tiny)
    return measured + trust * (differenced - measured)

"""The least-squares fit of `potential.integrate`, on the host, for many sets of forces at once.

A profile solves it dozens of times on each of several grids. One sparse factorisation per grid
does that in 64 bits and compiles nothing. It also tells what each window's force matters.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu
from scipy.special import log_softmax

from rbmjax.tether.potential import rise_along
from rbmjax.tether.windows import Windows


class Fit:
    """The edges of connected windows. Arrays may have a leading axis of sets."""

    def __init__(self, windows: Windows) -> None:
        self.windows, count = windows, windows.num_windows
        self.lower, self.axis = np.nonzero(windows.above != np.arange(count)[:, None])
        self.upper = windows.above[self.lower, self.axis]
        identity = sparse.eye_array(count, format="csr")
        self._difference = identity[self.upper] - identity[self.lower]
        # The constant is free. One more term on the diagonal pins it, and changes no difference.
        pin = sparse.diags_array(np.eye(1, count)[0])
        laplacian = (self._difference.T @ self._difference + pin).tocsc()
        self._factors = splu(laplacian, "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})

    def ends(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of (..., windows, dims) values, the component along each edge at its two ends."""
        return values[..., self.lower, self.axis], values[..., self.upper, self.axis]

    def solve(self, force: np.ndarray, slope: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """ln p(m̂), and the nats by which it misses the rise along each edge."""
        spacing, stiffness = self.windows.spacing[self.axis], self.windows.stiffness[self.axis]
        rise = stiffness * rise_along(spacing, self.ends(force), self.ends(slope))
        potential = self._factors.solve(self._difference.T @ rise.T)
        return log_softmax(-potential.T, axis=-1), rise - (self._difference @ potential).T

    def flow(self, gradient: np.ndarray) -> np.ndarray:
        """The change of Σ gradient · αΩ per nat of rise on each edge. `gradient` sums to zero."""
        return (self._difference @ self._factors.solve(gradient.T)).T

    def onto_windows(self, of_edges: np.ndarray) -> np.ndarray:
        """(windows, dims): the mean over the two edges of each window along each axis."""
        total = np.zeros(self.windows.cells.shape)
        for end in (self.lower, self.upper):
            total[end, self.axis] += of_edges / 2
        return total

"""From mean forces to the potential Ω, and from Ω to p(m̂)."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.scipy.sparse.linalg import cg
from jaxtyping import Float
from scipy import sparse
from scipy.sparse.linalg import splu
from scipy.special import log_softmax

from rbmjax.tether.windows import Windows


def rise_along(spacing: Any, force: tuple[Any, Any], slope: tuple[Any, Any]) -> Any:
    """ΔΩ along edges, from the values at their lower and upper ends: the corrected trapezoid."""
    return spacing * (force[0] + force[1]) / 2 + spacing**2 * (slope[0] - slope[1]) / 12


@jax.jit
def integrate(
    windows: Windows,
    force: Float[Array, "windows dims"],
    slope: Float[Array, "windows dims"],
) -> Float[Array, "windows"]:
    """ln p(m̂) = −αΩ(m̂) on the windows, normalised to sum to one, from ∇Ω = ⟨m̂ − m⟩.

    The trapezoid rule with its end correction gives the rise of αΩ along each edge of the grid,
    and αΩ is the least-squares fit to all of them. `slope` is the derivative of each component of
    the force along its own axis, which is 1 − α Var(m). In two or more dimensions it is needed: a
    path that turns on a sharp ridge would otherwise be off by nats.

    >>> from rbmjax.tether.windows import grid
    >>> windows = grid([-1.0], [1.0], spacing=1.0, stiffness=2.0)
    >>> log_probability = integrate(windows, windows.centers, jnp.ones((3, 1)))  # Ω = m̂²/2
    >>> print((log_probability - log_probability[1]).round(3))
    [-1.  0. -1.]
    """
    above, below = jnp.asarray(windows.above), jnp.asarray(windows.below)
    own = jnp.arange(len(above))[:, None]

    def at(neighbour: Array, values: Array) -> Array:
        return jnp.take_along_axis(values, neighbour, axis=0)

    rise = rise_along(windows.spacing, (force, at(above, force)), (slope, at(above, slope)))
    rise = jnp.where(above == own, 0, windows.stiffness * rise)

    if rise.shape[1] == 1:  # A line has no loops, and conjugate gradients would crawl along it.
        return jax.nn.log_softmax(rise[:, 0] - jnp.cumsum(rise[:, 0]))

    def laplacian(potential: Array) -> Array:
        here = potential[:, None]
        return ((here - potential[above]) + (here - potential[below])).sum(1)

    def correction(potential: Array) -> Array:
        misfit = rise - (potential[above] - potential[:, None])
        source = (jnp.where(below == own, 0, at(below, misfit)) - misfit).sum(1)
        # The Laplacian annihilates constants, so rounding must not leave one in the source.
        return cg(laplacian, source - source.mean(), tol=1e-4, maxiter=2 * len(above))[0]

    # Conjugate gradients need no matrix. The second pass removes what the first left, which in
    # float32 on a long grid can reach a tenth of a nat.
    potential = correction(jnp.zeros(len(above), rise.dtype))
    return jax.nn.log_softmax(-potential - correction(potential))


class Fit:
    """The fit of `integrate` on the host, for many sets of forces along a leading axis.

    A profile solves it dozens of times on each of several grids. One sparse factorisation per grid
    does that in 64 bits and compiles nothing. It also tells what each window's force matters.
    """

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

    def across_windows(self, of_edges: np.ndarray) -> np.ndarray:
        """(sets, windows, dims): the value on the edge above each window, less that below."""
        total = np.zeros((len(of_edges), *self.windows.cells.shape))
        total[:, self.lower, self.axis] += of_edges
        total[:, self.upper, self.axis] -= of_edges
        return total

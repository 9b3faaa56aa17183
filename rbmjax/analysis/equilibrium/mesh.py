"""The density of a few projections x = Uv under independent binary sites, on an adaptive mesh.

The mesh is laid in the tilt λ, where the Legendre transform is explicit. With fields a + λU,
ψ = Σ softplus, the mean x = ∇ψ and the covariance H = ∇x, the states near x weigh

    exp(ψ − λ·x) dx / √det(2πH) = exp(ψ − λ·x) √det(H/2π) dλ.

The prefactor matters: it differs by nats between modes. What is left out is of order 1/sites.
"""

import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit

MAX_DIMS = 3

_FINEST = 3.0  # H is at most 1/4, so no peak has a deviation below 2 in λ.
_REACH = 8.0  # A typical field at the edge of the mesh, where the sites are saturated.
_DEPTH = 14.0  # Nats below the highest peak, down to which cells are refined.
_BLOCK = 2**21  # Fields at a time.

Potential = Callable[[np.ndarray], np.ndarray]
"""What a model adds to the log-weight of the states at each of (count, dims) points x."""


class Mesh(NamedTuple):
    """Cubic cells that tile the tilts."""

    basis: np.ndarray  # (dims, sites): U, with orthonormal rows.
    bias: np.ndarray  # (sites,): a, with no part along them.
    origin: np.ndarray  # (dims,)
    tilts: np.ndarray  # (cells, dims)
    widths: np.ndarray  # (cells,)
    points: np.ndarray  # (cells, dims): x less the origin.
    log_density: np.ndarray  # (cells,), per volume of λ.

    def log_weights(self, potential: Potential) -> np.ndarray:
        """Each cell's term of Z."""
        return self.log_density + len(self.basis) * np.log(self.widths) + potential(self.points)


def make_mesh(basis: np.ndarray, bias: np.ndarray) -> Mesh:
    """A coarse mesh. The part of `bias` along `basis` is left to the potential."""
    bias = bias - (basis @ bias) @ basis
    reach = _REACH * np.sqrt(len(bias))
    width = _FINEST * 2 ** max(0, np.ceil(np.log2(reach / (8 * _FINEST))))
    count = int(np.ceil(reach / width))
    axis = width * (np.arange(-count, count) + 0.5)
    tilts = np.array(list(itertools.product(axis, repeat=len(basis))))
    return _cells(basis, bias, np.zeros(len(basis)), tilts, np.full(len(tilts), width))


def refine(mesh: Mesh, potential: Potential) -> Mesh:
    """Halve every cell that could hold weight under a convex `potential`, until none is coarse."""
    num_dims = len(mesh.basis)
    corners = np.array(list(itertools.product((-0.25, 0.25), repeat=num_dims)))
    while True:
        height = mesh.log_density + potential(mesh.points)
        rise = num_dims * mesh.widths**2 / 32  # From a cell's centre to the sharpest peak in it.
        split = (mesh.widths > _FINEST) & (height + rise > height.max() - _DEPTH)
        if not split.any():
            return mesh
        tilts = mesh.tilts[split, None] + mesh.widths[split, None, None] * corners
        widths = np.repeat(mesh.widths[split] / 2, len(corners))
        finer = _cells(*mesh[:3], tilts.reshape(-1, num_dims), widths)
        joined = (np.concatenate([x[~split], y]) for x, y in zip(mesh[3:], finer[3:], strict=True))
        mesh = Mesh(*mesh[:3], *joined)


def _cells(
    basis: np.ndarray, bias: np.ndarray, origin: np.ndarray, tilts: np.ndarray, widths: np.ndarray
) -> Mesh:
    num_dims, pairs = len(basis), (basis[:, None] * basis).reshape(-1, len(bias))
    points, log_density = [], []
    for tilt in np.array_split(tilts, 1 + len(tilts) * len(bias) // _BLOCK):
        field = bias + tilt @ basis
        mean = expit(field)
        likelier = np.maximum(mean, 1 - mean)
        psi = (np.maximum(field, 0) - np.log(likelier)).sum(1)
        covariance = ((mean * (1 - mean) + 1e-12) @ pairs.T).reshape(-1, num_dims, num_dims)
        points.append(mean @ basis.T)
        prefactor = np.linalg.slogdet(covariance / (2 * np.pi))[1] / 2
        log_density.append(psi - (tilt * points[-1]).sum(1) + prefactor)
    measured = np.concatenate(points) - origin, np.concatenate(log_density)
    return Mesh(basis, bias, origin, tilts, widths, *measured)

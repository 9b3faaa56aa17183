"""Fit hidden units to points in a few dimensions, with Z summed over a mesh.

A strong unit adds a hinge q max(0, n·x − z) to ln p. With the hyperplanes (n, z) fixed, the
likelihood is concave in the strengths q ≥ 0. Hyperplanes join one by one from a large family, and
at the end all parameters are tuned together with the true softplus. The fit is by nature about
binary hidden units, and makes no others.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy
from scipy.special import expit, logsumexp, softmax

from rbmjax.analysis.equilibrium.mesh import Mesh, refine
from rbmjax.analysis.equilibrium.static import Reduced

_NUM_NORMALS = {1: 1, 2: 24, 3: 100}
_NUM_OFFSETS = 32
_MOST_STEPS = 200
_LEAST_GAIN = 0.005  # Nats per row, for which another hidden unit is added.
_PROBES = 1000  # Points of the data, and of the model, on which a new hyperplane is judged.
_PRIOR = 0.01  # Over the rows: the l2 penalty that keeps a fit to very few of them finite.


class _Family(NamedTuple):
    """Potentials f(x), as functions of a parameter vector and of (count, dims) points."""

    potential: Callable[[np.ndarray, np.ndarray], np.ndarray]
    slopes: Callable[[np.ndarray, np.ndarray], np.ndarray]  # Of f, by each parameter.


def fit_hyperplanes(mesh: Mesh, points: np.ndarray, tilt: np.ndarray, num_hidden: int) -> Reduced:
    """The model of the data's (rows, dims) `points`, from independent sites with this `tilt`."""
    num_dims, center = points.shape[1], points.mean(0)
    # Around the data's centre, biases and weights are far less entangled.
    mesh = mesh._replace(origin=center, points=mesh.points + mesh.origin - center)
    points = points - center
    mesh, planes, fitted = _grow(mesh, points, tilt, num_hidden)
    units = planes * fitted[num_dims:] if planes.size else np.zeros((num_dims + 1, 1))

    def unpack(params: np.ndarray) -> Reduced:
        units = params[num_dims:].reshape(num_dims + 1, -1)
        return Reduced(params[:num_dims], units[:-1], units[-1])

    def slopes(params: np.ndarray, x: np.ndarray) -> np.ndarray:
        hidden = expit(_affine(x) @ params[num_dims:].reshape(num_dims + 1, -1))
        return np.hstack([x, (_affine(x)[:, :, None] * hidden[:, None]).reshape(len(x), -1)])

    family = _Family(lambda params, x: unpack(params).potential(x), slopes)
    start = np.concatenate([fitted[:num_dims], units.ravel()])
    best = unpack(_ascend(mesh, points, family, start, np.full(len(start), -np.inf))[1])
    return best._replace(hidden_bias=best.hidden_bias - center @ best.weights)


def _grow(
    mesh: Mesh, points: np.ndarray, tilt: np.ndarray, num_hidden: int
) -> tuple[Mesh, np.ndarray, np.ndarray]:
    """The hyperplanes as columns (n, −z), and the tilt followed by their strengths."""
    num_dims, candidates = points.shape[1], _hyperplanes(points)
    data_means = _mean_hinges(points, np.full(len(points), 1 / len(points)), candidates)
    data_probes = points[np.random.default_rng(0).integers(len(points), size=_PROBES)]
    planes, params = candidates[:, :0], tilt

    def features(_: np.ndarray, x: np.ndarray) -> np.ndarray:
        return np.hstack([x, _hinges(x, planes)])

    family = _Family(lambda params, x: features(params, x) @ params, features)
    for _ in range(3 * num_hidden):  # Some hyperplanes leave again.
        lower = np.append(np.full(num_dims, -np.inf), np.zeros(planes.shape[1]))
        mesh, params = _ascend(mesh, points, family, params, lower)
        is_used = params - lower > 1e-9
        planes, params = planes[:, is_used[num_dims:]], params[is_used]
        if planes.shape[1] == num_hidden:
            break
        cells, probability = _weighted_cells(mesh, family, params)
        shortfall = data_means - _mean_hinges(cells, probability, candidates)
        # A Newton step gains that squared, over twice the variance that the others leave.
        marks = np.searchsorted(probability.cumsum(), (np.arange(_PROBES) + 0.5) / _PROBES)
        probes = np.concatenate([data_probes, cells[marks]])
        others, new = np.linalg.qr(_affine(features(params, probes))).Q, _hinges(probes, candidates)
        variance = ((new**2).sum(0) - ((others.T @ new) ** 2).sum(0)) / len(probes)
        gain = np.maximum(shortfall, 0) ** 2 / (2 * variance + 1e-4)
        if gain.max() < max(_LEAST_GAIN, 3 / len(points)):  # The latter is what chance gives.
            break
        planes, params = (
            np.column_stack([planes, candidates[:, gain.argmax()]]),
            np.append(params, 0),
        )
    return mesh, planes, params


def _ascend(
    mesh: Mesh, points: np.ndarray, family: _Family, params: np.ndarray, lower: np.ndarray
) -> tuple[Mesh, np.ndarray]:
    """Damped Newton steps on the likelihood, with the mesh refined for every trial."""
    prior, damping = _PRIOR / len(points), 1e-3

    def score(params: np.ndarray) -> float:
        nonlocal mesh
        mesh = refine(mesh, lambda x: family.potential(params, x))
        log_z = logsumexp(mesh.log_weights(lambda x: family.potential(params, x)))
        return float(family.potential(params, points).mean() - log_z - prior * params @ params / 2)

    current = score(params)
    for _ in range(_MOST_STEPS):
        cells, probability = _weighted_cells(mesh, family, params)
        of_data, of_model = family.slopes(params, points), family.slopes(params, cells)
        gradient = of_data.mean(0) - probability @ of_model - prior * params
        # The model's covariance alone is blind to a cluster that the model has lost.
        curvature = 0.9 * np.cov(of_model.T, aweights=probability, ddof=0)
        curvature += 0.1 * np.cov(of_data.T, ddof=0)
        while True:
            root = np.linalg.cholesky(curvature + (damping + prior) * np.eye(len(params)))
            target, bounds = np.linalg.solve(root, gradient), (lower - params, np.inf)
            step = scipy.optimize.lsq_linear(root.T, target, bounds, method="bvls").x
            if gradient @ step < 0.01 / len(points):
                return mesh, params
            trial = np.maximum(params + step, lower)
            if (value := score(trial)) > current:
                break
            damping *= 5
        params, current, damping = trial, value, max(damping / 3, 1e-8)
    return mesh, params


def _weighted_cells(mesh: Mesh, family: _Family, params: np.ndarray) -> tuple[np.ndarray, ...]:
    probability = softmax(mesh.log_weights(lambda x: family.potential(params, x)))
    matters = probability > 1e-9
    return mesh.points[matters], probability[matters]


def _hyperplanes(points: np.ndarray) -> np.ndarray:
    """Columns (n, −z): normals spread over a half sphere, with offsets across the data's range."""
    num_dims = points.shape[1]
    share = (np.arange(_NUM_NORMALS[num_dims]) + 0.5) / _NUM_NORMALS[num_dims]
    angle = np.pi * share if num_dims == 2 else np.pi * (3 - 5**0.5) * np.arange(len(share))
    radius = np.sqrt(1 - share**2) if num_dims == 3 else 1.0
    normals = np.array([radius * np.cos(angle), radius * np.sin(angle), share])[:num_dims]
    along = points @ normals
    offsets = np.linspace(along.min(0), along.max(0), _NUM_OFFSETS + 2)[1:-1]
    return np.vstack([np.tile(normals, _NUM_OFFSETS), -offsets.ravel()])


def _affine(points: np.ndarray) -> np.ndarray:
    return np.column_stack([points, np.ones(len(points))])


def _hinges(points: np.ndarray, planes: np.ndarray) -> np.ndarray:
    return np.maximum(_affine(points) @ planes, 0)


def _mean_hinges(points: np.ndarray, probability: np.ndarray, planes: np.ndarray) -> np.ndarray:
    blocks = (slice(first, first + 256) for first in range(0, len(points), 256))
    return np.sum([probability[block] @ _hinges(points[block], planes) for block in blocks], axis=0)

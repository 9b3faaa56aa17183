"""Directions, windows and integration, none of which needs a chain."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from scipy.special import log_softmax

from rbmjax import tether
from rbmjax.data import clusters
from rbmjax.tether.potential import Fit
from rbmjax.tether.windows import every_second, refine, widen


def is_connected(windows):
    own = np.repeat(np.arange(windows.num_windows), windows.above.shape[1])
    graph = coo_array((np.ones(len(own)), (own, windows.above.ravel())))
    return connected_components(graph, directed=False)[0] == 1


def test_principal_components_are_eigenvectors_of_the_covariance():
    data = np.random.default_rng(0).normal(size=(500, 60)) * 0.8 ** np.arange(60) + 3
    variances, vectors = tether.principal_components(data, 4)
    values, expected = np.linalg.eigh(np.cov(data.T, bias=True))
    assert_allclose(variances, values[:-5:-1], rtol=1e-4)
    assert_allclose(abs(vectors @ expected[:, :-5:-1]), np.eye(4), atol=1e-3)


@pytest.mark.parametrize("num_dims", [1, 2, 3])
def test_the_directions_of_clusters_span_their_patterns(num_dims):
    truth = clusters(num_dims)
    directions = tether.principal_directions(truth.sample(np.random.default_rng(0), 1000))
    assert_allclose(1000 * directions @ directions.T, np.eye(num_dims), atol=1e-4)
    assert (np.linalg.svd(directions @ truth.patterns.T, compute_uv=False) > 0.97).all()


def test_singular_directions_stop_at_the_rank():
    weights = np.outer(np.ones(9), [-1.0, 2.0, 0.3]).astype(np.float32)
    assert_allclose(tether.singular_directions(weights), np.full((1, 9), 1 / 9), atol=1e-6)
    with pytest.raises(tether.TetherError, match="rank of the weights is 1"):
        tether.singular_directions(weights, 2)


@pytest.mark.parametrize("vectors", [[[0, 0]], [[1, 2], [2, 4]], [[1, np.nan]]])
def test_useless_directions_are_refused(vectors):
    with pytest.raises(tether.TetherError):
        tether.scale_directions(vectors)


@pytest.mark.parametrize("num_dims", [1, 2, 3, 4])
def test_a_cover_holds_its_points_and_is_connected(num_dims):
    points = np.concatenate([np.ones((1, num_dims)), -np.ones((1, num_dims)), np.eye(num_dims)])
    windows = tether.cover(points, 0.2, 25.0, margin=0.0)
    nearest = KDTree(windows.centers).query(points)[1]
    assert abs(windows.centers[nearest] - points).max() <= 0.1 + 1e-9
    assert not windows.on_edge[nearest].any()
    assert is_connected(windows)
    assert is_connected(every_second(refine(windows))[0])


@pytest.mark.parametrize("num_dims", [1, 2, 3, 4])
def test_bridges_join_islands_with_few_windows(num_dims):
    points = np.concatenate([np.ones((1, num_dims)), -np.ones((1, num_dims)), np.eye(num_dims)])
    windows = tether.span(points, 0.1, 25.0)
    assert KDTree(windows.centers).query(points, p=np.inf)[0].max() <= 0.05 + 1e-9
    assert is_connected(windows)
    assert is_connected(every_second(refine(windows))[0])
    assert windows.num_windows <= 21 * num_dims + 20 * num_dims


def test_pruning_keeps_the_way_over_the_lowest_pass():
    windows = tether.grid([0, 0], [4, 4], 1.0, 1.0)
    x, y = windows.centers.T
    wall = np.where((x == 2) & (y < 4), 50.0, 1.0)
    kept = tether.prune(windows, wall, (y == 0) & np.isin(x, [0, 4]))
    assert is_connected(kept)
    assert [cell for cell in kept.cells.tolist() if cell[0] == 2] == [[2, 4]]
    assert {(0, 0), (4, 0)} <= set(map(tuple, kept.cells.tolist()))


def test_widening_adds_windows_only_around_the_points():
    windows = widen(tether.grid([0.0], [1.0], 0.5, 4.0), np.array([[1.0]]), layers=2)
    assert_allclose(windows.centers.ravel(), [0, 0.5, 1, 1.5, 2])


def test_a_huge_grid_is_refused():
    with pytest.raises(tether.TetherError, match="fewer dims"):
        tether.grid(np.zeros(4), np.ones(4), 1e-3, 1.0)
    with pytest.raises(tether.TetherError, match="fewer dims"):
        tether.cover([[0.0], [1.0]], 1e-12, 1.0, margin=0.0)


@pytest.mark.parametrize(("num_dims", "spacing"), [(1, 0.002), (1, 0.2), (2, 0.1), (3, 0.2)])
def test_integration_is_exact_for_a_quartic_potential(num_dims, spacing):
    corners = np.concatenate([np.eye(num_dims), -np.ones((1, num_dims))])
    windows = tether.cover(corners, spacing, 100.0, margin=0.2)
    x = windows.centers
    total = x.sum(1, keepdims=True)
    potential = (x**4 - x**2).sum(1) + 0.1 * total[:, 0] ** 3
    force, slope = 4 * x**3 - 2 * x + 0.3 * total**2, 12 * x**2 - 2 + 0.6 * total
    result = tether.integrate(windows, force, slope)
    assert_allclose(result, log_softmax(-100 * potential), atol=2e-3)
    assert_allclose(Fit(windows).solve(force, slope)[0], log_softmax(-100 * potential), atol=1e-7)


def test_inconsistent_forces_are_fitted_by_least_squares():
    windows = tether.grid([0, 0], [3, 2], 1.0, 1.0)
    force = np.random.default_rng(0).normal(size=(12, 2))
    edges = [(k, j, a) for (k, a), j in np.ndenumerate(windows.above) if j != k]
    difference = np.array([np.eye(12)[j] - np.eye(12)[k] for k, j, _ in edges])
    rise = [(force[k, a] + force[j, a]) / 2 for k, j, a in edges]
    expected = log_softmax(-np.linalg.lstsq(difference, rise)[0])
    assert_allclose(tether.integrate(windows, force, 0 * force), expected, atol=1e-4)
    assert_allclose(Fit(windows).solve(force, 0 * force)[0], expected)

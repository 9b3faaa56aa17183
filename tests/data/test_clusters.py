import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.spatial.distance import pdist

from rbmjax.data import clusters, load_data
from tests.reference import THRESHOLD


@pytest.mark.parametrize(("num_dims", "least"), [(1, 3), (2, 3), (3, 5)])
def test_the_built_in_sets(num_dims, least):
    truth = clusters(num_dims)
    assert_allclose(truth.patterns @ truth.patterns.T, 1000 * np.eye(num_dims))
    assert len(set(truth.weights)) >= least
    assert truth.weights.min() >= 0.1
    assert pdist(truth.centers).min() >= 0.4
    train, test = (load_data(f"clusters{num_dims}d{part}").visible for part in ("", "-test"))
    assert_allclose(truth.masses(train), truth.weights, atol=0.025)
    assert not set(map(bytes, train)) & set(map(bytes, test))


def test_the_true_probability_is_the_law_of_the_samples():
    small = clusters(2)._replace(patterns=clusters(2).patterns[:, :8], width=0.1)
    states = np.array(list(itertools.product((0, 1), repeat=8)))
    probability = np.exp(small.log_probability(states))
    assert_allclose(probability.sum(), 1)
    codes = small.sample(np.random.default_rng(0), 200_000) @ 2 ** np.arange(7, -1, -1)
    counts = np.bincount(codes, minlength=256)
    assert stats.chisquare(counts, 200_000 * probability).pvalue > THRESHOLD


def test_the_quadrature_has_converged_at_full_size():
    truth = clusters(1)
    visible = truth.sample(np.random.default_rng(0), 20)
    x = np.linspace(-0.9, 0.9, 4001)
    prior = stats.norm.pdf(x[:, None], truth.centers.T, truth.width) @ truth.weights * (x[1] - x[0])
    agree = ((2.0 * visible - 1) * truth.patterns > 0).sum(1, keepdims=True)
    likelihood = np.exp(agree * np.log1p(x) + (1000 - agree) * np.log1p(-x))
    expected = np.log(likelihood @ prior) - 1000 * np.log(2)
    assert_allclose(truth.log_probability(visible), expected, atol=1e-3)

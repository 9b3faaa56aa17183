import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import rbmjax
from rbmjax import RBM, InputError, analysis
from rbmjax.data import clusters
from rbmjax.model import exact, free_energy
from rbmjax.training import fit_low_rank
from tests.reference import THRESHOLD, random_model, two_modes


@pytest.mark.long
@pytest.mark.as_shipped
@pytest.mark.parametrize(
    "num_dims", [2, *(pytest.param(x, marks=pytest.mark.slow) for x in (1, 3))]
)
def test_the_built_in_clusters_get_their_masses_and_likelihood(key, num_dims):
    truth = clusters(num_dims)
    model, static, _ = rbmjax.train_low_rank(f"clusters{num_dims}d")
    assert (len(static.mesh.basis), static.verdict.reliable) == (num_dims, True)
    assert abs(static.log_z - exact.log_partition(model)) < 0.002
    assert_allclose(truth.masses(static.draw(key, 10_000)), truth.weights, atol=0.02)
    test = rbmjax.load_data(f"clusters{num_dims}d-test").visible
    assert -free_energy(model, test).mean() - static.log_z > truth.log_probability(test).mean() - 1


def test_static_samples_follow_the_exact_law(key):
    model, law = two_modes()
    counts = np.bincount(analysis.solve(key, model).draw(key, 30_000).sum(1), minlength=121)
    common = law > 3e-4
    pooled = (np.append(x[common], x[~common].sum()) for x in (counts, 30_000 * law))
    assert stats.chisquare(*pooled).pvalue > THRESHOLD


def test_five_modes(key, public_data):
    model = rbmjax.load_model(public_data / "models/five_modes.npz")
    static = analysis.solve(key, model)
    assert abs(static.log_z - 190.873) < 0.001
    assert abs(static.mesh_error) < 0.01
    modes = np.searchsorted([315, 527, 788, 894], static.draw(key, 10_000).sum(1))
    assert_allclose(np.bincount(modes) / 1e4, [0.0865, 0.3519, 0.1345, 0.0286, 0.3985], atol=0.015)


def test_a_mode_of_nearly_one_state_is_unreliable_and_no_weights_are_fine(key):
    model = two_modes(coupling=2.0)[0]
    assert not analysis.solve(key, model).verdict.reliable
    flat = RBM(0 * model.weights, 0 * model.visible_bias, 0 * model.hidden_bias)
    assert_allclose(analysis.solve(key, flat).log_z, 128 * np.log(2), atol=1e-4)


def test_sample_weights_directions_and_the_number_of_units_are_obeyed(key, rows):
    weights = np.where(np.arange(300) < 210, 1, 7)
    model = fit_low_rank(rows, num_hidden=2, directions=np.ones(24), sample_weights=weights)
    assert model.num_hidden <= 2
    assert_allclose(model.weights, np.tile(model.weights[0], (24, 1)), atol=1e-6)
    assert_allclose((exact.sample(key, model, 5000).sum(1) > 12).mean(), 0.25, atol=0.04)


def test_constant_columns_and_data_without_structure(key):
    rows = np.random.default_rng(0).random((500, 120)) < np.linspace(-0.1, 1.1, 120)
    model = fit_low_rank(rows, 2)
    assert_allclose(analysis.solve(key, model).draw(key, 4000).mean(0), rows.mean(0), atol=0.04)


@pytest.mark.parametrize(
    ("data", "num_dims", "message"),
    [
        (np.eye(9), 4, "up to 3 directions"),
        (2 * np.eye(9), 1, "binary data"),
        (np.ones((9, 9)), 1, "all rows are the same"),
    ],
)
def test_what_cannot_be_fitted_is_refused(data, num_dims, message):
    with pytest.raises(InputError, match=message):
        fit_low_rank(data, num_dims)


def test_a_high_rank_is_refused(key):
    with pytest.raises(InputError, match="the rank 4"):
        analysis.solve(key, random_model(8, 4))

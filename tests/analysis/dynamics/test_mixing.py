import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose

from rbmjax import RBM, MixingConfig, analysis
from rbmjax.model import exact
from rbmjax.training import find_regime, probe_mixing
from tests.reference import Enumeration, random_model, two_modes


def exact_decay(model):
    """τ from the second eigenvalue of a sweep, and C(t)/C(0) of the conditional means."""
    truth = Enumeration(model)
    hidden = truth.joint.sum(0)
    to_visible, to_hidden = (truth.joint / hidden).T, truth.joint / truth.probability[:, None]
    second = np.sort(np.linalg.eigvals(to_hidden @ to_visible).real)[-2]
    means = to_visible @ truth.features - truth.probability @ truth.features
    curve, later = [], means
    for _ in range(2000):
        curve.append(hidden @ (means * later).sum(1))
        later = to_visible @ (to_hidden @ later)
    return -1 / np.log(second), np.array(curve) / curve[0]


@pytest.mark.parametrize(
    "model",
    [
        random_model(8, 4, scale=2.0, seed=3),
        random_model(8, 4, scale=3.0, seed=5),
        random_model(4, 3, num_colours=3, scale=2.0, seed=1),
    ],
)
def test_the_times_are_those_of_the_transition_matrix(key, model):
    time, curve = exact_decay(model)
    starts = np.asarray(exact.sample(jax.random.key(1), model, 256))
    found = analysis.autocorrelation(key, model, starts, 20_000, 0.03)
    for (value, error, is_bound), truth in [
        (found.exponential, time),
        (found.integrated, curve.sum() - 0.5),
    ]:
        assert not is_bound
        assert abs(value - truth) < 3.5 * error < 0.15 * truth
    assert (np.abs(found.values - curve[found.lags]) <= 4.5 * found.errors).all()


def test_a_time_longer_than_the_run_is_a_true_lower_bound(key):
    model = random_model(8, 4, scale=4.0, seed=7)
    time, starts = exact_decay(model)[0], np.asarray(exact.sample(key, model, 256))
    found = analysis.autocorrelation(key, model, starts, 128)
    assert found.exponential.is_lower_bound
    assert found.integrated.is_lower_bound
    assert 128 < found.integrated.value <= found.exponential.value < time
    assert str(found.exponential).startswith("more than")


def test_the_two_starts_meet_when_the_transition_matrix_says(key):
    """Two modes, with all the data in one: the gap in the order parameter decays with τ."""
    model = two_modes(8, 4, coupling=1.3, field=0.0)[0]
    time = exact_decay(model)[0]
    found = analysis.thermalisation(key, model, np.ones((1, 8), int), num_chains=2048)
    # With the mean sign s = exp(−t/τ), the gap is s / √(1 − s²/2) deviations.
    expected = -time * np.log(0.3 / np.sqrt(1 + 0.3**2 / 2))
    assert time > 20
    assert abs(found.time.value - expected) < 3 * found.time.error < expected / 3


def test_trapped_chains_give_bounds_by_both_measures(key):
    model, data = two_modes()[0], np.ones((5, 120), int)
    found = analysis.mixing(key, model, data, MixingConfig(max_sweeps=64))
    assert found.verdict.reliable
    assert all(time.is_lower_bound for time in found.times.values())
    assert found.thermalisation.time.value == 64 < found.time.value


def test_trapped_chains_that_agree_are_not_called_mixed(key):
    model, data = two_modes(field=0.0)[0], np.repeat([[0], [1]], 120, axis=1)
    row = probe_mixing(key, model, data, num_sweeps=50, age=1)
    assert row["thermalisation_time"] < 50 < row["mixing_time"]
    assert find_regime("rdm", [row | {"age": 1}]).name == "out of equilibrium"


def test_a_model_without_weights_mixes_at_once(key):
    model = RBM(np.zeros((120, 8), np.float32), np.ones(120, np.float32), np.zeros(8, np.float32))
    row = probe_mixing(key, model, np.ones((5, 120), int), num_sweeps=1, age=1)
    assert_allclose([row["mixing_time"], row["exponential_time"]], [1, 0], atol=0.01)
    assert find_regime("pcd", [row | {"age": 1}]).name == "equilibrium"


@pytest.mark.parametrize(
    ("method", "times", "name", "since"),
    [
        ("rdm", [1, 12, 9], "equilibrium", 3),
        ("rdm", [1, 12, 30], "out of equilibrium", 2),
        ("tethered", [11, 12, 30], "assisted", 1),
    ],
)
def test_the_regime_is_that_of_the_last_probe(method, times, name, since):
    history = [
        {"age": age, "sweeps": 10, "mixing_time": time, "mixing_time_is_bound": 0}
        for age, time in enumerate(times, 1)
    ]
    regime = find_regime(method, [*history, {"age": 4}])
    assert (regime.name, regime.since, regime.mixing_time.value) == (name, since, times[-1])
    assert find_regime(method, [{"age": 4}]) is None

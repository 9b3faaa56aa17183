import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rbmjax import ClampingConfig, InputError, Procedure, analysis
from rbmjax.analysis import Clamp
from tests.reference import THRESHOLD, Enumeration, random_model, two_modes

BINARY, POTTS = random_model(8, 4, scale=2.0, seed=3), random_model(4, 3, num_colours=3)


@pytest.mark.parametrize("start", ["noise", "means", "data"])
def test_a_short_run_has_the_law_of_its_start_after_exactly_k_sweeps(key, start):
    truth, data = Enumeration(BINARY), np.tile(np.tril(np.ones((4, 8), int)), (500, 1))
    on = (data.sum(0) + 0.5) / (len(data) + 1)
    law = {
        "noise": np.full(256, 1 / 256),
        "means": np.where(truth.visible, on, 1 - on).prod(1),
        "data": (truth.visible[:, None] == data).all(2).mean(1),
    }[start]
    sweep = (truth.joint / truth.probability[:, None]) @ (truth.joint / truth.joint.sum(0)).T
    samples = analysis.short_run(key, BINARY, Procedure("gibbs", 2, start), 40_000, data)
    right, *wrong = (
        truth.p_value(samples, law @ np.linalg.matrix_power(sweep, k)) for k in (2, 1, 3)
    )
    assert right > THRESHOLD > max(wrong)


@pytest.mark.parametrize("dynamics", ["mean-field", "tap"])
def test_means_fall_into_the_mode_of_their_start_and_keep_what_is_clamped(key, dynamics):
    model, known = two_modes()[0], np.arange(120) < np.array([[50], [50]])
    clamp = Clamp(np.repeat([[0], [1]], 120, axis=1), known)
    samples = analysis.short_run(key, model, Procedure(dynamics, 30), 300, clamp=clamp)
    low, high = samples.reshape(2, 300, 120)
    assert_array_equal([low[:, :50].max(), high[:, :50].min()], [0, 1])
    assert_allclose([low[:, 50:].mean(), high[:, 50:].mean()], [0.2, 0.8], atol=0.015)


def test_snapshots_follow_the_same_chains(key):
    chains = analysis.snapshots(key, two_modes()[0], Procedure(), [5, 6, 50], 700)
    first, second, last = (rows.mean(1) > 0.5 for rows in chains)
    assert 0.3 < first.mean() < 0.7
    assert_array_equal(first, second)
    assert_array_equal(first, last)


@pytest.mark.parametrize("model", [BINARY, POTTS], ids=["binary", "potts"])
@pytest.mark.parametrize("method", ["jumps", "gibbs"])
def test_clamped_samples_follow_the_conditional_law_of_their_row(key, model, method):
    truth, sites = Enumeration(model), np.arange(model.num_visible)
    clamp = Clamp(np.array([sites % 2, 1 - sites % 2]), np.array([sites < 2, sites % 3 == 0]))
    if method == "jumps":
        imputed = analysis.impute(key, model, clamp, 5000)
        assert imputed.verdict.reliable
        samples = imputed.visible
    else:
        samples = analysis.short_run(key, model, Procedure(num_sweeps=300), 5000, clamp=clamp)
    for drawn, row, known in zip(np.split(samples, 2), *clamp, strict=True):
        assert (drawn[:, known] == row[known]).all()
        law = truth.probability * (truth.visible[:, known] == row[known]).all(1)
        assert truth.p_value(drawn, law / law.sum()) > THRESHOLD


def test_imputation_weighs_modes_that_gibbs_chains_cannot_leave(key):
    model, law = two_modes()
    k = np.arange(121)
    expected = (law * (120 - k))[61:].sum() / (law * (120 - k)).sum()  # Given one site that is off.
    clamp = Clamp(np.zeros((1, 120), int), k[None, :120] == 0)
    imputed = analysis.impute(key, model, clamp, 4000)
    assert imputed.verdict.reliable
    assert_allclose((imputed.visible.sum(1) > 60).mean(), expected, atol=0.025)


def test_chains_that_jumps_cannot_free_are_unreliable(key):
    model = two_modes(num_hidden=40, coupling=0.1, field=0.0)[0]
    clamp = Clamp(np.zeros((1, 120), int), np.arange(120)[None] == 0)
    config = ClampingConfig(num_components=1, effort=0.1)
    imputed = analysis.impute(jax.random.key(1), model, clamp, 1, config=config)
    assert "still depend on their starts after 100 sweeps" in imputed.verdict.reasons[0]


@pytest.mark.parametrize("times", [[], [3, 3], [-1], [1.5]])
def test_times_must_be_rising_whole_numbers(key, times):
    with pytest.raises(InputError, match="rising numbers of sweeps"):
        next(analysis.snapshots(key, BINARY, Procedure(), times, 1))

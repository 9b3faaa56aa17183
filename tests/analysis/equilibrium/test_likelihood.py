"""Annealing and tempering, as samplers and as estimators of ln Z."""

from functools import partial

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special

from rbmjax import AnnealingConfig, InputError, TemperingConfig, analysis
from rbmjax.analysis.equilibrium import annealing as annealed
from rbmjax.analysis.equilibrium import tempering as tempered
from rbmjax.core.estimate import log_mean
from rbmjax.model import exact
from tests.reference import THRESHOLD, Enumeration, random_model, two_modes

TINY, POTTS = random_model(8, 4), random_model(4, 3, num_colours=3)
SPLIT, LAW = two_modes()


def is_upper(visible):
    return (visible.sum(1, keepdims=True) > 60).astype(float)


@pytest.mark.parametrize("model", [TINY, POTTS], ids=["binary", "potts"])
def test_annealing_gives_ln_z_both_ways_and_the_law(key, model):
    truth = Enumeration(model)
    result = analysis.anneal(key, model, config=AnnealingConfig(target_error=0.003))
    assert result.verdict.reliable
    assert abs(result.log_z - truth.log_z) < 4 * result.log_z_error < 0.03
    assert abs(result.log_z_reverse - truth.log_z) < 0.1
    # Without sweeps to mend them, the drawn states are as good as their weights.
    drawn = analysis.sample(key, model, result, 3000, num_sweeps=1).visible
    assert truth.p_value(drawn) > THRESHOLD


def test_annealing_weighs_modes_that_chains_cannot_leave(key):
    result = analysis.anneal(key, SPLIT)
    mass, error = result.mean(is_upper(result.visible))
    assert result.verdict.reliable
    assert abs(mass - LAW[61:].sum()) < 4 * error < 0.04
    assert abs(result.log_z - exact.log_partition(SPLIT)) < 0.03
    samples = analysis.sample(key, SPLIT, result, 1000).visible
    assert abs(is_upper(samples).mean() - LAW[61:].sum()) < 0.04
    assert len(np.unique(samples, axis=0)) == 1000


def test_annealing_from_one_mode_is_wrong_and_says_so(key):
    model, _ = two_modes(coupling=0.7)
    one_sided = np.zeros((50, 120), np.uint8)
    config = AnnealingConfig(num_components=1, effort=0.1)
    result = analysis.anneal(key, model, one_sided, config)
    assert abs(result.log_z - exact.log_partition(model)) > 0.4
    assert any("does not reach" in reason for reason in result.verdict.reasons)


def test_too_few_steps_leave_few_effective_samples(key):
    config = AnnealingConfig(num_components=1, num_steps=1, effort=1e-3)
    assert "effective samples" in analysis.anneal(key, SPLIT, config=config).verdict.reasons[0]


@pytest.mark.parametrize(
    ("judge", "sound", "fault", "phrase"),
    [
        (
            partial(annealed.result.judge, advice=""),
            annealed.AnnealingChecks(1000, 0, 0),
            {"reverse_gap": 0.3},
            "in reverse",
        ),
        *(
            (tempered._judge, tempered.TemperingChecks(0.5, 9, 0, 0, 0), {name: value}, phrase)
            for name, value, phrase in [
                ("lowest_acceptance", 0.01, "raise the levels"),
                ("round_trips", 0.1, "round trips"),
                ("noise", 0.1, "scatter"),
                ("starts", np.nan, "different starts"),
            ]
        ),
    ],
)
def test_each_check_has_its_reason(judge, sound, fault, phrase):
    assert judge(sound).reliable
    (reason,) = judge(sound._replace(**fault)).reasons
    assert phrase in reason


@pytest.mark.long
@pytest.mark.parametrize("along_trajectory", [False, True])
def test_tempering_gives_ln_z_and_the_law(key, along_trajectory):
    truth, config = Enumeration(TINY), TemperingConfig(num_levels=5, target_error=0.006)
    earlier = [random_model(8, 4, scale=0.1, seed=1), random_model(8, 4, scale=0.5)]
    result = analysis.temper(key, TINY, config=config, trajectory=earlier * along_trajectory)
    assert result.verdict.reliable
    assert abs(result.log_z - truth.log_z) < 4 * result.log_z_error < 0.05
    assert np.ptp(result.acceptance) < 0.15
    # The time of a round trip, if every sweep forgot the last (Syed et al., 2022).
    expected = 2 * 5 * (1 + ((1 - result.acceptance) / result.acceptance).sum())
    assert_allclose(result.round_trip_time, expected, rtol=0.15)
    drawn = analysis.sample(key, TINY, result, 2000, num_sweeps=1).visible
    assert truth.p_value(drawn) > THRESHOLD


def test_a_ladder_with_too_few_levels_is_called_unreliable(key):
    result = analysis.temper(key, SPLIT, config=TemperingConfig(num_levels=2, effort=0.01))
    assert "raise the levels" in result.verdict.reasons[0]
    assert result.round_trip_time > 1000


def test_evaluate_sums_a_small_model_and_anneals_on_request(key):
    truth = Enumeration(TINY)
    expected = np.log(truth.probability).mean()
    summed = analysis.evaluate(key, TINY, truth.visible)
    assert (summed.log_z.method, summed.log_z.error) == ("exact", 0)
    assert_allclose(summed.log_likelihood, expected, rtol=1e-5)
    sampled = analysis.evaluate(key, TINY, truth.visible, config=AnnealingConfig())
    assert sampled.log_z.method == "annealing"
    assert abs(sampled.log_likelihood - expected) < 4 * sampled.log_z.error


def test_the_error_of_a_mean_weight_is_that_of_its_logarithm():
    log_weights = np.random.default_rng(0).normal(0, 0.7, (2000, 400))
    errors = [log_mean(row)[1] for row in log_weights]
    assert_allclose(np.mean(errors), special.logsumexp(log_weights, 1).std(), rtol=0.08)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "magic"}, "method is one of"),
        ({"method": "exact"}, "neither layer is small enough"),
        ({"method": "trajectory"}, "needs the earlier models"),
        ({"method": "trajectory", "trajectory": [TINY]}, "same shapes"),
        ({"method": "annealing", "config": TemperingConfig()}, "TemperingConfig means nothing"),
        ({"config": TemperingConfig(num_levels=1)}, "two levels or more"),
        ({"config": TemperingConfig(num_levels=10**9)}, "GB of memory.*lower the levels"),
        ({"config": AnnealingConfig(block_size=10**9)}, "GB of memory.*lower the block size"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(InputError, match=message):
        analysis.log_partition(jax.random.key(0), random_model(30, 30), **options)

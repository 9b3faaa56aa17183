"""The tether sets itself up."""

import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose

from rbmjax import RBM, SurveyConfig, analysis, tether
from tests.reference import two_modes

QUICKER = SurveyConfig(target_error=0.012)


def magnets(couplings, fields):
    """Independent ferromagnets on equal shares of 120 sites, with 8 hidden units among them."""
    count = len(couplings)
    parts = [two_modes(120 // count, 8 // count, *x) for x in zip(couplings, fields, strict=True)]
    weights = np.kron(np.diag(couplings), np.ones((120 // count, 8 // count)))
    biases = (
        jnp.concatenate([getattr(model, name) for model, _ in parts])
        for name in ("visible_bias", "hidden_bias")
    )
    upper = [law[len(law) // 2 + 1 :].sum() for _, law in parts]
    return RBM(jnp.asarray(weights, float), *biases), upper


def upper_masses(profile):
    """Of each of two magnets, from the chains that the windows hold."""
    ensemble = profile.ensemble
    is_upper = ensemble.chains.visible.reshape(ensemble.num_replicas, -1, 2, 60).mean(3) > 0.5
    return profile.probability @ is_upper.mean(0)


def test_only_directions_with_a_barrier_are_tethered(key):
    model, expected = magnets([0.9, 0.1], [0.01, 0.0])
    profile = analysis.profile(key, model, config=QUICKER)
    assert profile.verdict.reliable
    assert_allclose(profile.directions, [np.repeat([1, 0], 60) / np.sqrt(60 * 120)], atol=1e-6)
    assert abs(upper_masses(profile)[0] - expected[0]) < 0.03


@pytest.mark.long
@pytest.mark.as_shipped
@pytest.mark.slow
def test_sharp_barriers_in_two_directions_stiffen_the_tether(key):
    model, expected = magnets([0.95, 0.9], [0.01, -0.015])
    rounds = []
    profile = analysis.profile(key, model, config=QUICKER, on_round=rounds.append)
    assert profile.verdict.reliable
    assert profile.centers.shape[1] == 2
    assert profile.stiffness[0] > 2 * rounds[0].stiffness[0]
    assert_allclose(upper_masses(profile), expected, atol=0.03)
    # Most of the box has no window, and the bridges got far more sweeps than the fringes.
    assert len(profile.centers) < np.ptp(profile.ensemble.windows.cells, axis=0).prod() / 2
    done = profile.measurement.num_sweeps
    assert done[profile.potential > 8].max() > 20 * np.quantile(done, 0.2)


def test_a_given_box_stiffness_and_spacing_are_kept(key):
    config = SurveyConfig(stiffness=9000.0, spacing=0.01, lower=(0.0,), upper=(0.78,), effort=0.1)
    profile = analysis.profile(key, two_modes()[0], config=config)
    assert profile.stiffness == 9000
    assert_allclose(profile.centers[:, 0], np.arange(80) * 0.01 - 0.005, atol=1e-9)
    assert any("widen its box" in reason for reason in profile.verdict.reasons)


def test_a_grid_too_large_for_memory_is_refused_with_its_size(key):
    with pytest.raises(tether.TetherError, match=r"windows with .* GB of memory.*the replicas"):
        analysis.profile(key, two_modes()[0], config=SurveyConfig(num_replicas=10**11))

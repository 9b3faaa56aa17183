"""Profiles and averages from the block sweep, which every accelerator uses."""

from dataclasses import dataclass

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose

from rbmjax import analysis, tether
from rbmjax.sampling import tethered
from tests.reference import Enumeration, random_model

MODEL = random_model(8, 4)
TRUTH = Enumeration(MODEL)


def by_block(key, model, state, held):
    """In two blocks, so that the sites of each move together."""
    return tethered.step_by_block(key, model, state, held, num_blocks=2)


@pytest.fixture(scope="module")
def profile():
    directions = tether.singular_directions(MODEL.weights, 1)
    states = TRUTH.visible.astype(np.uint8)
    starts = tether.Starts(tethered.State(states), TRUTH.order(directions), tethered.State(states))
    config = tether.SurveyConfig(stiffness=60.0, spacing=0.05, num_replicas=16, num_sweeps=100)
    return tether.survey(jax.random.key(0), by_block, MODEL, directions, starts, config)


def test_a_profile_by_block_agrees_with_the_sum(profile):
    expected = TRUTH.log_profile(profile.directions, profile.centers, profile.stiffness)
    assert profile.verdict.reliable
    assert np.abs(profile.probability - np.exp(expected)).sum() / 2 < 0.01
    assert (np.abs(profile.log_probability - expected) < 5 * profile.potential_error).all()


@dataclass
class Scaled:
    """An observable that can change between calls, and has no hash."""

    factors: np.ndarray

    def __call__(self, visible):
        return self.factors * visible


def test_an_average_is_compiled_again_only_if_its_observable_has_changed(key, profile, caplog):
    observable, means = Scaled(np.ones(8)), TRUTH.probability @ TRUTH.visible

    def compilations():
        caplog.clear()
        with jax.log_compiles():
            value = analysis.average(key, MODEL, profile, observable).value
        assert_allclose(value / observable.factors, means, atol=0.02)
        return caplog.text.count("Finished XLA compilation")

    assert compilations() > 0
    assert compilations() == 0
    observable.factors = np.arange(2.0, 10)
    assert compilations() > 0

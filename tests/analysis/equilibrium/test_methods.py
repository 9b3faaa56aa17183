"""The table of the ways to reach equilibrium, and what holds for all of them."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pytest

import rbmjax
from rbmjax import analysis
from rbmjax.analysis.equilibrium import likelihood, methods
from rbmjax.cli.options.methods import choose
from rbmjax.core.verdict import Verdict
from rbmjax.training import judge_training
from tests.reference import THRESHOLD, Enumeration, random_model

MODEL = random_model(8, 4)
TRUTH = Enumeration(MODEL)


@dataclass(frozen=True)
class ListingConfig:
    num_steps: int = 1
    num_levels: int = 1


class Listed(NamedTuple):
    visible: np.ndarray
    probability: np.ndarray
    log_z: float
    log_z_error: float
    verdict: Verdict
    details: dict


def list_states(key, model, data, config):
    truth = Enumeration(model)
    sound = Verdict(True, ())
    return Listed(truth.visible, truth.probability, truth.log_z, 0.0, sound, vars(config))


@pytest.fixture
def listing(monkeypatch):
    monkeypatch.setitem(methods.METHODS, "listing", methods.Method(list_states, ListingConfig))


def test_a_new_way_is_one_line_of_the_table(listing):
    drawn = rbmjax.sample(MODEL, 3000, method="listing")
    assert drawn.verdict.reliable and TRUTH.p_value(drawn.visible) > THRESHOLD
    found = rbmjax.evaluate(MODEL, TRUTH.visible, config=ListingConfig(5)).log_z
    assert (found.method, found.value, found.details["num_steps"]) == ("listing", TRUTH.log_z, 5)
    options = {"steps": 2, "levels": 3}  # No other method has both.
    assert choose("auto", "samples", MODEL, options) == ("listing", ListingConfig(2, 3))


@pytest.mark.parametrize("fault", [{"log_z": np.nan}, {"log_z": np.inf}, {"log_z_error": np.nan}])
def test_no_method_can_call_a_number_that_is_not_finite_reliable(key, monkeypatch, fault):
    def reach(key, model):
        return list_states(key, model, None, ListingConfig())._replace(**fault)

    monkeypatch.setitem(methods.METHODS, "faulty", methods.Method(reach, inputs=()))
    (reason,) = analysis.log_partition(key, MODEL, method="faulty").verdict.reasons
    assert "not a finite number" in reason


def test_a_likelihood_that_is_not_finite_is_not_reliable(key, monkeypatch):
    monkeypatch.setattr(likelihood, "free_energies", lambda model, rows: np.full(len(rows), np.nan))
    assert not analysis.evaluate(key, MODEL, TRUTH.visible).log_z.verdict.reliable


def test_training_that_ends_in_huge_weights_is_not_reliable(key):
    """Its one state is that of the rows, so no other check objects."""
    model = replace(MODEL, weights=np.full((8, 4), 1e9, "float32"))
    rows = np.ones((40, 8), np.uint8)
    rows[0, 0] = 0
    assert "rounds them" in judge_training(key, model, rows).verdict.reasons[0]


def test_a_ladder_across_a_forbidden_state_is_not_reliable(key):
    model = replace(MODEL, visible_bias=MODEL.visible_bias.at[0].set(-1e30))
    config = rbmjax.TemperingConfig(num_levels=5, effort=0.001)
    assert not analysis.temper(key, model, TRUTH.visible[:128], config).verdict.reliable
    with pytest.raises(rbmjax.InputError, match="overflow"):  # Half of these have that state.
        analysis.temper(key, model, TRUTH.visible, config)


def test_a_ladder_for_huge_weights_is_refused_before_it_is_laid_out(key):
    with pytest.raises(rbmjax.InputError, match="lower the levels"):
        analysis.temper(key, replace(MODEL, weights=MODEL.weights * 1e15))


def test_free_energies_compile_for_few_row_counts(monkeypatch):
    shapes = []

    def traced(model, visible):
        shapes.append(visible.shape)
        return rbmjax.model.free_energy(model, visible)

    monkeypatch.setattr(likelihood, "free_energy", traced)
    for count in (1, 2, 37, 64, 4000, 4096, 4097, 9000):
        index = np.arange(count) % 251
        found = rbmjax.free_energies(MODEL, TRUTH.visible[index])
        expected = -np.log(TRUTH.probability[index]) - TRUTH.log_z
        np.testing.assert_allclose(found, expected, atol=1e-5)
    assert len(shapes) == 2


def test_ln_z_stops_at_its_own_error_unless_that_of_the_masses_is_asked_for(key):
    quick, thorough = (
        analysis.log_partition(key, MODEL, method="annealing", config=config)
        for config in (None, analysis.AnnealingConfig(target_error=0.0079))
    )
    assert quick.verdict.reliable and abs(quick.value - TRUTH.log_z) < 4 * quick.error <= 0.016
    assert 800 <= quick.details["effective_samples"] < 3900 < thorough.details["effective_samples"]

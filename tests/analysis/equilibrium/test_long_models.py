"""What long local models get, tried on one that is short enough to be summed."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from rbmjax import InputError, analysis
from rbmjax.analysis import Clamp, ImputingConfig, MatchingConfig, PlainAnnealingConfig
from rbmjax.analysis.equilibrium import plain_annealing
from rbmjax.analysis.equilibrium.matched import match
from rbmjax.analysis.equilibrium.plain_annealing import anneal_plainly
from rbmjax.model import as_dense
from rbmjax.model import exact as sums
from tests.reference import THRESHOLD, Enumeration, local_model, two_modes


@pytest.fixture(autouse=True)
def every_local_model_is_long(monkeypatch):
    monkeypatch.setattr(plain_annealing, "_MOST_DENSE_WEIGHTS", 0)


def some_rows(colours=None):
    return np.random.default_rng(0).integers(colours or 2, size=(200, 7))


@pytest.mark.parametrize("colours", [None, 3])
def test_plain_annealing_gives_ln_z_and_the_law(key, colours):
    model = local_model(colours)
    exact, found = Enumeration(as_dense(model)), anneal_plainly(key, model, some_rows(colours))
    assert found.verdict.reliable and found.log_z_error < 0.03
    assert abs(found.log_z - exact.log_z) < 4 * found.log_z_error
    mean, error = found.mean(found.visible == 1)
    assert (np.abs(mean - exact.probability @ (exact.visible == 1)) < 4.5 * error).all()


def test_plain_annealing_says_when_it_has_missed_a_mode(key):
    model, _ = two_modes(coupling=1.0, field=0.05)
    rows = (np.arange(200)[:, None] < np.full(120, 40)).astype(np.uint8)  # Few in the heavy mode.
    found = anneal_plainly(key, model, rows, PlainAnnealingConfig(num_steps=64))
    assert not found.verdict.reliable and found.log_z_error > 1
    assert abs(found.log_z - float(sums.log_partition(model))) < 0.1


def test_matched_samples_have_the_frequencies_of_the_data_and_say_so(key):
    model, wanted = local_model(), np.linspace(0.1, 0.9, 7)
    rows = np.random.default_rng(0).random((2000, 7)) < wanted
    exact = Enumeration(as_dense(model))
    assert np.abs(exact.probability @ exact.visible - wanted).max() > 0.2
    found = match(key, model, 3000, rows, MatchingConfig(num_steps=100, block_size=1024))
    assert found.visible.shape == (3000, 7) and not found.verdict.reliable
    assert_allclose(found.visible.mean(0), rows.mean(0), atol=0.04)
    with pytest.raises(InputError, match="pass --data"):
        match(key, model, 10, None)


@pytest.mark.parametrize("colours", [None, 3])
def test_missing_cells_and_left_out_ones_agree_with_enumeration(key, colours):
    model, rows = local_model(colours), some_rows(colours)
    exact, known = Enumeration(as_dense(model)), np.array([[1, 0, 0, 1, 0, 0, 1], [1] * 7], bool)
    config = ImputingConfig(num_chains=64, target_error=0.005)
    found = analysis.marginals(key, model, Clamp(rows[:2], known), rows, config, True).probability
    for row, site in np.ndindex(2, 7):
        given = known[row] & (np.arange(7) != site)
        law = exact.probability * (exact.visible == rows[row])[:, given].all(1)
        wanted = law @ (exact.visible[:, site] == 1) / law.sum()
        assert_allclose(found[row, site, 1] if colours else found[row, site], wanted, atol=0.025)


def test_completions_follow_the_conditional_law(key):
    model, rows = local_model(), some_rows()
    exact, clamp = Enumeration(as_dense(model)), Clamp(rows[:1], np.arange(7)[None] % 3 == 0)
    found = analysis.impute(key, model, clamp, 2000, rows)
    fits = (exact.visible == rows[0])[:, ::3].all(1)
    law = exact.probability * fits / exact.probability[fits].sum()
    assert found.verdict.reliable and exact.p_value(found.visible, law) > THRESHOLD
    with pytest.raises(InputError, match="pass --data"):
        analysis.impute(key, model, clamp)

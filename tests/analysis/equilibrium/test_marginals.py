"""The probabilities of missing cells, and of cells left out, against enumeration."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logsumexp

from rbmjax.analysis import Clamp, ImputingConfig, marginals
from rbmjax.analysis.equilibrium import marginals as module
from tests.reference import Enumeration, random_model, two_modes


def by_enumeration(model, visible, known, leave_one_out):
    every, found = Enumeration(model), []
    for row, mask in zip(visible, known, strict=True):
        for site in range(len(row)):
            given = mask & ~((np.arange(len(row)) == site) & leave_one_out)
            weights = every.probability * (every.visible == row)[:, given].all(1)
            found.append(np.bincount(every.visible[:, site], weights) / weights.sum())
    found = np.reshape(found, (*visible.shape, -1))
    return found if model.units.site_shape else found[..., 1]


@pytest.mark.parametrize(("colours", "leave_one_out"), [(None, False), (None, True), (3, True)])
def test_probabilities_and_their_errors_agree_with_enumeration(key, colours, leave_one_out):
    model, rng = random_model(num_colours=colours, scale=1.5), np.random.default_rng(0)
    visible, known = rng.integers(colours or 2, size=(40, 6)), rng.random((40, 6)) < 0.5
    known[0], known[1] = True, False
    config = ImputingConfig(target_error=0.005, effort=4)
    found = marginals(key, model, Clamp(visible, known), None, config, leave_one_out)
    expected = by_enumeration(model, visible, known, leave_one_out)
    assert found.verdict.reliable and 0 < found.details["error"] <= 0.005
    assert_allclose(found.probability[0], expected[0], atol=1e-5)
    assert_allclose(found.probability, expected, atol=0.04)
    misses = abs(found.probability - expected)[found.error > 0] / found.error[found.error > 0]
    assert 0.5 < (misses < 1).mean() < 0.8
    if not leave_one_out:
        assert_array_equal(found.probability[known], visible[known])


def test_a_few_known_sites_weigh_two_modes_and_chains_that_cannot_jump_say_so(key, monkeypatch):
    model = two_modes()[0]
    clamp = Clamp(np.ones((3, 120), int), np.arange(120) < np.arange(3)[:, None])
    fields = np.asarray(model.visible_bias[0] + model.weights[0, 0] * np.arange(9))
    ways = np.log([1, 8, 28, 56, 70, 56, 28, 8, 1]) + np.asarray(model.hidden_bias[0]) * np.arange(
        9
    )
    logs = np.array([ways + n * fields + (120 - n) * np.logaddexp(0, fields) for n in range(3)])
    expected = np.exp(logs - logsumexp(logs, 1, keepdims=True)) @ expit(fields)
    found = marginals(key, model, clamp)
    assert found.verdict.reliable and np.ptp(expected) > 0.15
    assert_allclose(found.probability[:, -1], expected, atol=0.06)

    def far_from_both(*arguments):
        modes, mixture = sketch_modes(*arguments)
        return modes, replace(
            mixture, hidden_field=0 * mixture.hidden_field + 30 * np.resize([1, -1], 8)
        )

    sketch_modes = module.sketch_modes
    monkeypatch.setattr(module, "sketch_modes", far_from_both)
    stuck = marginals(key, model, clamp, config=ImputingConfig(effort=0.1))
    assert "still disagree" in str(stuck.verdict)

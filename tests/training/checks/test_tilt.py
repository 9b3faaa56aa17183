"""The correction of the clusters' weights at the end of a run."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax

import rbmjax
from rbmjax.model import RBM, Potts, exact, free_energy
from rbmjax.modes import find_clusters
from rbmjax.training.checks import outcome
from rbmjax.training.checks.advice import Attempt
from rbmjax.training.checks.tilt import _most_likely, tilt_biases

QUIET = {"progress": False, "mixing": False}


def three_in_a_row():
    """Clusters at 0.1, 0.5 and 0.9 along one direction, which no visible bias can weigh alone."""
    sites = 200
    steps = np.log([9.0, 9.0])
    bias = -np.log(9.0)
    gains = sites * np.diff(np.logaddexp(0, bias + np.array([0, 1, 2]) * steps[0]))
    return RBM(
        np.tile(steps, (sites, 1)).astype("f"), np.full(sites, bias, "f"), -gains.astype("f")
    )


def two_colours_apart():
    weights = np.zeros((40, 3, 1), "f")
    weights[:, 0], weights[:, 1] = 3, -3
    bias = np.tile(np.float32([-1.5, 1.5, 0]), (40, 1))
    return RBM(weights, bias, np.zeros(1, "f"), Potts(3))


@pytest.mark.parametrize(
    ("truth", "error"), [(three_in_a_row(), [2.5, -3.5]), (two_colours_apart(), [3.0])]
)
def test_a_tilt_restores_weights_that_are_off_by_nats(key, truth, error):
    rows = np.asarray(exact.sample(key, truth, 3000))
    cells = find_clusters(truth.units.embed(rows)).cells

    def shares(visible):
        return np.asarray(cells.membership(truth.units.embed(visible))).mean(0)

    def distance(model):
        return np.abs(shares(exact.sample(key, model, 3000)) - shares(rows)).sum() / 2

    wrong = replace(truth, hidden_bias=truth.hidden_bias + np.float32(error))
    # States of the true model, weighted so that they follow the wrong one.
    log_weights = np.asarray(free_energy(truth, rows) - free_energy(wrong, rows))
    mended = tilt_biases(wrong, rows, cells, rows, log_weights)
    assert distance(mended) < 0.03 < 0.3 < distance(wrong)
    scores = [rbmjax.evaluate(x, rows, progress=False).log_likelihood for x in (mended, truth)]
    assert scores[0] > scores[1] - 0.02


def test_a_cluster_that_is_out_of_place_keeps_nearly_its_weight():
    """The data have halves at −1 and 1. Matching their mean alone would leave a quarter at 3."""
    excess = np.array([[-1.0], [3.0]])
    tilt = _most_likely(excess, np.array([2.0, 0]), np.zeros((1, 1)), np.eye(2), np.full(2, 0.5))
    assert abs(softmax([2, 0] + excess @ tilt)[1] - 0.5) < 0.05


@pytest.mark.parametrize(
    ("is_summed", "error"), [(False, [2.5, -3.5]), (True, [2.5, -3.5]), (True, [2.5, -12])]
)
def test_a_run_keeps_and_judges_the_balanced_model(key, tmp_path, monkeypatch, is_summed, error):
    """With the last error, one cluster is too light to have any sample."""
    monkeypatch.setattr(outcome, "is_quickly_summed", lambda model: is_summed)
    truth = three_in_a_row()
    rows = np.asarray(exact.sample(key, truth, 1000))
    wrong = replace(truth, hidden_bias=truth.hidden_bias + np.float32(error))
    settings = {"initial": wrong, "num_updates": 1, "method": "cd", "learning_rate": 1e-9}
    assert not rbmjax.train(rows, **settings, **QUIET).verdict.reliable
    rbmjax.train(rows, tmp_path, balance=True, **settings, **QUIET)
    run = rbmjax.open_run(tmp_path)
    middle = [abs(x.mean(1) - 0.5) < 0.2 for x in (rows, exact.sample(key, run.model(), 3000))]
    assert run.verdict.reliable and abs(middle[0].mean() - middle[1].mean()) < 0.06
    assert max(run.log["outcome"]["balanced_from"]) > 0.8


def test_there_is_no_balancing_without_the_check(rows):
    with pytest.raises(rbmjax.InputError, match="keep the check"):
        rbmjax.train(rows, balance=True, check=False)


@pytest.mark.parametrize(
    "method, given, expected",
    [("tethered", None, True), ("ptt", None, True), ("ptt", False, False), ("pcd", None, False)],
)
def test_the_methods_that_weigh_modes_balance_unless_told_not_to(method, given, expected):
    config = rbmjax.TrainConfig(method=method, balance=given)
    assert Attempt(config, {}, 500, 1000.0, True, False, False).balances is expected

"""Annealing from a product of mixtures, against sums over all states of a tiny model."""

import itertools
from dataclasses import replace

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp

from rbmjax.analysis.equilibrium.annealing.passes import Plan, climb, descend
from rbmjax.analysis.equilibrium.annealing.route import NUM_LEGS, Route
from rbmjax.modes.groups import Groups
from rbmjax.modes.products import Layout, fit, observe
from tests.reference import THRESHOLD, Enumeration, random_model

COUNT = 20_000


def poor_plan(model):
    """Two components, groups of three and of two parts, and a useless tilt and couplings."""
    rng = np.random.default_rng(0)
    states = rng.integers(model.units.num_colours, size=(12, model.num_visible), dtype=np.uint8)
    groups = Groups(np.arange(model.num_visible) % 2, np.array([0, 1, 0]))
    modes = np.c_[np.arange(12) % 3, np.arange(12) < 4]
    layout = Layout(groups, modes, (np.arange(12) % 5 == 0).astype(int))
    mixture = fit(model, observe(jax.random.key(0), model, states), layout)
    tilt = np.outer(np.sin(np.linspace(0, np.pi, NUM_LEGS + 1)), [1, -1, 0.5]).astype(np.float32)
    mixture = replace(mixture, couplings=rng.normal(size=mixture.couplings.shape))
    return Plan(mixture, Route(tilt, rng.dirichlet(np.ones(NUM_LEGS))))


@pytest.mark.parametrize("model", [random_model(), random_model(4, 3, 3)], ids=["binary", "potts"])
def test_a_few_steps_give_z_both_ways_and_the_law(key, model):
    truth, plan = Enumeration(model), poor_plan(model)
    pairs = np.array(list(itertools.product(range(len(truth.visible)), range(8))))
    log_q, chances = plan.mixture.weigh(truth.features[pairs[:, 0]], truth.hidden[pairs[:, 1]])
    assert_allclose(logsumexp(log_q), 0, atol=1e-5)
    assert_allclose(chances.sum((1, 2)), 2, atol=1e-5)

    def is_one(log_ratios):
        ratios = np.exp(log_ratios)
        return abs(ratios.mean() - 1) < 4 * ratios.std() / np.sqrt(COUNT) < 0.1

    # So few steps are far from equilibrium, and only the right weights give Z.
    for steps in (3, 15):
        ends, _ = climb(key, model, plan, steps, COUNT, COUNT)
        assert is_one(ends.log_weights - truth.log_z)
        assert ends.log_weights.mean() < truth.log_z - 0.05
    rng = np.random.default_rng(0)
    is_kept = rng.random(COUNT) < np.exp(ends.log_weights - ends.log_weights.max())
    assert truth.p_value(ends.visible[is_kept]) > THRESHOLD

    exact = rng.choice(truth.visible, COUNT, p=truth.probability).astype(np.uint8)
    assert is_one(truth.log_z - descend(key, model, plan, 15, exact, COUNT))

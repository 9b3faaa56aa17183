"""Annealing of products of blocks, what it learns on the way, and its advice when it fails."""

import re
from dataclasses import replace

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

from experiments.wide.blocks import random_product
from rbmjax import RBM, AnnealingConfig, analysis
from rbmjax.analysis.equilibrium.annealing.balance import find_balance
from rbmjax.analysis.equilibrium.annealing.passes import Plan, climb
from rbmjax.analysis.equilibrium.annealing.procedure import Annealing
from rbmjax.analysis.equilibrium.annealing.route import Route
from rbmjax.core.estimate import log_mean
from rbmjax.model import exact
from rbmjax.modes.products import add_modes, fit, observe, sketch_states, whole_rows
from tests.reference import Enumeration, random_model, two_modes

BRIEF = AnnealingConfig(target_error=0.015, effort=0.25)
BLOCKS = random_product(np.random.default_rng(0), 12, (12, 4))


def follow(result, config):
    """The settings with the one option that all reasons name."""
    (advice,) = {re.search(r"`--(\S+) (\S+)`", x).groups() for x in result.verdict.reasons}
    name = {"steps": "num_steps", "components": "num_components"}.get(advice[0], advice[0])
    value = int(advice[1]) if name.startswith("num") else float(advice[1])
    return advice[0], replace(config, **{name.replace("-", "_"): value})


def assert_right(result, truth):
    masses, errors = result.mean(truth.modes(result.visible))
    assert result.verdict.reliable
    assert abs(result.log_z - truth.log_z) < 4 * result.log_z_error < 0.1
    assert (np.abs(masses - truth.masses) < 4 * errors + 1e-3).all() and errors.max() < 0.02


@pytest.mark.parametrize("colours", [None, 3])
def test_the_solvable_products_agree_with_enumeration(colours):
    rng = np.random.default_rng(0)
    product = random_product(rng, 2, (3, 2), style="dense", colours=colours, num_global=1)
    truth, samples = Enumeration(product.model), product.sample(rng, 20_000)
    assert_allclose(product.log_z, truth.log_z, atol=1e-4)
    assert truth.p_value(samples) > 1e-4
    assert_allclose(product.modes(samples).mean(0), product.masses, atol=0.015)


@pytest.mark.parametrize("skew", [None, 2.0], ids=["no data", "data with other weights"])
def test_thousands_of_modes_get_their_weights(key, skew):
    data = skew and BLOCKS.sample(np.random.default_rng(0), 1000, skew)
    assert_right(analysis.anneal(key, BLOCKS.model, data, BRIEF), BLOCKS)


def test_potts_blocks_under_a_global_unit_get_a_product_in_each_cluster(key):
    rng = np.random.default_rng(1)
    truth = random_product(rng, 6, (10, 4), colours=3, num_global=1)
    *products, plain = sketch_states(key, truth.model, truth.sample(rng, 1024), 24, 32)
    assert len(products[-1].log_weights) > 1 and products[-1].group.max() >= 3
    assert len(plain.group) == 1


def test_a_failure_has_honest_errors_and_its_advice_mends_it(key):
    model, law = two_modes(coupling=0.7)
    config, log_z = replace(BRIEF, num_components=1, effort=0.1), exact.log_partition(model)
    result = analysis.anneal(key, model, np.zeros((50, 120), np.uint8), config)
    assert 4 * log_mean(result.log_weights)[1] < abs(result.log_z - log_z) < 2 * result.log_z_error
    option, config = follow(result, config)
    result = analysis.anneal(key, model, np.zeros((50, 120), np.uint8), config)
    mass, error = result.mean(result.visible.sum(1, keepdims=True) > 60)
    assert option == "components" and result.verdict.reliable
    assert abs(mass - law[61:].sum()) < 4 * error < 0.1


@pytest.mark.parametrize(
    ("model", "config", "expected"),
    [
        (two_modes()[0], replace(BRIEF, num_components=1, effort=0.02), "effort"),
        (random_model(120, 8, scale=0.7), replace(BRIEF, num_steps=1), "steps"),
        (two_modes()[0], AnnealingConfig(1, target_error=0.2, effort=0.25), "target-error"),
    ],
)
def test_the_advice_on_uneven_weights_helps(key, model, config, expected):
    option, config = follow(analysis.anneal(key, model, config=config), config)
    after = analysis.anneal(key, model, config=config)
    assert option == expected and after.verdict.reliable
    assert abs(after.log_z - exact.log_partition(model)) < 4 * after.log_z_error


def test_a_missed_mode_gets_a_component(key):
    model, _ = two_modes(coupling=0.7)
    low, high = np.zeros((50, 120), np.uint8), np.ones((1, 120), np.uint8)
    poor = fit(model, observe(key, model, low), whole_rows(model, np.zeros(50, int)))
    mended = add_modes(key, model, poor, np.concatenate([low, high]), 2)
    misses, balances = [], []
    for mixture in (poor, mended):
        ends = climb(key, model, Plan(mixture, Route.straight(model)), 30, 512, 512)[0]
        misses.append(log_mean(ends.log_weights)[0] - exact.log_partition(model))
        balances.append(find_balance(model, mixture, ends))
    assert misses[0] < -0.4 and abs(misses[1]) < 0.15
    # The poor sketch has even weights, so only their level tells the two apart.
    assert balances[0].remaining < 0.5 and balances[1].typical > balances[0].typical + 0.4


def test_an_annealing_that_moves_to_a_tilted_model_measures_that_one(key):
    model, _ = two_modes()
    starved = replace(model, visible_bias=model.visible_bias - 0.1)
    annealing = Annealing(key, starved, None, BRIEF)
    annealing.tune(0.5)
    visible, _, log_weights = annealing.look(0.5)
    assert softmax(log_weights) @ (visible.sum(1) > 60) < 0.01
    annealing.move_to(model)
    result, law = annealing.conclude(), two_modes()[1]
    (mass,), (error,) = result.mean(result.visible.sum(1, keepdims=True) > 60)
    assert result.verdict.reliable and abs(mass - law[61:].sum()) < 4 * error < 0.1
    assert abs(result.log_z - exact.log_partition(model)) < 4 * result.log_z_error < 0.1


def test_a_learnt_route_evens_out_the_weights(key):
    """From one component, the blocks freeze while their modes have the wrong weights."""
    model, rows = BLOCKS.model, BLOCKS.sample(np.random.default_rng(0), 512)
    mixture = fit(model, observe(key, model, rows), whole_rows(model, np.zeros(512, int)))
    route, variances = Route.straight(model), []
    for own_key in jax.random.split(key, 3):
        ends, trace = climb(own_key, model, Plan(mixture, route), 300, 512, 512)
        route = route.learn(trace)
        variances.append(ends.log_weights.var())
    assert variances[-1] < 0.65 * variances[0]


def test_weak_weights_between_blocks_are_made_up_for_at_the_start(key):
    rng, model = np.random.default_rng(0), BLOCKS.model
    noise = 0.06 * rng.standard_normal(model.weights.shape, np.float32)
    biases = model.visible_bias - noise.sum(1) / 2, model.hidden_bias - noise.sum(0) / 2
    model = RBM(model.weights + noise, *biases)
    mixture = sketch_states(key, model, BLOCKS.sample(rng, 2048), 24, 32)[0]
    left = []
    for sketch in (mixture, replace(mixture, couplings=0 * mixture.couplings)):
        ends, _ = climb(key, model, Plan(sketch, Route.straight(model)), 100, 512, 512)
        left.append(find_balance(model, sketch, ends).remaining)
    assert left[0] < left[1] / 2

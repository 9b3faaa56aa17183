"""Gaussian sites, against the mixture of normal laws that such a model is, and in closed form."""

import itertools
from dataclasses import replace

import jax
import numpy as np
import pytest
from flax import nnx
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.special import logsumexp, softmax

import rbmjax
from rbmjax import InputError, analysis, nn
from rbmjax import model as m
from rbmjax.model.stability import feedback, limit_feedback
from rbmjax.sampling import advance, gibbs, jump, tethered
from rbmjax.tether import Tether
from tests.reference import THRESHOLD, random_model

CENTER, SCALE = np.array([1000.0, -3, 0, 0.5]), np.array([20.0, 1, 0.01, 2])
SIGMA = np.array([0.6, 1.0, 0.8, 0.4])
UNITS = m.GaussianSites.in_frame(CENTER, SCALE).having(precision=np.float32(SIGMA**-2))
MODEL = replace(random_model(4, 3, scale=0.8), units=UNITS)
W, A, B = (np.asarray(x, float) for x in jax.tree.leaves(MODEL)[:3])
HIDDEN = np.array(list(itertools.product((0, 1), repeat=3)))
FIELDS = A + HIDDEN @ W.T
LOG_WEIGHTS = HIDDEN @ B + (SIGMA * FIELDS) ** 2 @ np.full(4, 0.5)
LOG_Z = logsumexp(LOG_WEIGHTS) + np.log(np.sqrt(2 * np.pi) * SIGMA * SCALE).sum()
SHARES, MEANS, WIDTHS = softmax(LOG_WEIGHTS), CENTER + SCALE * SIGMA**2 * FIELDS, SCALE * SIGMA
_RNG = np.random.default_rng(0)
ROWS = np.float32(_RNG.normal(MEANS[_RNG.choice(8, 4000, p=SHARES)], WIDTHS))
ALONG = np.array([0.5, -0.5, 0.5, 0.5]) / 2
ORDERS, SPREAD = SIGMA**2 * FIELDS @ ALONG, np.linalg.norm(SIGMA * ALONG)


def log_density(rows):
    return logsumexp(np.log(SHARES) + stats.norm.logpdf(rows[:, None], MEANS, WIDTHS).sum(2), 1)


def order_of(rows):
    return (np.asarray(rows) - CENTER) / SCALE @ ALONG


def follows(values, shares, means, width):
    law = stats.norm.cdf(np.asarray(values)[:, None], means, width) @ shares
    return stats.kstest(law, "uniform").pvalue > THRESHOLD


def test_the_moments_hold_in_float32_far_into_the_tails(key):
    field = np.repeat(np.array([-50, -1, 0, 3, 50], "f4")[:, None], 4, 1)
    x = np.linspace(-70, 70, 28_001)
    log_weights = field[..., None] * x - x**2 / (2 * SIGMA[:, None] ** 2)
    law, volume = softmax(log_weights, -1), np.log(SCALE * (x[1] - x[0]))
    assert_allclose(UNITS.log_normalizer(field), logsumexp(log_weights, -1) + volume, 1e-6, 1e-5)
    assert_allclose(UNITS.mean(field), law @ x, 1e-5, 1e-6)
    assert_allclose(UNITS.variance(field), law @ x**2 - (law @ x) ** 2, 1e-5)
    assert_allclose(UNITS.field_for(np.float32(law @ x)), field, 1e-5, 1e-5)
    drawn = UNITS.embed(UNITS.draw(key, np.broadcast_to(field, (2000, 5, 4))))
    assert follows(np.ravel((drawn - law @ x) / SIGMA), [1], 0, 1)


def test_likelihoods_are_densities_in_the_units_of_the_data():
    assert_allclose(m.exact.log_partition(MODEL), LOG_Z, atol=1e-5)
    assert_allclose(m.exact.log_likelihood(MODEL, ROWS[:50]), log_density(ROWS[:50]), atol=1e-4)
    energies = jax.vmap(m.energy, (None, None, 0))(MODEL, ROWS[:50], HIDDEN)
    assert_allclose(logsumexp(-energies, 0) - LOG_Z, log_density(ROWS[:50]), atol=1e-4)
    other = jax.tree.map(lambda x: 1.2 * x, MODEL)
    change = m.free_energy(other, ROWS[:50]) - m.free_energy(MODEL, ROWS[:50])
    assert_allclose(m.free_energy_change(MODEL, other, ROWS[:50]), change, atol=1e-4)


def test_kernels_sample_the_law(key):
    chains = gibbs.init(np.tile(CENTER, (10_000, 1)), UNITS)
    proposal = jump.Proposal(np.zeros(2), np.array([[1.0, -1.0, 0.5], [-1.0, 2.0, 0.0]]))
    for step, *extra in [gibbs.step], [jump.step, proposal]:
        ends = advance(key, step, MODEL, chains, *extra, num_sweeps=60).visible
        assert follows(order_of(ends), SHARES, ORDERS, SPREAD)
        assert follows(ends[:, 0], SHARES, MEANS[:, 0], WIDTHS[0])


def test_the_tether_holds_them_and_its_force_has_the_right_mean(key):
    stiffness, center = 30.0, 0.4
    tether = Tether(ALONG[None], np.array([center]), np.array([stiffness]))
    chains = gibbs.init(np.tile(CENTER, (10_000, 1)), UNITS)
    chains = advance(key, tethered.step, MODEL, chains, tether, num_sweeps=60)
    chains, info = tethered.step(jax.random.key(9), MODEL, chains, tether)
    blurred = SPREAD**2 + 1 / stiffness
    shares = softmax(LOG_WEIGHTS - (ORDERS - center) ** 2 / (2 * blurred))
    means = ORDERS + SPREAD**2 / blurred * (center - ORDERS)
    assert follows(order_of(chains.visible), shares, means, SPREAD / np.sqrt(stiffness * blurred))
    assert_allclose(info.order[:, 0], order_of(chains.visible), atol=1e-4)
    assert_allclose(info.force.mean(), center - shares @ means, atol=0.003)


def test_the_gradient_is_that_of_the_likelihood():
    whole = jax.grad(lambda x: m.exact.log_likelihood(x, ROWS[:5]).mean())(MODEL)
    own = m.plain_gradient(MODEL, m.statistics(MODEL, ROWS[:5]), m.exact.model_statistics(MODEL))
    assert len(jax.tree.leaves(own)) == 4
    jax.tree.map(lambda x, y: assert_allclose(x, y, atol=1e-4), own, whole)


@pytest.mark.parametrize(
    "method",
    [
        "annealing",
        *(pytest.param(x, marks=pytest.mark.slow) for x in ("tempering", "plain-annealing")),
    ],
)
def test_ln_z_is_found_by_chains(key, method):
    found = analysis.log_partition(key, MODEL, ROWS, method=method)
    assert found.verdict.reliable and abs(found.value - LOG_Z) < 4 * found.error + 0.01


def test_with_gaussian_hidden_units_the_law_is_normal(key):
    model = limit_feedback(replace(MODEL, hidden_units=m.Gaussian()), 0.8)
    assert_allclose(feedback(model), 0.8, rtol=1e-4)
    weights = np.asarray(model.weights, float)
    precision, field = np.diag(SIGMA**-2) - weights @ weights.T, A + weights @ B
    log_z = B @ B + field @ np.linalg.solve(precision, field) - np.linalg.slogdet(precision)[1]
    log_z = (log_z + 7 * np.log(2 * np.pi)) / 2 + np.log(SCALE).sum()
    found = analysis.log_partition(key, model)
    assert found.verdict.reliable and abs(found.value - log_z) < 4 * found.error + 0.01
    couplings = analysis.couplings(model, sets=[(0, 1, 2)])
    assert_allclose(couplings.pairs, -precision / np.outer(SCALE, SCALE), rtol=1e-4)
    assert_allclose(couplings.fields, field / SCALE, rtol=1e-4)
    assert abs(couplings.sets[3].values[0]) < 1e-5


def test_couplings_are_the_hermite_coefficients_of_the_free_energy():
    nodes, shares = np.polynomial.hermite_e.hermegauss(14)
    grid = np.array(list(itertools.product(range(14), repeat=4)))
    x, shares = nodes[grid], (shares / shares.sum())[grid].prod(1)
    weighted = shares * log_density(CENTER + SCALE * x)
    found = analysis.couplings(MODEL, sets=[(0, 1, 3)])
    pairs = (x.T * weighted) @ x - weighted.sum() * np.eye(4)
    assert_allclose(found.fields * SCALE, weighted @ x, atol=1e-3)
    assert_allclose(found.pairs * np.outer(SCALE, SCALE), pairs, atol=1e-3)
    triple = found.sets[3].values * SCALE[[0, 1, 3]].prod()
    assert_allclose(triple, weighted @ x[:, [0, 1, 3]].prod(1), atol=1e-3)


def test_a_temperature_of_one_half_squares_the_density():
    cold = m.at_temperature(MODEL, 0.5, np.zeros(4))
    assert np.ptp(m.free_energy(cold, ROWS[:50]) + 2 * log_density(ROWS[:50])) < 1e-3


def test_a_model_file_keeps_them(tmp_path):
    rbmjax.save_model(tmp_path / "m.npz", MODEL)
    assert_allclose(np.load(tmp_path / "m.npz")["sigma"], SIGMA, rtol=1e-6)
    jax.tree.map(assert_array_equal, rbmjax.load_model(tmp_path / "m.npz"), MODEL)
    found = rbmjax.evaluate(tmp_path / "m.npz", ROWS).log_likelihood
    assert_allclose(found, log_density(ROWS).mean(), atol=1e-4)
    with pytest.raises(InputError, match="rbms file needs binary or Potts"):
        rbmjax.export(MODEL, tmp_path / "m.h5")


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({}, "need 'sigma'"),
        ({"sigma": np.zeros(3)}, "'sigma' must be positive"),
        ({"sigma": np.ones(3), "scale": np.ones(2)}, "need 'scale'"),
        ({"sigma": np.full(3, 1.1), "hidden_units": "gaussian"}, "normalisable, and one is 1.1"),
    ],
)
def test_a_file_with_wrong_sites_is_refused(tmp_path, arrays, message):
    plain = {"weights": np.eye(3), "visible_bias": np.ones(3), "hidden_bias": np.ones(3)}
    np.savez(tmp_path / "m.npz", **plain, visible_units="gaussian", **arrays)
    with pytest.raises(InputError, match=message):
        rbmjax.load_model(tmp_path / "m.npz")


def test_flax_trains_the_precisions():
    layer = nn.RBM(4, 3, units=m.GaussianSites.of_data(ROWS), data=ROWS, rngs=nnx.Rngs(0))
    layer.load(MODEL)
    step = nnx.jit(nnx.grad(lambda layer: layer.loss(ROWS[:4])))
    found = np.mean([step(layer)["unit_parameters"]["precision"][...] for _ in range(60)][10:], 0)
    slope = jax.grad(lambda x: m.exact.log_likelihood(x, ROWS[:4]).mean())(MODEL)
    assert_allclose(found, -slope.units.precision / SIGMA**2, atol=0.04)


def test_flax_keeps_two_unbounded_layers_normalisable():
    layer = nn.RBM(4, 3, units=m.GaussianSites(), hidden_units=m.Gaussian(), rngs=nnx.Rngs(0))
    layer.weights.set_value(5 * MODEL.weights)
    assert 0.99 < feedback(layer.model) < 1

"""Every kind of hidden unit that the package has, against quadrature and enumeration."""

from dataclasses import replace
from functools import cache

import jax
import numpy as np
import pytest
from flax import nnx
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import logsumexp, softmax

import rbmjax
from rbmjax import InputError, analysis, nn
from rbmjax import model as m
from rbmjax.model.units import HIDDEN_KINDS
from rbmjax.sampling import advance, gibbs, jump, tethered
from rbmjax.tether import Tether
from tests.reference import THRESHOLD, Enumeration, random_model

GAMMA, THETA = (
    np.array([[1, 3, 0.5], [2, 0.6, 1]], "f4"),
    np.array([[0.5, -1, 2], [1, 2, -1]], "f4"),
)
KINDS = {
    "gaussian": m.Gaussian(),
    "relu": m.ReLU(GAMMA[0], THETA[0]),
    "drelu": m.DReLU(GAMMA[0], THETA[0], GAMMA[1], THETA[1]),
}
STATES = Enumeration(random_model(6, 3))
every_kind = pytest.mark.parametrize("name", KINDS)


def quadrature(name, field):
    """Points h, and ln of their weights, of the shape (..., 3 units, points)."""
    edges = np.append(0, np.geomspace(1e-5, 130, 3000))
    h, widths = (edges[1:] + edges[:-1]) / 2, np.diff(edges)
    if name != "relu":
        h, widths = np.append(-h[::-1], h), np.append(widths[::-1], widths)
    gamma, theta = (np.where(h > 0, x[0, :, None], x[1, :, None]) for x in (GAMMA, THETA))
    potential = h**2 / 2 if name == "gaussian" else gamma * h**2 / 2 + theta * h
    return h, np.asarray(field, float)[..., None] * h - potential + np.log(widths)


@cache
def small(name):
    """A model, and −F of all its states."""
    model = replace(random_model(6, 3, scale=0.5), hidden_units=KINDS[name])
    field = STATES.visible @ np.asarray(model.weights, float) + np.asarray(model.hidden_bias)
    units = logsumexp(quadrature(name, field)[1], -1).sum(1)
    return model, STATES.visible @ np.asarray(model.visible_bias, float) + units


def test_these_are_all_the_kinds():
    assert {*KINDS, "binary"} == set(HIDDEN_KINDS)


@every_kind
def test_the_moments_hold_in_float32_far_into_the_tails(name):
    field = np.repeat(np.array([-50, -9, -3.1, -1, 0, 0.7, 3, 9, 50], "f4")[:, None], 3, 1)
    kind, (h, log_weights) = KINDS[name], quadrature(name, field)
    law = softmax(log_weights, -1)
    mean, variance = law @ h, law @ h**2 - (law @ h) ** 2
    assert_allclose(kind.log_normalizer(field), logsumexp(log_weights, -1), rtol=1e-6, atol=2e-5)
    assert_allclose(kind.mean(field), mean, rtol=1e-4, atol=1e-5)
    assert_allclose(kind.variance(field), variance, rtol=1e-3)
    assert_allclose(
        jax.grad(lambda x: kind.log_normalizer(x).sum())(field), mean, rtol=2e-4, atol=1e-5
    )
    assert_allclose(kind.field_for(mean.astype("f4")), field, rtol=1e-3, atol=1e-3)


@every_kind
def test_draws_follow_the_law_far_into_the_tails(key, name):
    field = np.repeat(np.array([-50, -12, -5, 0, 50], "f4")[:, None], 3, 1)
    drawn = np.asarray(jax.jit(KINDS[name].draw)(key, np.broadcast_to(field, (10_000, 5, 3))))
    h, log_weights = quadrature(name, field)
    for place in np.ndindex(field.shape):
        law = softmax(log_weights[place])
        shares = np.interp(drawn[:, *place], h, law.cumsum() - law / 2)
        assert stats.kstest(shares, "uniform").pvalue > THRESHOLD


@every_kind
def test_kernels_sample_the_law(key, name):
    (model, log_weights), chains = small(name), gibbs.init(np.zeros((10_000, 6)))
    tether = Tether(np.full((1, 6), 1 / 6), np.array([0.7]), np.array([20.0]))
    held = log_weights - 10 * (STATES.visible.mean(1) - 0.7) ** 2
    proposal = jump.Proposal(np.zeros(2), np.array([[1.0, -1.0, 0.5], [-1.0, 2.0, 0.0]]))
    for step, extra, law in (jump.step, proposal, log_weights), (tethered.step, tether, held):
        ends = advance(key, step, model, chains, extra, num_sweeps=30)
        assert STATES.p_value(ends.visible, softmax(law)) > THRESHOLD


@every_kind
def test_the_gradient_is_that_of_the_likelihood(name):
    (model, log_weights), rows = small(name), STATES.visible[[0, 3, 40, 63]]
    assert_allclose(m.exact.log_partition(model), logsumexp(log_weights), atol=2e-5)

    @jax.jit
    def gradients(model):
        of_model = m.statistics(model, STATES.visible, softmax(log_weights))
        whole = jax.grad(lambda x: m.exact.log_likelihood(x, rows).mean())(model)
        return m.plain_gradient(model, m.statistics(model, rows), of_model), whole

    for own, wanted in zip(*map(jax.tree.leaves, gradients(model)), strict=True):
        assert_allclose(own, wanted, atol=2e-4)


@every_kind
def test_couplings_are_the_fourier_coefficients_of_the_free_energy(name):
    (model, log_weights), spins = small(name), 2 * STATES.visible - 1
    found = analysis.couplings(model, sets=[(0, 2, 5)])
    pairs = (spins.T * log_weights) @ spins / 64 * (1 - np.eye(6))
    assert_allclose(found.fields, log_weights @ spins / 64, atol=2e-5)
    assert_allclose(found.pairs, pairs, atol=2e-5)
    assert_allclose(found.sets[3].values, log_weights @ spins[:, [0, 2, 5]].prod(1) / 64, atol=2e-5)
    assert found.error < 1e-8


def test_gaussian_units_are_a_hopfield_model():
    model = replace(random_model(40, 5, num_colours=None), hidden_units=m.Gaussian())
    found, weights = (
        analysis.couplings(model, "lattice-gas", [(0, 1, 2)]),
        np.asarray(model.weights, float),
    )
    assert_allclose(found.pairs, weights @ weights.T * (1 - np.eye(40)), atol=1e-9)
    assert abs(found.sets[3].values[0]) <= found.error < 1e-6


@every_kind
def test_a_model_file_keeps_the_kind(tmp_path, name):
    model, log_weights = small(name)
    rbmjax.save_model(tmp_path / "m.npz", model)
    assert np.load(tmp_path / "m.npz")["hidden_units"] == name
    assert_allclose(
        -rbmjax.free_energies(tmp_path / "m.npz", STATES.visible), log_weights, atol=1e-4
    )


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"hidden_units": "tanh"}, "one of binary"),
        ({"hidden_units": "relu", "gamma_plus": np.ones(3)}, "need 'theta_plus'"),
        ({"hidden_units": "relu", "gamma_plus": np.zeros(3), "theta_plus": np.ones(3)}, "positive"),
    ],
)
def test_a_file_with_wrong_units_is_refused(tmp_path, arrays, message):
    np.savez(
        tmp_path / "m.npz",
        weights=np.eye(3),
        visible_bias=np.ones(3),
        hidden_bias=np.ones(3),
        **arrays,
    )
    with pytest.raises(InputError, match=message):
        rbmjax.load_model(tmp_path / "m.npz")


def test_flax_trains_the_parameters_of_the_kind():
    layer = nn.RBM(6, 3, hidden_units=m.ReLU(), rngs=nnx.Rngs(0))
    layer.load(small("relu")[0])
    assert_allclose(layer.model.hidden_units.gamma_plus, GAMMA[0], rtol=1e-6)
    rows, model = STATES.visible[:4], layer.model
    step = nnx.jit(nnx.grad(lambda layer: layer.loss(rows)))
    found = np.mean([step(layer)["unit_parameters"]["gamma_plus"][...] for _ in range(30)][5:], 0)
    slope = jax.jit(jax.grad(lambda x: m.exact.log_likelihood(x, rows).mean()))(model)
    assert_allclose(found, -GAMMA[0] * slope.hidden_units.gamma_plus, atol=0.02)


@pytest.mark.parametrize(
    "name", ["relu", *(pytest.param(x, marks=pytest.mark.slow) for x in ("gaussian", "drelu"))]
)
def test_the_default_method_trains_it(rows, tmp_path, name):
    rows = rows[:, :12]
    settings = {"hidden_units": name, "num_hidden": 3, "num_updates": 600, "l1_squared": 0.01}
    run = rbmjax.train(rows, tmp_path / "run", **settings, mixing=False, progress=False)
    model = run.model()
    assert run.verdict.reliable and model.hidden_units.name == name
    assert (
        run.metrics["log_likelihood"][-1] > -5.85
    )  # The truth has −5.7, and independent sites −7.8.
    if model.hidden_units.curvature_names:
        hidden = jax.jit(m.sample_hidden)(jax.random.key(0), model, np.tile(rows, (20, 1)))
        assert_allclose(hidden.std(0), 1, atol=0.1)

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

from rbmjax import model as rbm
from rbmjax.model import exact
from tests.reference import THRESHOLD, Enumeration, random_model

MODELS = {
    "few hidden": random_model(6, 3),
    "few visible": random_model(3, 5),
    "potts, few hidden": random_model(4, 3, num_colours=3),
    "potts, many colours": random_model(2, 3, num_colours=9),
    "potts, few visible": random_model(2, 5, num_colours=3),
}
every_model = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)


def assert_same(left, right):
    for a, b in zip(jax.tree.leaves(left), jax.tree.leaves(right), strict=True):
        assert_allclose(np.ravel(a), np.ravel(b), atol=2e-5)


@every_model
def test_energies_and_conditionals(model):
    truth = Enumeration(model)
    v, h = truth.visible, truth.hidden

    @jax.jit
    def pairs(model):
        return [
            (rbm.energy(model, v[:, None], h), truth.energy),
            (-rbm.free_energy(model, v), np.log(truth.probability) + truth.log_z),
            (-rbm.hidden_free_energy(model, h), np.log(truth.joint.sum(0)) + truth.log_z),
            (rbm.hidden_mean(model, v), truth.joint @ h / truth.probability[:, None]),
            (rbm.visible_mean(model, h), (truth.joint / truth.joint.sum(0)).T @ truth.features),
        ]

    for found, expected in pairs(model):
        assert_same(found, expected)


@every_model
def test_exact_sums_and_samples(model, key):
    truth = Enumeration(model)

    @jax.jit
    def compute(key, model):
        likelihood = exact.log_likelihood(model, truth.visible)
        sums = exact.log_partition(model), likelihood, exact.model_statistics(model)
        return sums, exact.visible_states(model), exact.sample(key, model, 30_000)

    sums, states, samples = compute(key, model)
    assert_same(sums, (truth.log_z, np.log(truth.probability), truth.statistics()))
    assert sorted(states.tolist()) == truth.visible.tolist()
    assert truth.p_value(samples) > THRESHOLD


def test_exact_sums_span_several_blocks():
    model = random_model(num_visible=7, num_hidden=12, num_colours=3, scale=0.3)
    assert_allclose(exact.log_partition(model), Enumeration(model).log_z, rtol=1e-6)


def test_a_large_model_is_not_summed():
    with pytest.raises(ValueError, match="40 visible and 30 hidden"):
        exact.log_partition(random_model(40, 30))


@every_model
def test_gradients_are_derivatives_of_the_weighted_likelihood(model):
    data = Enumeration(model).visible[[0, 3, 4, 7]]
    weights = jnp.array([1.0, 2.0, 0.0, 5.0])

    def likelihood(model):
        return jnp.average(exact.log_likelihood(model, data), weights=weights)

    @jax.jit
    def pairs(model):
        terms = rbm.statistics(model, data, weights), exact.model_statistics(model)
        centered = rbm.to_centered(model, terms[0])
        expected = jax.grad(lambda c: likelihood(rbm.from_centered(c, terms[0])))(centered)
        return [
            (rbm.plain_gradient(model, *terms), jax.grad(likelihood)(model)),
            (rbm.from_centered(centered, terms[0]), model),
            (rbm.centered_gradient(model, *terms), expected),
        ]

    for found, expected in pairs(model):
        assert_same(found, expected)


def test_a_new_model_has_the_weighted_means_of_the_data(key):
    data = np.tile([[1, 0, 1, 0], [1, 0, 0, 1]], (500, 1))
    model = rbm.init_model(key, data, 5, sample_weights=np.tile([3.0, 1.0], 500))
    assert np.isfinite(model.visible_bias).all()
    assert_allclose(exact.model_statistics(model).visible, [1, 0, 0.75, 0.25], atol=2e-3)


def test_a_new_potts_model_has_the_colour_frequencies(key):
    data = np.tile([[0, 2], [1, 2], [1, 2], [2, 2]], (250, 1))
    model = rbm.init_model(key, data, 2, units=rbm.Potts(3))
    assert_allclose(
        exact.model_statistics(model).visible, [[0.25, 0.5, 0.25], [0, 0, 1]], atol=2e-3
    )


@pytest.mark.long
@pytest.mark.as_shipped
def test_exact_samples_reach_every_state_of_24_units(key):
    """Independent sites. One uniform of 23 bits would miss the law of some of them."""
    on = np.append(np.full(23, 0.5), 0.3)
    model = rbm.RBM(np.zeros((24, 24), np.float32), special.logit(on), np.zeros(24))
    counts = np.asarray(exact.sample(key, model, 20_000)).sum(0)
    assert (
        stats.chi2.sf(((counts - 20_000 * on) ** 2 / (20_000 * on * (1 - on))).sum(), 24)
        > THRESHOLD
    )

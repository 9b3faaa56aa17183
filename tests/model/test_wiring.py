"""A local model is its dense form, in every product."""

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rbmjax import model as m
from rbmjax.sampling import advance, gibbs, tethered
from rbmjax.tether import Tether
from tests.reference import THRESHOLD, Enumeration, local_model


def test_the_dense_form_has_each_weight_in_its_stretch():
    model = local_model()
    dense = np.array(m.as_dense(model).weights)
    for site in range(7):
        assert_array_equal(dense[site, [site // 2, site // 2 + 1, 5]], model.weights[site])
    assert np.count_nonzero(dense) == model.weights.size and not m.as_dense(model).is_local


@pytest.mark.parametrize("colours", [None, 3])
def test_energies_and_centred_steps_are_those_of_the_dense_form(colours):
    local, rng = local_model(colours), np.random.default_rng(0)
    data, chains = rng.integers(colours or 2, size=(2, 9, 7))
    hidden = rng.integers(2, size=(2, 4, 6))

    @jax.jit
    def measure(model):
        terms = [m.statistics(model, x) for x in (data, chains)]
        gradient, centred = m.centered_gradient(model, *terms), m.to_centered(model, terms[0])
        energies = m.free_energy(model, data), m.hidden_free_energy(model, hidden)
        others = centred.visible_bias, centred.hidden_bias, model.wiring.unit_norms(model.weights)
        return m.as_dense(gradient).weights * (m.as_dense(local).weights != 0), *energies, *others

    for own, dense in zip(measure(local), measure(m.as_dense(local)), strict=True):
        assert_allclose(own, dense, atol=1e-5)


@pytest.mark.parametrize("colours", [None, 3])
def test_gibbs_sweeps_reach_the_exact_law(key, colours):
    model = local_model(colours)
    ends = advance(key, gibbs.step, model, gibbs.init(np.zeros((20_000, 7))), num_sweeps=30)
    assert Enumeration(m.as_dense(model)).p_value(ends.visible) > THRESHOLD


def test_tethered_sweeps_reach_the_exact_law(key):
    model, tether = local_model(), Tether(np.full((1, 7), 1 / 7), np.array([0.3]), np.array([30.0]))
    chains, exact = gibbs.init(np.zeros((20_000, 7))), Enumeration(m.as_dense(model))
    ends = advance(key, tethered.step, model, chains, tether, num_sweeps=30)
    assert exact.p_value(ends.visible, exact.tethered(*tether)) > THRESHOLD

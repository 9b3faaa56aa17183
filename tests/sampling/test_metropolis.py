from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from scipy.stats import chisquare

from experiments.other_models import ising
from experiments.other_models.enumeration import all_states
from rbmjax import InputError, analysis, tether, training
from rbmjax.model import free_energy
from rbmjax.sampling import Metropolis, advance
from rbmjax.tether import Tether
from tests.reference import THRESHOLD, Enumeration, random_model


def walls_and_zeros(x):
    return jnp.array([(x[1:] != x[:-1]).mean(), (x == 0).mean() ** 2])


@pytest.mark.parametrize("colours", [pytest.param(None, marks=pytest.mark.as_shipped), 3])
def test_a_sweep_samples_the_energy_under_a_tether_that_is_not_linear(key, colours):
    model = random_model(4, 3, colours)
    truth, kernel = Enumeration(model), Metropolis(free_energy, walls_and_zeros, 4, colours or 2)
    center, stiffness = np.array([0.7, 0.2]), np.array([6.0, 10.0])
    order = np.asarray(jax.jit(jax.vmap(walls_and_zeros))(truth.visible))
    law = softmax(np.log(truth.probability) - (stiffness * (center - order) ** 2).sum(1) / 2)

    directions = kernel.directions()

    def p_value(stiffness):
        held = Tether(directions, center, stiffness)
        ends = advance(key, kernel, model, np.zeros((20_000, 4), int), held, num_sweeps=60)
        force = kernel(jax.random.key(1), model, ends, held)[1].force
        return truth.p_value(ends, law), np.asarray(force).mean(0)

    p, force = p_value(stiffness)
    assert p > THRESHOLD > p_value(1.3 * stiffness)[0]
    assert_allclose(force, center - law @ order, atol=0.008)


@pytest.mark.parametrize("num_sites", [1, 4])
def test_on_a_flat_energy_binary_sites_lose_their_parity(key, num_sites):
    kernel = Metropolis(lambda _, x: 0.0, jnp.mean, num_sites)
    ends = advance(key, kernel, None, np.zeros((4000, num_sites), int), num_sweeps=20)
    counts = np.bincount(np.asarray(ends) @ 2 ** np.arange(num_sites), minlength=2**num_sites)
    assert chisquare(counts).pvalue > THRESHOLD


def test_forbidden_states_are_left_and_never_entered(key):
    kernel = Metropolis(lambda _, x: jnp.where(x.sum() > 1, jnp.inf, 0.0), jnp.mean, 3)
    ends = advance(key, kernel, None, np.ones((2, 2000, 3), int), num_sweeps=60)
    assert_allclose(np.bincount(ends.sum(-1).ravel()) / 4000, [0.25, 0.75], atol=0.03)
    assert kernel(key, None, ends[0, 0])[1].order.shape == (1,)


def test_the_ising_profile_averages_and_samples_are_exact(key):
    kernel, field = Metropolis(ising.energy, ising.magnetisation, (4, 4)), 0.05
    profile = analysis.profile_energy(key, kernel, field)
    assert profile.verdict.reliable
    exact = np.exp(ising.exact_profile(kernel, field, profile))
    assert np.abs(profile.probability - exact).sum() / 2 < 0.02

    states = all_states((4, 4))
    values = np.asarray(jax.vmap(ising.energy, (None, 0))(field, states), float)
    mean = tether.average(key, kernel, field, profile, lambda x: ising.energy(field, x))
    assert abs(mean.value - softmax(-values) @ values) < 4 * mean.error < 0.3
    drawn = tether.generate(key, kernel, field, profile, 4000)
    assert_allclose(drawn.mean(), softmax(-values) @ states.mean((1, 2)), atol=0.03)


def test_a_barrier_across_the_order_parameter_is_not_reliable(key):
    kernel = Metropolis(lambda _, x: 6 * ising.energy(0.0, x[:4]), lambda x: x[4].mean(), (5, 4))
    config = tether.SurveyConfig(effort=0.02)
    reasons = analysis.profile_energy(key, kernel, None, config=config).verdict.reasons
    assert any("barrier runs across" in reason for reason in reasons)


def test_the_loss_of_any_energy_has_the_gradient_of_the_likelihood(key):
    kernel, field = Metropolis(ising.energy, ising.magnetisation, (4, 4)), 0.05
    states, data = all_states((4, 4)), np.eye(4, dtype=int)[None]
    energies = jax.vmap(ising.energy, (None, 0))

    def exact_loss(field, states):
        return energies(field, data).mean() + jax.nn.logsumexp(-energies(field, states))

    def loss(field, key, chains):
        return training.energy_loss(field, key, kernel, chains, energies(field, data), pace=0.0)

    def estimate(chains, key):
        gradient, (chains, _) = jax.grad(loss, has_aux=True)(field, key, chains)
        return chains, gradient

    chains = training.hold_chains(key, kernel, field, np.tri(17, 16, -1, int).reshape(-1, 4, 4))
    found = jax.lax.scan(estimate, chains, jax.random.split(key, 600))[1]
    assert_allclose(found[200:].mean(), jax.jit(jax.grad(exact_loss))(field, states), atol=0.5)


def test_mistakes_are_named(key):
    kernel = Metropolis(ising.energy, ising.magnetisation, (4, 4))
    for message, wrong, starts in [
        (r"write 2 \* x - 1", kernel, -np.ones((1, 4, 4))),
        (r"not \(1, 16\)", kernel, np.ones((1, 16))),
        ("is one number", replace(kernel, energy=lambda _, x: x[0]), None),
    ]:
        with pytest.raises(InputError, match=message):
            analysis.profile_energy(key, wrong, 0.0, starts)
    with pytest.raises(InputError, match="change with some site"):
        replace(kernel, order=lambda x: 0 * x.sum()).directions()

"""The optimiser and the penalty that `auto` chooses."""

from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose

from rbmjax.model import RBM
from rbmjax.modes import find_components, neighbours
from rbmjax.training import normalized_sgd, penalize_density
from tests.reference import random_model


def first_step(rows, weights, num_hidden=400):
    gradient = RBM(jnp.asarray(weights, "float32")[:, None], jnp.zeros(len(weights)), jnp.ones(1))
    optimizer = normalized_sgd(find_components(rows), num_hidden)
    return optimizer.update(gradient, optimizer.init(gradient))[0]


def test_steps_ignore_the_size_of_the_gradient_and_are_damped_along_the_clusters(rows):
    along, across = np.ones(24), np.resize([1.0, -1.0], 24)

    def size(*args, **options):
        return np.abs(first_step(rows, *args, **options).weights).mean()

    assert_allclose(size(across), size(1e-2 * across), rtol=1e-3)
    assert size(along) < size(across) / 5
    assert size(along, num_hidden=10) > size(across, num_hidden=10) / 2


def test_constant_data_have_no_direction_to_damp():
    step = first_step(np.ones((10, 5)), np.ones(5))
    assert (step.weights < 0).all()


@pytest.mark.parametrize("colours", [None, 3])
def test_the_penalty_is_the_gradient_of_its_formula(colours):
    model = random_model(6, 3, colours, scale=3.0)
    mean = np.asarray(model.units.mean(model.visible_bias))
    deviation = np.sqrt((mean * (1 - mean)).reshape(6, -1).sum(1) + 1e-3)

    def penalty(weights):
        norms = jnp.linalg.norm(weights.reshape(6, -1, 3), axis=1)
        return 0.1 * (deviation[:, None] * jnp.log1p(norms)).sum()

    nothing = jax.tree.map(jnp.zeros_like, model)
    pull = penalize_density(0.1, mean).update(nothing, (), model)[0]
    assert_allclose(pull.weights, jax.grad(penalty)(model.weights), atol=1e-6)
    small = replace(model, weights=1e-3 * model.weights)
    assert np.abs(penalize_density(0.1, mean).update(nothing, (), small)[0].weights).max() < 1e-3


@pytest.mark.parametrize("stretch", [12, 2048])
def test_a_weak_weight_is_spared_beside_a_strong_one_on_a_linked_site(monkeypatch, stretch):
    monkeypatch.setattr(neighbours, "_STRETCH", stretch)
    rows = np.repeat(np.random.default_rng(0).integers(2, size=(2000, 12)), 2, axis=1)
    weights = np.full((24, 1), 0.1, "f")
    weights[20] = 4
    model = RBM(weights, np.zeros(24, "f"), np.zeros(1, "f"))
    nothing = jax.tree.map(jnp.zeros_like, model)
    alone, linked = (
        penalize_density(0.1, rows.mean(0), x).update(nothing, (), model)[0].weights[:, 0]
        for x in (None, neighbours.find_neighbours(rows))
    )
    assert linked[21] < alone[21] / 20
    assert_allclose(linked[:20], alone[:20], rtol=0.5)


def test_the_values_of_categories_are_not_linked():
    colours = np.random.default_rng(0).integers(3, size=(2000, 12))
    assert not neighbours.find_neighbours(np.eye(3)[colours].reshape(2000, -1)).links.any()
    assert neighbours.find_neighbours((colours > 0).repeat(3, 1)).links.any(1).all()

"""The prior under which similar colours share their weights."""

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose

from rbmjax import InputError
from rbmjax.training import TrainConfig
from rbmjax.training.auto import decide
from rbmjax.training.colours import colour_precision
from rbmjax.training.config import make_penalty
from tests.reference import random_model

FREQUENCIES = np.resize([[0.45, 0.45, 0.1], [0.05, 0.05, 0.9]], (20, 3))


def test_the_pull_is_the_gradient_of_its_quadratic_form_and_spares_the_biases():
    model, precision = random_model(20, 4, num_colours=3), colour_precision(FREQUENCIES)
    penalty = make_penalty(TrainConfig(colour_prior=0.3, l1=0, l2=0), 100, FREQUENCIES)
    pull, _ = penalty.update(jax.tree.map(np.zeros_like, model), penalty.init(model), model)
    form = jax.grad(lambda w: 0.15 * jax.numpy.einsum("ich,cd,idh", w, precision, w))
    assert_allclose(pull.weights, form(model.weights), atol=1e-5)
    assert not np.any(pull.visible_bias)


def test_weights_that_part_two_companions_cost_most():
    precision = colour_precision(FREQUENCIES)
    apart, together = np.array([1, -1, 0]) / 2**0.5, np.array([1, 1, -2]) / 6**0.5
    assert apart @ precision @ apart > 10 * together @ precision @ together > 0


def test_auto_chooses_it_for_shallow_alignments_only():
    def chosen(rows, is_alignment, **given):
        choice = decide(TrainConfig(**given), given, (200, 21), rows, {}, 1.0, is_alignment)
        return "colour_prior" in choice.settings

    assert chosen(2000, True)
    assert not any([chosen(50_000, True), chosen(2000, False), chosen(2000, True, l1_squared=0.1)])
    assert not chosen(2000, True, colour_prior=0.0)


def test_binary_sites_are_refused():
    with pytest.raises(InputError, match="colour_prior is for Potts"):
        make_penalty(TrainConfig(colour_prior=0.3), 100, np.full(5, 0.5))

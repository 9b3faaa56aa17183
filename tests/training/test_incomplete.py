"""Missing cells and labels, against enumeration."""

import jax
import numpy as np
import optax
import pytest
from numpy.testing import assert_allclose

from rbmjax.analysis.labels import label_probabilities, marginal_free_energies
from rbmjax.model import Binary, Statistics, statistics
from rbmjax.model.labels import given_label
from rbmjax.modes.completion import guess_missing
from rbmjax.training import Estimator, ModelTerm, make_plan
from rbmjax.training.discriminative import LABEL_WEIGHT, discriminating
from rbmjax.training.incomplete import CompletingTrainer
from tests.reference import Enumeration, random_model

MODEL = random_model(scale=1.5)
EVERY = Enumeration(MODEL)
NOTHING = Estimator(
    lambda key, model, rows: (),
    lambda key, model, state, batch, pace: (
        state,
        ModelTerm(jax.tree.map(jax.numpy.zeros_like, statistics(model, batch)), {}),
    ),
)


def mean_data_term(key, rows, known, num_labels):
    """The model stands still, and the optimiser's state adds up the gradients."""
    summing = optax.chain(optax.trace(1.0), optax.scale(0.0))
    options = {"known": known, "num_labels": num_labels, "batch_size": 20, "centered": False}
    trainer = CompletingTrainer(NOTHING, summing, rows, **options)
    *_, last = trainer.chunks(trainer.init(key, MODEL), make_plan(4000, 0))
    return -last.state.optimizer[0].trace.weights / 4000


@pytest.mark.parametrize("num_labels", [0, 2])
def test_the_data_term_is_the_mean_over_the_missing_cells_given_the_observed(key, num_labels):
    rng = np.random.default_rng(0)
    rows, known = rng.integers(2, size=(30, 6)), rng.random((30, 6)) < 0.6
    allowed = np.ones(len(EVERY.visible), bool)
    if num_labels:
        rows[:, 5], known[:, 5], allowed = (
            1 - rows[:, 4],
            known[:, 4],
            EVERY.visible[:, 4:].sum(1) == 1,
        )
    fits = [allowed & (EVERY.visible == x)[:, y].all(1) for x, y in zip(rows, known, strict=True)]
    weights = sum(x * EVERY.probability / (x @ EVERY.probability) for x in fits)
    expected = statistics(MODEL, EVERY.visible, weights).pairs
    assert abs(statistics(MODEL, rows).pairs - expected).max() > 0.08
    assert_allclose(mean_data_term(key, rows, known, num_labels), expected, atol=0.012)


@pytest.mark.parametrize("colours", [None, 3])
def test_labels_given_rows_and_rows_given_labels(colours):
    model = random_model(num_colours=colours)
    every = Enumeration(model)
    chosen = [(every.visible[:, 4:] == code).all(1) for code in ([1, 0], [0, 1])]
    rows, joint = every.visible[chosen[0], :4], np.transpose([every.probability[x] for x in chosen])
    assert_allclose(label_probabilities(model, rows), joint / joint.sum(1)[:, None], atol=1e-5)
    assert_allclose(-marginal_free_energies(model, rows) - every.log_z, np.log(joint.sum(1)), 1e-5)
    second = Enumeration(given_label(model, 2, 1)).probability
    assert_allclose(second, joint[:, 1] / joint[:, 1].sum(), 1e-4)


def test_the_discriminative_term_is_the_slope_of_the_labels_log_probability(key):
    batch = EVERY.visible[EVERY.visible[:, 4:].sum(1) == 1][::3]
    term = discriminating(NOTHING, 2).step(key, MODEL, (), batch, 1.0)[1].statistics
    other = np.c_[batch[:, :4], 1 - batch[:, 4:]]
    wrong = (label_probabilities(MODEL, batch[:, :4]) * other[:, 4:]).sum(1)
    ends = statistics(MODEL, other, wrong), statistics(MODEL, batch, wrong)
    expected = Statistics(
        *(LABEL_WEIGHT * wrong.mean() * (x - y) for x, y in zip(*ends, strict=True))
    )
    jax.tree.map(lambda x, y: assert_allclose(x, y, atol=1e-4), term, expected)


def test_the_first_guess_leaves_the_clusters_where_they_are(rows):
    """The commonest values would give the means 0.91 and 0.49."""
    known = np.random.default_rng(1).random(rows.shape) < 0.6
    guessed = guess_missing(Binary(), rows * known, known)
    assert (guessed == rows)[known].all()
    assert_allclose([guessed[:210].mean(), guessed[210:].mean()], [0.85, 0.15], atol=0.05)

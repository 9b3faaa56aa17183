"""Annealing gives the masses of modes that an estimator's own chains get wrong."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.special import softmax

from rbmjax import training
from rbmjax.model import RBM, exact
from rbmjax.modes import find_clusters
from rbmjax.storage.checkpoints import Checkpoints
from rbmjax.training.estimators import anchor

SITES = 60
IS_UPPER = np.arange(200) % 5 == 0
ROWS = np.uint8(np.random.default_rng(0).random((200, SITES)) < 0.05 + 0.9 * IS_UPPER[:, None])
CLUSTERS = find_clusters(ROWS)
ESTIMATORS = {
    # The tether runs across the line that joins the modes, so it cannot weigh them.
    "tethered": training.tethered(200, directions=np.cos(2 * np.pi * np.arange(SITES) / SITES)),
    "ptt": training.ptt(200, 1),
    "pt": training.pt(200, num_levels=2),
}


def magnet(field):
    """Two modes like those of the rows. A field of 0.03 gives the upper one most of the mass."""
    return RBM(jnp.full((SITES, 4), 1.5), jnp.full(SITES, field - 3), jnp.full(4, -0.75 * SITES))


def exact_mean(model):
    return exact.model_statistics(model).visible.mean()


@pytest.fixture(scope="module")
def fresh():
    return anchor.init(magnet(0.03), ROWS, CLUSTERS)


@pytest.fixture(scope="module")
def measured(fresh):
    due = fresh._replace(pace=jnp.float32(0.01))
    return anchor.measure(jax.random.key(0), magnet(0.03), due, ROWS, CLUSTERS)


@jax.jit
def mean_of(model, held, chains, pace):
    held, term = anchor.model_term(model, held, chains, None, None, pace)
    return held, term.statistics.visible.mean()


@pytest.mark.parametrize("name", ["tethered", "pt", pytest.param("ptt", marks=pytest.mark.slow)])
def test_a_settling_estimator_weighs_modes_that_its_chains_cannot_cross(key, tmp_path, name):
    estimator, model = ESTIMATORS[name], magnet(0.03)
    step = jax.jit(lambda state: estimator.step(key, model, state, ROWS, jnp.float32(0.01)))
    first = estimator.init(key, model, ROWS, clusters=CLUSTERS)
    state, before = step(first)
    _, after = step(revised := estimator.revise(key, model, state, ROWS, clusters=CLUSTERS))
    assert abs(before.statistics.visible.mean() - exact_mean(model)) > 0.15
    assert abs(after.statistics.visible.mean() - exact_mean(model)) < 0.03

    # A checkpoint keeps the anchor, and one that has none, like those of the first release, loads.
    for age, (saved, expected) in enumerate([(revised.anchor,) * 2, (None, first.anchor)]):
        Checkpoints(tmp_path).save(age, {"estimator": state._replace(anchor=saved)}, {})
        loaded = Checkpoints(tmp_path).load({"estimator": first})[0]["estimator"]
        jax.tree.map(assert_array_equal, loaded, state._replace(anchor=expected))


@pytest.mark.parametrize("field", [-0.03, 0.0])
def test_the_masses_follow_the_model_between_annealings(measured, field):
    assert abs(mean_of(magnet(field), measured, ROWS, 0.01)[1] - exact_mean(magnet(field))) < 0.05


def test_a_mode_that_has_lost_its_chains_keeps_its_mass(measured):
    lower = np.resize(ROWS[~IS_UPPER], ROWS.shape)
    assert abs(mean_of(magnet(0.03), measured, lower, 0.01)[1] - exact_mean(magnet(0.03))) < 0.03


def test_a_mode_that_the_data_lack_is_found_and_weighed(key):
    model = magnet(0.03)
    visible, log_weights = anchor._anneal(key, model, ROWS[~IS_UPPER], None, 200, 3)
    assert abs(softmax(log_weights) @ visible.mean(1) - exact_mean(model)) < 0.05


def test_a_full_step_sees_a_small_part_of_the_masses_error_and_a_slow_one_all(fresh):
    chains = np.resize(np.concatenate([ROWS[IS_UPPER]] * 2 + [ROWS]), (280, SITES))

    @jax.jit
    def seen(pace):
        term = anchor.model_term(magnet(0.0), fresh, chains, None, ROWS, pace)[1]
        return (term.statistics.visible + term.damping.visible).mean() - ROWS.mean()

    error = chains.mean() - ROWS.mean()
    assert error > 0.2 and abs(seen(0.1) / error - 1) < 0.01 and 0.1 < seen(1.0) / error < 0.2


def test_the_anchor_is_dropped_when_the_rate_rises_again(measured):
    held, mean = mean_of(magnet(0.03), measured, ROWS, 1.0)
    assert abs(mean - ROWS.mean()) < 1e-5
    assert held.due_at > measured.due_at


def test_annealing_that_keeps_failing_is_not_believed_and_stops(key, fresh, monkeypatch):
    uneven = 30 * np.random.default_rng(0).standard_normal(len(ROWS))
    monkeypatch.setattr(anchor, "_anneal", lambda *arguments: (ROWS, uneven))
    held, steps = fresh._replace(pace=jnp.float32(0.01)), []
    while held.due_at > 0 and len(steps) < 9:
        steps.append(int(held.num_steps))
        held = anchor.measure(key, magnet(0.03), held, ROWS, CLUSTERS)
    assert steps == [200, 400] and held.evidence == 0


def test_an_annealing_overrules_the_masses_that_it_contradicts(key, measured):
    wrong = measured._replace(offset=measured.offset - 40 * measured.rows.mean((1, 2)).round())
    held = anchor.measure(key, magnet(0.03), wrong, ROWS, CLUSTERS)
    assert abs(mean_of(magnet(0.03), held, ROWS, 0.01)[1] - exact_mean(magnet(0.03))) < 0.03

"""The estimator that measures its chains, and changes course."""

import jax
import jax.numpy as jnp
import numpy as np

from rbmjax import training
from rbmjax.model import RBM, init_model
from rbmjax.sampling import gibbs
from rbmjax.training.estimators.steered import Course, Gauges, steer
from tests.reference import two_modes

ROWS = (np.random.default_rng(0).random((200, 120)) < np.resize([0.2, 0.8], (200, 1))).astype("u1")
ESTIMATOR = training.steered(64)


@jax.jit
def _watch(key, model, state):
    def update(state, key):
        state, term = ESTIMATOR.step(key, model, state, jnp.asarray(ROWS), 1.0)
        return state, (term.metrics, term.statistics.visible.mean())

    return jax.lax.scan(update, state, jax.random.split(key, 600))[1]


def watch(key, model, chains=None):
    """The last metrics and the mean of the sites, in an old run on a model that stands still."""
    state = ESTIMATOR.init(key, model, ROWS)._replace(age=jnp.int32(10**5))
    if chains is not None:
        state = state._replace(jumps=state.jumps._replace(chains=gibbs.init(chains)))
    metrics, means = _watch(key, model, state)
    return {name: float(x[-1]) for name, x in metrics.items()}, float(means[200:].mean())


def test_chains_jump_in_every_update_between_modes_that_sweeps_cannot_leave(key):
    model, law = two_modes()
    metrics, mean = watch(key, model)
    assert metrics["crossings"] > 0.1 and metrics["period"] == 1
    assert abs(mean - law @ np.arange(121) / 120) < 0.015


def test_chains_that_mix_get_one_sweep_and_the_full_rate(key):
    metrics, _ = watch(key, init_model(key, ROWS, 8))
    assert abs(metrics["memory"]) < 0.1
    assert (metrics["sweeps"], metrics["rate_factor"]) == (1, 1)


def test_frozen_chains_get_more_sweeps_and_fewer_jumps(key):
    """Each hidden unit locks fifteen sites, and the data show two of the 256 modes."""
    weights = 20 * jnp.repeat(jnp.eye(8), 15, axis=0)
    model = RBM(weights, jnp.full(120, -10.0), jnp.full(8, -150.0))
    mixed = np.repeat(np.random.default_rng(0).integers(2, size=(64, 8), dtype="u1"), 15, axis=1)
    metrics, _ = watch(key, model, mixed)
    assert metrics["memory"] > 0.75 and metrics["sweeps"] > 1 and metrics["period"] > 1


def test_the_rate_falls_only_while_slow_chains_are_adrift():
    def rate(memory, drift):
        course = Course(jnp.int32(1), jnp.int32(1), jnp.float32(0.5))
        return steer(course, Gauges(*jnp.array([memory, drift, 0, 0])), jnp.int32(100)).rate

    assert rate(0.9, 0.4) < 0.5 < min(rate(0.9, 0.0), rate(0.1, 0.4))


def test_sweeps_that_are_given_stay(key, rows):
    estimator, model = training.steered(8, num_sweeps=3), init_model(key, rows, 2)
    state = estimator.init(key, model, rows)._replace(age=jnp.int32(49))
    state, _ = jax.jit(estimator.step)(key, model, state, rows, 1.0)
    assert state.course.sweeps == 3


def test_chains_are_put_into_a_mode_that_the_data_lack_only_if_jumps_are_refused(key):
    model, _ = two_modes()
    state = ESTIMATOR.init(key, model, ROWS[::2])._replace(age=jnp.int32(100))

    def upper_chains(acceptance):
        gauges = state.gauges._replace(acceptance=jnp.float32(acceptance))
        revised = ESTIMATOR.revise(key, model, state._replace(gauges=gauges), ROWS[::2])
        return int((revised.jumps.chains.visible.mean(1) > 0.5).sum())

    assert (upper_chains(0.2), upper_chains(0.0)) == (0, 6)

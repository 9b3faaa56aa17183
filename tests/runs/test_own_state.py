"""The state of a user's estimator may be any pytree of arrays."""

import jax
import jax.numpy as jnp
import numpy as np
from numpy.testing import assert_array_equal

import rbmjax
from rbmjax.model import statistics
from rbmjax.sampling import gibbs
from rbmjax.training import Estimator, ModelTerm
from tests.runs.test_devices import QUIET

OWN = {"num_hidden": 4, "batch_size": 32, "settling": 0.0, **QUIET}


def odd_estimator():
    """PCD with random numbers of its own. Every leaf that is not empty steers the model."""

    def init(key, model, rows):
        chains = {"visible": gibbs.init(rows[:52]).visible, "keys": jax.random.split(key, (2, 24))}
        empty = {"marks": np.zeros((0, 24), bool), "nothing": (None, {}, np.zeros(0))}
        return {"chains": chains, "calls": 0, "rate": {1: 1.0, 2: jnp.bfloat16(1)}, **empty}

    def step(key, model, state, batch, pace):
        keys = jax.random.split(state["chains"]["keys"][1, 5], (2, 24))
        visible = gibbs.step(keys[0, 0], model, gibbs.State(state["chains"]["visible"]))[0].visible
        rate = {1: 0.99 * state["rate"][1], 2: 1 / (2 + state["rate"][2])}
        state = state | {"chains": {"visible": visible, "keys": keys}, "rate": rate}
        factor = rate[1] + rate[2] + state["marks"].sum() / 99 + state["calls"] % 2
        term = ModelTerm(statistics(model, visible), {}, rate=factor)
        return state | {"calls": state["calls"] + 1}, term

    def revise(key, model, state, rows):
        marks = np.concatenate([state["marks"], rows[:1] > 0])
        return state | {"marks": marks, "rate": state["rate"] | {1: 1.0}}

    return Estimator(init, step, revise)


def test_keys_scalars_and_arrays_that_grow_from_empty_resume_to_the_same_bits(rows, tmp_path):
    options = OWN | {"method": odd_estimator()}
    whole = rbmjax.train(rows, num_updates=140, **options)
    for updates in (42, 133, 140):  # The marks are revised at 100.
        run = rbmjax.train(rows, tmp_path, resume=True, num_updates=updates, **options)
    jax.tree.map(assert_array_equal, run.model(), whole.model())
    assert np.abs(run.model().weights - run.model(133).weights).max() > 0

import threading

import jax
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from rbmjax.core.together import run_together
from rbmjax.sampling import advance, gibbs
from tests.reference import random_model


def test_blocks_side_by_side_end_where_they_would_one_by_one(key):
    model, state = random_model(), gibbs.init(np.zeros((8, 6)))
    calls = [
        {"key": jax.random.fold_in(key, n), "params": model, "state": state, "num_sweeps": 60 - n}
        for n in range(50)
    ]
    together = [x.visible for x in run_together(advance, calls, step=gibbs.step)]
    assert_array_equal(together, [advance(**x, step=gibbs.step).visible for x in calls])


def test_the_callers_context_holds_in_the_threads():
    calls = [{"x": np.float64(n + 1e-12)} for n in range(3)]
    with jax.enable_x64(True):
        found = [x.item() for x in run_together(jax.jit(lambda x: 2 * x), calls)]
    assert found == [2 * x["x"] for x in calls]


def test_an_interruption_leaves_no_thread_behind():
    def calls():
        yield from [{"x": 1.0}] * 5
        raise KeyboardInterrupt

    before = set(threading.enumerate())
    with pytest.raises(KeyboardInterrupt):
        list(run_together(jax.jit(lambda x: 2 * x), calls()))
    assert set(threading.enumerate()) <= before

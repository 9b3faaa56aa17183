"""Early stopping, on noise that a model can only learn by heart."""

import jax
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import rbmjax
from rbmjax.model import exact
from rbmjax.runs.subject import open_subject
from rbmjax.storage import Run

NOISE = (np.random.default_rng(0).random((2, 60, 24)) < 0.5).astype(np.uint8)
OPTIONS = {"num_hidden": 4, "num_updates": 3000, "l1": 0.0, "l2": 0.0, "validation": 0.3}
OPTIONS |= {"learning_rate": 0.03, "num_chains": 53, "check": False, "progress": False}


@pytest.fixture(scope="module")
def stopped(tmp_path_factory):
    return rbmjax.train(NOISE[0], tmp_path_factory.mktemp("run"), test=NOISE[1], **OPTIONS)


def test_a_run_that_overfits_settles_from_its_best_model(stopped):
    best, stop = stopped.log["dead_end"]
    assert stopped.is_finished
    assert stopped.ages[-1] == stop + best < 1500
    last, at_stop = (
        exact.log_likelihood(stopped.model(age), NOISE[1]).mean() for age in (None, stop)
    )
    assert last > at_stop
    distance = [
        abs(stopped.model().weights - stopped.model(age).weights).sum() for age in (best, stop)
    ]
    assert distance[0] < distance[1] / 2
    assert len(open_subject(stopped).trajectory()) == sum(
        age <= best or age > stop for age in stopped.ages[:-1]
    )


def test_test_data_and_an_interruption_change_no_bit(stopped, tmp_path, monkeypatch):
    write_log = Run.write_log

    def fail_at_the_stop(run, log):
        write_log(run, log)
        if log["dead_end"]:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Run, "write_log", fail_at_the_stop)
        rbmjax.train(NOISE[0], tmp_path, checkpoint_seconds=1e-9, **OPTIONS)
    assert "unfinished" in rbmjax.open_run(tmp_path).verdict.reasons[0]
    run = rbmjax.train(NOISE[0], tmp_path, resume=True, check=False, progress=False)
    assert run.ages == stopped.ages
    jax.tree.map(assert_array_equal, run.model(), stopped.model())

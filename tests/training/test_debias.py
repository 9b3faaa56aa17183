import jax
import numpy as np
import optax
import pytest
from numpy.testing import assert_allclose

import rbmjax
from rbmjax.model import exact
from rbmjax.training import Estimator, ModelTerm, Plan, TrainingSet, TrainState, make_update
from tests.reference import Enumeration, random_model


@pytest.mark.parametrize("debias", [True, False])
def test_small_batches_leave_the_true_model_where_it_is_only_if_debiased(key, debias):
    model, sgd = random_model(scale=2.0), optax.sgd(1.0)
    law, term = Enumeration(model), ModelTerm(exact.model_statistics(model), {})
    update = make_update(Estimator(None, lambda *_: (None, term)), sgd, 16, debias=debias)
    data = TrainingSet(jax.numpy.asarray(law.visible, "uint8"), law.probability.astype("float32"))

    def step(key):
        state = TrainState(model, sgd.init(model), None, key, 0)
        return update(state, data, Plan(10, 10))[0].model.weights - model.weights

    drift = np.abs(jax.jit(jax.vmap(step))(jax.random.split(key, 40_000)).mean(0)).max()
    assert drift < 0.0012 if debias else drift > 0.005


def test_resampled_runs_differ_and_give_the_couplings_a_spread(rows):
    quiet = {"check": False, "mixing": False, "progress": False, "resample": True}
    runs = [
        rbmjax.train(rows, method="cd", num_hidden=2, num_updates=30, seed=x, **quiet)
        for x in (0, 1)
    ]
    kept = [set(run.rows["index"].tolist()) for run in runs]
    assert kept[0] != kept[1] and 0.55 < len(kept[0]) / len(rows) < 0.72
    each = [rbmjax.couplings(run, progress=False).pairs for run in runs]
    found = rbmjax.couplings(runs, progress=False)
    assert_allclose(found.pairs, np.mean(each, 0))
    assert_allclose(found.pairs_spread, np.abs(each[0] - each[1]) / np.sqrt(2))

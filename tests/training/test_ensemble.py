import re

import jax
import numpy as np
import optax
import pytest
from numpy.testing import assert_allclose

import rbmjax
from rbmjax import training
from rbmjax.model import exact, init_model
from tests.jobs.test_train import SMALL

SIZES = {name: SMALL[name] for name in ("num_hidden", "num_chains", "batch_size", "progress")}


def test_each_member_is_the_run_of_its_seed_and_rate(rows, tmp_path):
    options = {"method": "pcd", "num_updates": 10}
    members = rbmjax.train_ensemble(
        rows, seeds=[0, 1], learning_rates=[0.02, 0.1], **options, **SIZES
    )
    assert [member[:2] for member in members] == [(0, 0.02), (0, 0.1), (1, 0.02), (1, 0.1)]
    for number, (seed, rate, model) in enumerate(members[1:3]):
        out = tmp_path / str(number)
        alone = rbmjax.train(rows, out, seed=seed, learning_rate=rate, **options, **SMALL)
        assert_allclose(model.weights, alone.model().weights, atol=1e-4)


def test_members_are_revised_and_learn(rows):
    for member in rbmjax.train_ensemble(rows, seeds=[0, 1], num_updates=400, **SIZES):
        assert exact.log_likelihood(member.model, rows).mean() > -11.5


def test_settings_of_a_single_run_are_refused(rows):
    with pytest.raises(rbmjax.InputError, match="no minutes"):
        rbmjax.train_ensemble(rows, minutes=1)


@pytest.mark.parametrize("method", ["jump", "tethered", "ptt", "pt", "pcd", "tap"])
def test_an_update_lowers_for_accelerators_in_full_precision_without_the_host(key, rows, method):
    estimator = getattr(training, method)(53)
    trainer = training.Trainer(estimator, training.whitened_sgd(rows, 4), rows, batch_size=32)
    arguments = trainer.init(key, init_model(key, rows, 4)), trainer.data, training.make_plan(9)
    traced = jax.jit(trainer.update).trace(*arguments)
    for platform in ("cuda", "tpu"):
        text = traced.lower(lowering_platforms=(platform,)).as_text()
        products = re.findall(r"stablehlo.dot_general.*", text)
        assert products and all("[HIGHEST, HIGHEST]" in product for product in products)
        assert "callback" not in text


def test_a_donating_loop_gives_the_same_bits_and_spares_the_first_state(key, rows):
    trainer = training.Trainer(training.pcd(53), optax.sgd(0.1), rows, averaging=0.5)
    first, plan = trainer.init(key, init_model(key, rows, 4)), training.make_plan(10)
    donated, kept = (list(trainer.chunks(first, plan, donate)) for donate in (True, False))
    assert donated[0].state.model.weights.is_deleted()
    assert not kept[0].state.model.weights.is_deleted()
    assert np.array_equal(donated[-1].model.weights, kept[-1].model.weights)

"""What a researcher brings to `train`, written as it would be outside the package."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from numpy.testing import assert_array_equal

import rbmjax
from rbmjax import InputError, TrainConfig
from rbmjax.model import exact, statistics
from rbmjax.sampling import gibbs, tethered
from rbmjax.training import Estimator, ModelTerm
from tests.jobs.test_train import QUIET, SIZES, SMALL

NO_CHAINS = {name: value for name, value in SMALL.items() if name != "num_chains"}


class Chains(NamedTuple):
    visible: jax.Array
    calls: jax.Array


def restarting():
    """PCD in which one chain starts again from the batch in every update."""

    def init(key, model, rows):
        return Chains(gibbs.init(rows[:53]).visible, jnp.int32(0))

    def step(key, model, state, batch, pace):
        visible = state.visible.at[state.calls % 53].set(batch[0])
        visible = gibbs.step(key, model, gibbs.State(visible))[0].visible
        term = ModelTerm(statistics(model, visible), {"calls": state.calls + 1})
        return Chains(visible, state.calls + 1), term

    return Estimator(init, step)


def likelihood(model, rows):
    return exact.log_likelihood(model, rows).mean()


def test_an_estimator_trains_is_logged_and_resumes_from_its_checkpoint(rows, tmp_path):
    options = NO_CHAINS | {"method": restarting(), "settling": 0.0}
    whole = rbmjax.train(rows, num_updates=100, **options)
    assert likelihood(whole.model(), rows) > likelihood(whole.model(0), rows) + 3
    assert_array_equal(whole.metrics["calls"], whole.metrics["age"])

    rbmjax.train(rows, tmp_path, num_updates=42, **options)
    with pytest.raises(InputError, match="estimator of your own: pass it"):
        rbmjax.train(rows, tmp_path, resume=True, num_updates=100)
    rbmjax.train(rows, tmp_path, resume=True, num_updates=100, **options)
    resumed = rbmjax.open_run(tmp_path)
    assert (resumed.method, resumed.metrics["calls"][-1]) == ("custom", 100)
    jax.tree.map(assert_array_equal, resumed.model(), whole.model())


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda state, term: (state, term.statistics), "returns its state and a ModelTerm"),
        (lambda state, term: (state._replace(calls=0.5), term), "changes its state"),
        (lambda state, term: (state, term._replace(metrics={"x": state[0]})), "metric x"),
        (lambda state, term: (state, ModelTerm(term.statistics[::-1], {})), "model term must"),
    ],
)
def test_a_faulty_estimator_is_named_before_a_folder_is_made(rows, tmp_path, spoil, message):
    sound = restarting()
    faulty = sound._replace(step=lambda *arguments: spoil(*sound.step(*arguments)))
    with pytest.raises(InputError, match=message):
        rbmjax.train(rows, tmp_path / "run", method=faulty, **NO_CHAINS)
    assert not (tmp_path / "run").exists()


def test_settings_of_other_methods_are_refused_with_an_estimator(rows):
    with pytest.raises(InputError, match=r"num_chains .* nothing to an estimator of your own"):
        rbmjax.train(rows, method=restarting(), **SMALL)


def test_a_kernel_makes_the_sweeps_and_must_be_passed_again(rows, tmp_path):
    def all_ones(key, model, state):
        return gibbs.State(jnp.ones_like(state.visible)), None

    run = rbmjax.train(rows, tmp_path, kernel=all_ones, num_updates=120, **SMALL)
    assert run.method == "pcd"
    # Such chains claim that the model has too many ones, so training takes most of them away.
    assert exact.model_statistics(run.model()).visible.mean() < 0.2 < 0.6 < rows.mean()
    with pytest.raises(InputError, match="started with a kernel of your own"):
        rbmjax.train(rows, tmp_path, resume=True, num_updates=140)
    with pytest.raises(InputError, match=r"kernel is for .* nothing to ptt"):
        rbmjax.train(rows, kernel=all_ones, method="ptt", **SMALL)


@pytest.mark.slow
def test_the_block_sweep_of_accelerators_learns_the_weights_of_clusters(key, rows):
    options = NO_CHAINS | {"method": "tethered", "num_updates": 800, "batch_size": 300}
    run = rbmjax.train(rows, kernel=tethered.step_by_block, **options)
    assert abs((exact.sample(key, run.model(), 5000).sum(1) > 12).mean() - 0.7) < 0.04
    entropy = -24 * (0.85 * np.log(0.85) + 0.15 * np.log(0.15)) + 0.61
    assert likelihood(run.model(), rows) > -entropy - 0.3


def test_a_config_gives_the_run_of_its_fields_and_keywords_beat_it(rows):
    config = TrainConfig(method="pcd", minutes=5, seed=3, **SIZES)
    run = rbmjax.train(rows, config=config, num_updates=10, **QUIET)
    by_keywords = rbmjax.train(rows, method="pcd", num_updates=10, seed=3, **SMALL)
    assert run.description["settings"] == by_keywords.description["settings"]
    jax.tree.map(assert_array_equal, run.model(), by_keywords.model())
    with pytest.raises(InputError, match="is a TrainConfig, not dict"):
        rbmjax.train(rows, config=SIZES)


def test_an_optimiser_is_used_and_must_be_passed_again(rows, tmp_path):
    options = {"method": "pcd", "num_updates": 5, **SMALL}
    run = rbmjax.train(rows, tmp_path, optimizer=optax.sgd(0.0), **options)
    assert_array_equal(run.model().weights, run.model(0).weights)
    with pytest.raises(InputError, match="optimiser of your own"):
        rbmjax.train(rows, tmp_path, resume=True, num_updates=9)
    run = rbmjax.train(
        rows, tmp_path, optimizer=optax.sgd(0.1), resume=True, num_updates=9, **QUIET
    )
    assert not np.array_equal(run.model().weights, run.model(0).weights)


@pytest.mark.parametrize(
    ("name", "optimizer"),
    [
        ("lbfgs", optax.lbfgs()),
        ("polyak_sgd", optax.polyak_sgd()),
        ("reduce_on_plateau", optax.chain(optax.adam(0.01), optax.contrib.reduce_on_plateau())),
        ("lookahead", optax.lookahead(optax.sgd(0.1), 5, 0.5)),
    ],
)
def test_optimisers_that_need_more_than_a_gradient_are_refused(rows, tmp_path, name, optimizer):
    with pytest.raises(InputError, match=f"the optimiser {name}"):
        rbmjax.train(rows, tmp_path / "run", optimizer=optimizer, method="pcd", **SMALL)
    assert not (tmp_path / "run").exists()

"""The table of methods, and what all of its entries must do."""

from dataclasses import fields

import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import rbmjax
from rbmjax import InputError, training
from rbmjax.model import RBM, exact
from rbmjax.training import Plan, TrainConfig
from rbmjax.training.methods import METHODS, resolve
from tests.jobs.test_train import QUIET


@pytest.mark.parametrize("name", METHODS)
def test_a_method_is_named_as_its_file_and_train_can_reach_all_its_settings(name):
    assert METHODS[name].build.__module__ == f"rbmjax.training.estimators.{name}"
    reachable = {field.name for field in fields(TrainConfig)} | {"directions", "kernel"}
    assert METHODS[name].defaults.keys() <= reachable


@pytest.fixture(scope="module")
def few(rows):
    """Fewer rows than chains, cells or a batch, with a repeat and two constant columns."""
    data = rows[[0, *range(0, 300, 15)]]
    data[:, :2] = 0, 1
    return data


def train_on(data, method, **settings):
    return rbmjax.train(data, method=method, num_hidden=4, num_chains=53, **settings, **QUIET)


@pytest.mark.parametrize("name", METHODS)
def test_a_method_learns_from_few_rows_with_constant_columns(few, name):
    run = train_on(few, name, num_updates=400)
    first, last = (exact.log_likelihood(run.model(age), few).mean() for age in (0, 400))
    assert last > first + 1


@pytest.mark.parametrize("name", METHODS)
def test_a_method_starts_from_a_low_rank_model(few, name):
    start = training.fit_low_rank(few, num_hidden=2)
    run = train_on(few, name, initial=start, num_updates=3)
    assert_array_equal(run.model(0).weights[:, : start.num_hidden], start.weights)
    fitted, widened, last = (
        exact.log_likelihood(model, few).mean() for model in (start, run.model(0), run.model())
    )
    assert abs(widened - fitted) < 0.01
    assert last > fitted - 3  # A fresh model is 5.6 nats short.


def test_a_setting_of_another_method_is_refused_and_its_owners_are_named():
    with pytest.raises(InputError, match="damping is for tap, and means nothing to pcd"):
        resolve("pcd", {"damping": 0.5})


@pytest.mark.parametrize("num_chains", [100, 400])
@pytest.mark.parametrize("name", ["cd", "tap"])
def test_chains_that_start_at_sorted_data_have_the_weights_of_its_clusters(key, name, num_chains):
    batch = np.repeat([[1] * 24, [0] * 24], [150, 150], axis=0).astype(np.uint8)
    stuck = RBM(jnp.full((24, 4), 4.0), jnp.full(24, -8.0), jnp.full(4, -48.0))
    options = {"chain_start": "data"} if name == "tap" else {}
    estimator = getattr(training, name)(num_chains, 1, **options)
    _, term = estimator.step(key, stuck, estimator.init(key, stuck, batch), batch, 1.0)
    # The first 100 rows would give 1, and the first 400 of the repeated rows 0.625.
    assert abs(term.statistics.visible.mean() - 0.5) < (0.2 if num_chains == 100 else 0.05)


def test_the_rate_is_full_then_falls_to_zero_and_stays_there():
    paces = [Plan(100, 50).pace(age) for age in (0, 50, 75, 100, 101, 1000)]
    np.testing.assert_allclose(paces, [1, 1, 1 / 16, 0, 0, 0])
    assert (Plan(100, 100).pace(99), Plan(100, 100).pace(103)) == (1, 0)

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose

from rbmjax import use_precision
from tests.reference import random_model


@pytest.mark.parametrize("colours", [None, 3, 5, 21])
def test_rows_that_are_looked_up_give_the_product(colours):
    model = random_model(53, 17, num_colours=colours)  # The sites fill no whole number of groups.
    states = np.random.default_rng(0).integers(colours or 2, size=(256, 53), dtype=np.uint8)
    embedded = np.eye(colours)[states].reshape(256, -1) if colours else states
    traced = jax.jit(model.units.project_columns).trace(states.T, model.weights)
    assert "gather" in str(traced.jaxpr)
    found = traced.lower().compile()(states.T, model.weights)
    assert_allclose(found.T, embedded @ np.asarray(model.matrix, float), atol=2e-5)


def test_few_chains_and_a_chosen_precision_get_the_product():
    model, states = random_model(53, 17), np.zeros((53, 256), np.uint8)

    def looks_up(columns):
        return "gather" in str(jax.make_jaxpr(model.units.project_columns)(columns, model.weights))

    assert looks_up(states) and not looks_up(states[:, :16])
    with use_precision("bfloat16x3"):
        assert not looks_up(states)

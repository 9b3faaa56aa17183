"""Trajectory tempering where its reservoir alone would go wrong."""

import jax
import jax.numpy as jnp

from rbmjax.model import exact
from tests.training.estimators.test_anchor import CLUSTERS, ESTIMATORS, IS_UPPER, ROWS, magnet


def test_a_mode_that_the_reservoir_lacks_gets_its_weight_once_it_has_risen(key):
    estimator = ESTIMATORS["ptt"]
    state = estimator.init(key, magnet(-0.1), ROWS[~IS_UPPER], clusters=CLUSTERS)

    def update(state, field_and_key):
        field, key = field_and_key
        state = estimator.step(key, magnet(field), state, ROWS, jnp.float32(1))[0]
        return state, (state.chains.mean(1) > 0.5).mean()

    fields = jnp.interp(jnp.arange(300), jnp.array([50, 200]), jnp.array([-0.1, 0.03]))
    shares = jax.lax.scan(update, state, (fields, jax.random.split(key, 300)))[1]
    for field, share in (-0.1, shares[:50]), (0.03, shares[250:]):
        expected = (exact.sample(key, magnet(field), 4000).mean(1) > 0.5).mean()
        assert abs(share.mean() - expected) < 0.04

import jax
import jax.numpy as jnp

from tests.training.estimators.test_anchor import CLUSTERS, ESTIMATORS, IS_UPPER, ROWS, magnet


def test_chains_enter_a_mode_that_the_reservoir_lacks_only_once_it_has_risen(key):
    estimator = ESTIMATORS["ptt"]
    state = estimator.init(key, magnet(-0.1), ROWS[~IS_UPPER], clusters=CLUSTERS)

    @jax.jit
    def upper_share(model):
        def update(state, key):
            return estimator.step(key, model, state, ROWS, jnp.float32(1))[0], None

        return (
            jax.lax.scan(update, state, jax.random.split(key, 200))[0].chains.mean(1) > 0.5
        ).mean()

    assert upper_share(magnet(-0.1)) < 0.02
    assert upper_share(magnet(0.03)) > 0.08  # Without visitors it is 0.

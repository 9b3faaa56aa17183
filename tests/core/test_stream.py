import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import stats

from rbmjax.core.stream import philox, uniform, with_uniforms
from tests.reference import THRESHOLD

compiled_uniform = jax.jit(uniform, static_argnums=(1, 2))


def test_philox_agrees_with_that_of_jax():
    key = jax.random.key(7, impl="philox4x32")
    count = jnp.arange(50, dtype=jnp.uint32)
    a, b, c, d = philox(tuple(jax.random.key_data(key)), (0 * count, count, 0 * count, 0 * count))
    np.testing.assert_array_equal(a ^ b ^ c ^ d, jax.random.bits(key, (50,), jnp.uint32))


def test_numbers_are_uniform_and_the_four_words_independent(key):
    values = np.asarray(compiled_uniform(key, (400, 250), 0))
    assert values.min() > 0 and values.max() < 1
    assert stats.kstest(values.ravel(), "uniform").pvalue > THRESHOLD
    words = (3 * values).astype(int).reshape(4, -1)
    assert stats.chisquare(np.bincount(np.ravel_multi_index(words, (3,) * 4))).pvalue > THRESHOLD


@pytest.mark.parametrize("shape", [(), (5,), (7, 3), (2, 3, 5)])
def test_any_shape_gets_distinct_numbers(key, shape):
    values = compiled_uniform(key, shape)
    assert values.shape == shape
    assert len(np.unique(values)) == values.size


@pytest.mark.parametrize(("shape", "axis"), [((), 0), ((1, 3), 0), ((5, 2), 0), ((3, 7), -1)])
def test_a_rule_sees_each_value_in_its_place_with_a_number_of_its_own(key, shape, axis):
    values = np.arange(np.prod(shape), dtype=np.float32).reshape(shape)
    total = np.asarray(jax.jit(with_uniforms, static_argnums=(1, 3))(key, jnp.add, values, axis))
    np.testing.assert_array_equal(np.floor(total), values)
    assert len(np.unique((total - values).round(5))) == values.size


@pytest.mark.parametrize("make", [jax.random.PRNGKey, lambda n: jax.random.key(n, impl="rbg")])
def test_any_kind_of_key_is_accepted(make):
    assert not np.array_equal(*(compiled_uniform(make(n), (8,)) for n in (0, 1)))

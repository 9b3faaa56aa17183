"""The fast random stream: Philox4x32-10 (Salmon et al., 2011), using all four words of a block.

Random numbers dominate a sweep on a CPU. JAX's own ``philox4x32`` keys spend a whole block on
each number, and its faster ``philox2x32`` keys have only 32 bits, so that long runs replay noise.
"""

import math
from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

Words = tuple[Array, ...]

_MULTIPLIERS = np.uint32(0xD2511F53), np.uint32(0xCD9E8D57)
_KEY_STEPS = np.uint32(0x9E3779B9), np.uint32(0xBB67AE85)


def philox(key: Words, counter: Words) -> Words:
    """The block function: two key words and four counter words give four random words."""
    (k0, k1), (x0, x1, x2, x3), (m0, m1) = key, jnp.broadcast_arrays(*counter), _MULTIPLIERS
    xor = lax.bitwise_xor  # Operators take several times as long to trace as these functions.
    for _ in range(10):
        first, third = xor(xor(_high(m1, x2), x1), k0), xor(xor(_high(m0, x0), x3), k1)
        x0, x1, x2, x3 = first, lax.mul(m1, x2), third, lax.mul(m0, x0)
        k0, k1 = lax.add(k0, _KEY_STEPS[0]), lax.add(k1, _KEY_STEPS[1])
    return x0, x1, x2, x3


def uniform(key: Array, shape: tuple[int, ...], axis: int = -1) -> Array:
    """Float32 uniforms, strictly between 0 and 1, from a JAX key of any kind.

    They have 23 bits, so probabilities below about 1e-7 are not resolved.

    >>> uniform(jax.random.key(0), (2, 3)).shape
    (2, 3)
    """
    if not shape:
        return uniform(key, (1,))[0]
    axis %= len(shape)
    before, size, after = shape[:axis], -(-shape[axis] // 4), shape[axis + 1 :]
    quarters = compute_together(_quarters(key, (*before, 1, size, *after)))
    # A concatenation would keep the loop into which it is fused from vectorising.
    which = lax.broadcasted_iota(jnp.int32, (*before, 4, size, *after), axis)
    low, high = (jnp.where(which % 2 == 0, quarters[n], quarters[n + 1]) for n in (0, 2))
    joined = jnp.where(which < 2, low, high)
    return lax.slice_in_dim(joined.reshape(*before, 4 * size, *after), 0, shape[axis], axis=axis)


def normal(key: Array, like: Array, axis: int = -1) -> Array:
    """Standard normal numbers with the shape and type of `like`. None is beyond ±5.3."""
    signed = with_uniforms(key, lambda uniforms, _: 2 * uniforms - 1, like, axis)
    return (math.sqrt(2) * lax.erf_inv(signed)).astype(like.dtype)


def with_uniforms(
    key: Array, rule: Callable[[Array, Array], Array], values: Array, axis: int = -1
) -> Array:
    """The elementwise ``rule(uniforms, values)``, in one loop that never stores the uniforms.

    The four words of a block serve the four quarters of `axis`. A number depends only on the key
    and its place, so any other axis can be split among devices without a message between them.
    """
    if values.ndim == 0:
        return with_uniforms(key, rule, values[None])[0]
    length = values.shape[axis]
    size = -(-length // 4)
    starts = [min(n * size, length - size) for n in range(4)]  # The last may overlap.
    quarters = [lax.slice_in_dim(values, start, start + size, axis=axis) for start in starts]
    results = compute_together(tuple(map(rule, _quarters(key, quarters[0].shape), quarters)))
    kept = [
        lax.slice_in_dim(result, min(n * size - starts[n], size), None, axis=axis)
        for n, result in enumerate(results)
    ]
    return jnp.concatenate(kept, axis)


def key_words(key: Array) -> Array:
    """Four words that hold all of a key of any kind. Philox needs no hashing of them."""
    return jnp.resize(jax.random.key_data(key), (4,))


def pick(uniforms: Array, log_weights: Array) -> Array:
    """For each uniform, an index along the last axis of `log_weights`, drawn by these weights."""
    weights = jnp.exp(log_weights - log_weights.max(-1, keepdims=True))
    # On a CPU, a product with a triangle of ones is far faster than `cumsum` along a short axis.
    triangle = np.triu(np.ones((weights.shape[-1],) * 2, weights.dtype))
    cumulative = jnp.matmul(weights, triangle, precision="highest")
    return (cumulative < uniforms[..., None] * cumulative[..., -1:]).sum(-1)


def _high(factor: np.uint32, word: Array) -> Array:
    """The upper half of the product. In jax 0.10, `lax.mulhi` cannot be split among devices."""
    with jax.enable_x64(True):
        product = lax.mul(lax.convert_element_type(word, np.uint64), np.uint64(factor))
        return lax.convert_element_type(lax.shift_right_logical(product, np.uint64(32)), np.uint32)


@partial(jax.jit, static_argnames="shape")
def _quarters(key: Array, shape: tuple[int, ...]) -> Words:
    *outer, column = (lax.broadcasted_iota(jnp.uint32, shape, n) for n in range(len(shape)))
    row = sum(
        (x * np.uint32(math.prod(shape[n + 1 : -1])) for n, x in enumerate(outer)), 0 * column
    )
    k0, k1, *rest = key_words(key)
    x0, x2 = (jnp.broadcast_to(word, shape) for word in rest)
    return tuple(map(_to_unit_interval, philox((k0, k1), (x0, column, x2, row))))


def _to_unit_interval(word: Array) -> Array:
    return ((word >> 9).astype(jnp.int32).astype(jnp.float32) + 0.5) * 2.0**-23


@jax.custom_jvp
def compute_together(parts: Words) -> Words:
    """The identity, written as one reduction with several outputs.

    XLA's CPU loops have a single output unless they reduce. Without this it would repeat all
    shared work for each part, such as the ten rounds for each of the four words.
    """
    padded = tuple(jnp.stack([part, jnp.zeros_like(part)]) for part in parts)
    zeros = tuple(np.zeros((), part.dtype) for part in parts)
    return lax.reduce(padded, zeros, lambda a, b: tuple(map(lax.add, a, b)), (0,))


@compute_together.defjvp
def _pass_tangents(primals: tuple[Words], tangents: tuple[Words]) -> tuple[Words, Words]:
    """JAX cannot differentiate a reduction that mixes integers with floats."""
    return compute_together(*primals), tangents[0]


def host_generator(key: Array) -> np.random.Generator:
    """A NumPy generator seeded by `key`, for draws that need 64 bits."""
    return np.random.default_rng(np.asarray(_seed_words(key)))


@jax.jit
def _seed_words(key: Array) -> Array:
    return jax.random.bits(key, (4,), "uint32")

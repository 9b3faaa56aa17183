"""The matrix product that all of rbmjax uses, and the choice of how it multiplies states."""

from contextlib import AbstractContextManager
from functools import reduce
from typing import Any, Literal

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike

from rbmjax.core.errors import require_choice

Precision = Literal["float32", "bfloat16x3", "bfloat16x2"]

_PARTS = {"float32": 0, "bfloat16x3": 3, "bfloat16x2": 2}
_precision = jax.make_user_context("float32")


def use_precision(precision: Precision) -> AbstractContextManager[Any]:
    """A context in which sweeps multiply discrete states by float32 weights in this way.

    Such states are exact in bfloat16, so only the weights are split, for a GPU's tensor cores or a
    TPU. Three parts hold all their 24 bits, and two hold 16. Sums are in float32 either way. The
    default is `float32`.
    """
    require_choice(_PARTS, precision=precision)
    return _precision(precision)


def is_split() -> bool:
    """Whether the caller has asked for products in bfloat16."""
    return bool(_PARTS[_precision.value])


def matmul(left: Array, right: Array) -> Array:
    """A product at full precision. The default on GPUs and TPUs shifts free energies by 0.1 nat.

    An operand of the type uint8 is taken for states.
    """
    types = {jnp.dtype(x.dtype).name for x in (left, right)}
    if types != {"uint8", "float32"} or not (count := _PARTS[_precision.value]):
        return jnp.matmul(left, right, precision="highest")
    products = [
        jnp.matmul(x, y, preferred_element_type=jnp.float32)
        for x in _split(left, count)
        for y in _split(right, count)
    ]
    return reduce(jnp.add, reversed(products))


def operand(values: ArrayLike, weights: Array) -> Array:
    """`values` in the type of the `weights`, unless they are states, which `matmul` must know."""
    values = jnp.asarray(values)
    return values if values.dtype == jnp.uint8 else values.astype(weights.dtype)


def _split(values: Array, count: int) -> list[Array]:
    """bfloat16 arrays that sum to `values`, the largest first. One is enough for states."""
    parts, rest = [], jnp.asarray(values, jnp.float32)
    for _ in range(1 if values.dtype == jnp.uint8 else count):
        # XLA may drop a conversion there and back.
        rounded = lax.reduce_precision(rest, exponent_bits=8, mantissa_bits=7)
        parts.append(rounded.astype(jnp.bfloat16))
        rest -= rounded
    return parts

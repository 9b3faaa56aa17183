"""The matrix product that all of rbmjax uses."""

import jax.numpy as jnp
from jax import Array


def matmul(left: Array, right: Array) -> Array:
    """A product at full precision. The default on GPUs and TPUs shifts free energies by 0.1 nat."""
    return jnp.matmul(left, right, precision="highest")

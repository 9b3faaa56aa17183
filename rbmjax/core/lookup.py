"""The product of discrete states with weights, as a sum of rows that are looked up.

A few sites together have a few dozen states. A table holds the input that each of those gives, so
one addition does the work of a whole group of sites. On a CPU that takes about half the time of a
matrix product. The compiler builds the table once for all sweeps of a loop.
"""

import math
from functools import reduce

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from rbmjax.core.product import is_split

_MOST_ROWS = 32  # In the table of one group. Larger tables fall out of the cache.
_AT_A_TIME = 9  # Groups. With many more, the loop that adds them runs out of registers.
_FEWEST_CHAINS, _FEWEST_SITES, _FEWEST_INPUTS = 256, 48, 16
_MOST_WEIGHTS = 2**20


def pays(num_chains: int, shape: tuple[int, ...]) -> bool:
    """Whether a table for weights of this `shape` stays small, and is used often enough."""
    is_wide = shape[0] >= _FEWEST_SITES and shape[-1] >= _FEWEST_INPUTS
    is_small = math.prod(shape) <= _MOST_WEIGHTS
    return is_wide and is_small and num_chains >= _FEWEST_CHAINS and not is_split()


@jax.jit
def add_rows(columns: Array, weights: Array) -> Array:
    """Σ weights[site, colour], from (sites, chains) colours to (chains, inputs).

    >>> weights = jnp.arange(6.0).reshape(2, 3, 1)  # 2 sites, 3 colours, 1 input
    >>> print(add_rows(jnp.array([[0, 2], [1, 2]], "uint8"), weights).ravel())
    [4. 7.]
    """
    num_sites, num_colours, num_inputs = weights.shape
    size = max(n for n in range(1, 6) if n == 1 or num_colours**n <= _MOST_ROWS)
    num_turns = math.ceil(num_sites / size / _AT_A_TIME)
    count = math.ceil(num_sites / size / num_turns)

    def members(array: Array) -> list[Array]:
        """The first site of every group, the second, and so on. The filling has no weights."""
        filling = [(0, size * num_turns * count - num_sites)] + [(0, 0)] * (array.ndim - 1)
        parts = jnp.split(jnp.pad(array, filling), size)
        return [part.reshape(num_turns, count, *array.shape[1:]) for part in parts]

    codes = reduce(lambda code, x: code * np.uint8(num_colours) + x, members(columns))
    tables = reduce(
        lambda table, x: lax.collapse(table[:, :, :, None] + x[:, :, None], 2, 4), members(weights)
    )

    def add(total: Array, turn: tuple[Array, Array]) -> tuple[Array, None]:
        table = lax.collapse(turn[0], 0, 2)
        for group, code in enumerate(lax.split(turn[1].astype(jnp.int32), [1] * count)):
            numbers = lax.add(code, np.int32(group * tables.shape[2]))
            total = lax.add(total, _rows(table, numbers))
        return total, None

    zeros = jnp.zeros((columns.shape[1], num_inputs), weights.dtype)
    return lax.scan(add, zeros, (tables, codes))[0]


def _rows(table: Array, numbers: Array) -> Array:
    layout = lax.GatherDimensionNumbers((1,), (0,), (0,))
    return lax.gather(table, numbers.reshape(-1, 1), layout, (1, table.shape[1]), mode="clip")

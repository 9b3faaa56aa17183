"""What the tether asks of a kernel, and how it runs one over many chains."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jaxtyping import Float

from rbmjax.core.errors import TetherError as TetherError


class Tether(NamedTuple):
    """The penalty Σ stiffness (center − m)² / 2 on the order parameters m = directions · v."""

    directions: Float[Array | np.ndarray, "dims visible *q"]
    center: Float[Array | np.ndarray, "*batch dims"]
    stiffness: Float[Array | np.ndarray, "dims"]


Kernel = Callable[[Array, Any, Any, Tether], tuple[Any, Any]]
"""``kernel(key, params, state, tether) -> (state, info)``, on a batch of chains.

The state is any pytree whose leaves begin with the batch axis. ``info.order`` is m, and
``info.force`` is m̂ − m or anything with the same mean. Both have the shape (chains, dims).
"""

Record = Callable[[Any, Any, Any, Tether], Any]
"""``record(params, state, info, tether)``: a pytree of arrays that begin with the batch axis."""


KernelT = TypeVar("KernelT", bound=Callable[..., Any])


def chains_last(kernel: KernelT) -> KernelT:
    """Mark a kernel that transposes its state on the way in and out.

    Loops then carry the state transposed, and the compiler cancels the transposes between sweeps.
    """
    kernel.chains_last = True  # type: ignore[attr-defined]
    return kernel


def turn(kernel: Callable[..., Any], state: Any) -> Any:
    """From a kernel's state to the layout in which loops carry it, or back."""
    return jax.tree.map(jnp.transpose, state) if hasattr(kernel, "chains_last") else state


@partial(jax.jit, static_argnames=("kernel", "record"))
def time_average(
    key: Array,
    kernel: Kernel,
    params: Any,
    state: Any,
    tether: Tether,
    num_sweeps: int | Array,
    record: Record,
) -> tuple[Any, Any]:
    """Sweep, and return the last state with each chain's mean of `record` over the sweeps.

    `num_sweeps` is traced, so changing it compiles nothing.
    """

    def sweep(number: Array, state: Any) -> tuple[Any, Any]:
        state, info = kernel(jax.random.fold_in(key, number), params, state, tether)
        return state, record(params, state, info, tether)

    def accumulate(number: Array, carry: tuple[Any, Any]) -> tuple[Any, Any]:
        state, values = sweep(number, turn(kernel, carry[0]))
        return turn(kernel, state), jax.tree.map(jnp.add, carry[1], values)

    shapes = jax.eval_shape(sweep, 0, state)[1]
    zeros = jax.tree.map(lambda x: jnp.zeros(x.shape, jnp.result_type(x, jnp.float32)), shapes)
    state, totals = lax.fori_loop(0, num_sweeps, accumulate, (turn(kernel, state), zeros))
    return turn(kernel, state), jax.tree.map(lambda total: total / num_sweeps, totals)


def record_nothing(params: Any, state: Any, info: Any, tether: Tether) -> None:
    """The record of sweeps that only relax the chains."""

"""Block Gibbs sampling: all of h given v, then all of v given h."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike
from jaxtyping import UInt8

from rbmjax.model import RBM, sample_hidden, sample_visible
from rbmjax.model.units import STATE_DTYPE


class State(NamedTuple):
    visible: UInt8[Array, "*batch visible"]


class Info(NamedTuple):
    hidden: UInt8[Array, "*batch hidden"]


def init(visible: ArrayLike) -> State:
    """Chains that start at `visible`: one state, or any batch of them."""
    return State(jnp.asarray(visible).astype(STATE_DTYPE))


@jax.jit
def step(key: Array, model: RBM, state: State) -> tuple[State, Info]:
    """One sweep. It leaves p(v) invariant, but may never cross between the modes of p.

    >>> model = RBM(jnp.zeros((3, 2)), jnp.array([30.0, -30.0, 30.0]), jnp.zeros(2))
    >>> state, info = step(jax.random.key(0), model, init(jnp.zeros(3)))
    >>> print(state.visible)
    [1 0 1]
    """
    hidden_key, visible_key = jax.random.split(key)
    hidden = sample_hidden(hidden_key, model, state.visible)
    return State(sample_visible(visible_key, model, hidden)), Info(hidden)

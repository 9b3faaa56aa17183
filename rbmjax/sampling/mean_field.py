"""Mean-field dynamics: the means of each layer move towards those in the other's field.

It is deterministic, and ends at a fixed point. It does not sample the model.
"""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike
from jaxtyping import Bool, Float

from rbmjax.model import RBM, hidden_mean
from rbmjax.model.expansion import MEAN_FIELD, Means, fields
from rbmjax.model.units import keep_clamped

DAMPING = 0.5
"""The share of its old value that a mean keeps."""

State = Means


class Info(NamedTuple):
    change: Float[Array, "*batch"]  # The largest step of a hidden mean: zero at a fixed point.


def init(model: RBM, visible: ArrayLike) -> State:
    """Means that start at the states `visible`."""
    visible = jnp.asarray(visible)
    return State(model.units.embed(visible, model.weights.dtype), hidden_mean(model, visible))


@partial(jax.jit, static_argnames="order")
def step(
    key: Array,
    model: RBM,
    state: State,
    clamped: Bool[Array, "*batch visible"] | None = None,
    damping: float = DAMPING,
    order: int = MEAN_FIELD,
) -> tuple[State, Info]:
    """The hidden means, and then the visible ones but for those `clamped`. The key is not used."""
    hidden = model.hidden_units.mean(fields(model, state, order).hidden)
    hidden += damping * (state.hidden - hidden)
    visible = model.units.mean(fields(model, State(state.visible, hidden), order).visible)
    visible += damping * (state.visible - visible)
    mask = None if clamped is None else model.units.per_colour(clamped)
    change = jnp.abs(hidden - state.hidden).max(-1)
    return State(keep_clamped(mask, state.visible, visible), hidden), Info(change)

"""Block Gibbs sampling: all of h given v, then all of v given h."""

from typing import NamedTuple

import chex
import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike
from jaxtyping import Bool, Shaped

from rbmjax.model import RBM
from rbmjax.model.units import BINARY, Units, keep_clamped
from rbmjax.sampling import summed
from rbmjax.sampling.sweeps import columns
from rbmjax.tether.kernel import chains_last


class State(NamedTuple):
    visible: Shaped[Array, "*batch visible"]


class Info(NamedTuple):
    hidden: Shaped[Array, "*batch hidden"]


def init(visible: ArrayLike, units: Units = BINARY) -> State:
    """Chains that start at `visible`: one state, or any batch of them.

    Gaussian sites need their `units` to be given.
    """
    return State(units.as_state(visible))


@chains_last
@jax.jit
def step(
    key: Array, model: RBM, state: State, clamped: Bool[Array, "*batch visible"] | None = None
) -> tuple[State, Info]:
    """One sweep. It leaves p(v) invariant, but may never cross between the modes of p.

    Sites in the mask `clamped` keep their values, and the others are sampled given those. Without a
    mask, the binary hidden units of Gaussian sites are also swept with v summed out.

    >>> model = RBM(jnp.zeros((3, 2)), jnp.array([30.0, -30.0, 30.0]), jnp.zeros(2))
    >>> state, info = step(jax.random.key(0), model, init(jnp.zeros(3)))
    >>> print(state.visible)
    [1 0 1]
    """
    chex.assert_axis_dimension(state.visible, -1, model.num_visible)
    hidden_key, visible_key = jax.random.split(key)
    batch, old = state.visible.shape[:-1], columns.from_rows(state.visible)
    hidden = model.hidden_units.draw_columns(hidden_key, [columns.hidden_field(model, old)])
    if clamped is None and summed.applies_to(model):
        biases = model.visible_bias[:, None], model.hidden_bias[:, None]
        hidden = summed.stir(jax.random.fold_in(key, 2**31), model, hidden, *biases)
    new = model.units.draw_columns(visible_key, columns.visible_field(model, hidden))
    if clamped is not None:
        clamped = columns.from_rows(jnp.broadcast_to(clamped, state.visible.shape))
    visible = keep_clamped(clamped, old, new)
    return State(columns.to_rows(visible, batch)), Info(columns.to_rows(hidden, batch))

"""Parallel tempering over a ladder of RBMs: Gibbs sweeps on every level, and swaps between them.

A ladder is an `RBM` whose arrays have a leading axis of levels. It rises in temperature
(`temperature_ladder`) or through the models of a training run (`stack`). Even and odd pairs take
turns to swap, so that a state keeps its heading, and crosses L levels in about L sweeps, not L².
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike
from jaxtyping import Bool, Float, Int8, Shaped

from rbmjax.model import RBM, free_energy_change
from rbmjax.model.units import BINARY, Units
from rbmjax.sampling import gibbs

_UNMARKED, _RISING, _FALLING = 0, 1, 2


class State(NamedTuple):
    """Swaps stay within a chain, so the chains are independent copies of the whole ladder."""

    visible: Shaped[Array, "levels *batch visible"]
    heading: Int8[Array, "levels *batch"]  # Where each state is on its round trip.
    parity: Array  # Which pairs swap next.


class Info(NamedTuple):
    """For each pair of neighbours. `rise` is F_upper − F_lower, of the state on either level."""

    acceptance: Float[Array, "pairs *batch"]
    rise_of_lower: Float[Array, "pairs *batch"]
    rise_of_upper: Float[Array, "pairs *batch"]
    round_trip: Bool[Array, "*batch"]  # A state is back at the bottom from the top.


def init(visible: ArrayLike, units: Units = BINARY) -> State:
    """Chains that start at `visible`, of shape (levels, *batch, visible)."""
    visible = units.as_state(visible)
    return State(visible, jnp.full(visible.shape[:-1], _UNMARKED, jnp.int8), jnp.int32(0))


@jax.jit
def step(key: Array, ladder: RBM, state: State) -> tuple[State, Info]:
    """One sweep of every level, and one round of swaps.

    >>> model = RBM(jnp.ones((4, 2)), jnp.zeros(4), jnp.zeros(2))
    >>> ladder = temperature_ladder(model, jnp.linspace(0, 1, 5))
    >>> state, info = step(jax.random.key(0), ladder, init(jnp.zeros((5, 100, 4))))
    >>> state.visible[-1].shape, info.acceptance.shape  # The top level samples the model.
    ((100, 4), (4, 100))
    """
    sweep_key, swap_key = jax.random.split(key)
    count = len(state.visible)
    keys = jax.random.split(sweep_key, count)
    visible = jax.vmap(gibbs.step)(keys, ladder, gibbs.State(state.visible))[0].visible

    lower, upper = level(ladder, slice(-1)), level(ladder, slice(1, None))
    rises = [jax.vmap(free_energy_change)(lower, upper, x) for x in (visible[:-1], visible[1:])]
    acceptance = jnp.exp(jnp.minimum(rises[1] - rises[0], 0))
    on_turn = (jnp.arange(count - 1) % 2 == state.parity).reshape(-1, *[1] * (visible.ndim - 2))
    swapped = on_turn & (jax.random.uniform(swap_key, acceptance.shape) < acceptance)

    def swap(values: Array, mask: Array) -> Array:
        values_below = jnp.where(mask, values[1:], values[:-1])
        values = values.at[1:].set(jnp.where(mask, values[:-1], values[1:]))
        return values.at[:-1].set(jnp.where(mask, values_below, values[:-1]))

    heading = swap(state.heading, swapped)
    round_trip = heading[0] == _FALLING
    heading = heading.at[0].set(_RISING)
    heading = heading.at[-1].set(jnp.where(heading[-1] == _RISING, _FALLING, heading[-1]))
    state = State(swap(visible, swapped[..., None]), heading, 1 - state.parity)
    return state, Info(acceptance, rises[0], rises[1], round_trip)


def stack(models: Sequence[RBM]) -> RBM:
    """The ladder whose levels are `models`, from the bottom up."""
    return jax.tree.map(lambda *leaves: jnp.stack(leaves), *models)


def level(ladder: RBM, index: int | slice | Array) -> RBM:
    return jax.tree.map(lambda leaf: leaf[index], ladder)


def interpolate(ladder: RBM, positions: Array) -> RBM:
    """New levels on the straight lines between old ones. Position 1.5 is between levels 1 and 2."""
    below = jnp.clip(positions.astype(int), 0, len(ladder.weights) - 2)

    def mix(leaf: Array) -> Array:
        share = (positions - below).reshape(-1, *[1] * (leaf.ndim - 1)).astype(leaf.dtype)
        return (1 - share) * leaf[below] + share * leaf[below + 1]

    return jax.tree.map(mix, ladder)


def uncoupled(model: RBM, mean: Array | None = None) -> RBM:
    """A model without weights, for the bottom of a ladder. Its sites have `mean`, or no field.

    Hidden units keep the field that this mean gives them, which spares them a jolt on the way up.
    """
    zeros = jax.tree.map(jnp.zeros_like, model)
    nothing = replace(zeros, units=model.units, hidden_units=model.hidden_units)
    if mean is None:
        return nothing
    mean = (0.998 * mean + 0.002 * model.units.blank_mean).astype(model.weights.dtype)
    hidden_bias = model.hidden_bias + model.wiring.to_hidden(mean.ravel(), model.weights)
    return replace(nothing, visible_bias=model.units.field_for(mean), hidden_bias=hidden_bias)


def temperature_ladder(model: RBM, betas: Array, mean: Array | None = None) -> RBM:
    """The energies βE + (1 − β)E₀, where E₀ is that of ``uncoupled(model, mean)``."""
    return interpolate(stack([uncoupled(model, mean), model]), betas)


def even_out(positions: Array, acceptance: Array, num_levels: int) -> Array:
    """Positions of `num_levels` levels that would all refuse swaps equally often."""
    refusals = jnp.concatenate([jnp.zeros(1), jnp.cumsum(1.01 - acceptance)])
    return jnp.interp(jnp.linspace(0, refusals[-1], num_levels), refusals, positions)

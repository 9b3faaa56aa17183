"""The tethered sweep, which samples ω(v, h) ∝ exp(−E(v, h) − α|m̂ − m(v)|²/2).

h given v is a block draw. Given h the tether couples the visible sites, and there are two exact
ways to sweep them: `site_sweep` for a CPU, and `block_sweep` for an accelerator. Gaussian sites
need neither, and always get `linear_sweep`.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import chex
import jax
import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Float, Shaped

from rbmjax.core.product import matmul
from rbmjax.model import RBM, GaussianSites
from rbmjax.model.units import DiscreteUnits
from rbmjax.sampling.gibbs import State, init
from rbmjax.sampling.sweeps import block_sweep, columns, fused_sweep, held, linear_sweep, site_sweep
from rbmjax.tether.kernel import Tether, chains_last

__all__ = ["Info", "State", "Tether", "init", "step", "step_by_block", "step_by_site", "step_fused"]

Sweep = Callable[[Array, DiscreteUnits, held.Layer, Array | None, Array, Array], held.Swept]


class Info(NamedTuple):
    """`order` is m(v). `force` has exactly the mean of m̂ − m in the window, and less variance."""

    hidden: Shaped[Array, "*batch hidden"]
    order: Float[Array, "*batch dims"]
    force: Float[Array, "*batch dims"]


@chains_last
@jax.jit
def step(key: Array, model: RBM, state: State, tether: Tether) -> tuple[State, Info]:
    """One sweep, by site on a CPU and by block elsewhere.

    The tether's centres broadcast against the batch axes of the chains.

    >>> model = RBM(jnp.zeros((100, 2)), jnp.zeros(100), jnp.zeros(2))
    >>> centers = jnp.array([[0.2], [0.7]])  # two windows on the share of sites that are on
    >>> tether = Tether(jnp.full((1, 100), 0.01), centers, jnp.array([1e6]))
    >>> state, info = step(jax.random.key(0), model, init(jnp.zeros((2, 100))), tether)
    >>> print(state.visible.sum(-1))
    [20 70]
    """
    return _step(key, model, state, tether, _sweep_for_device)


@chains_last
@jax.jit
def step_by_site(key: Array, model: RBM, state: State, tether: Tether) -> tuple[State, Info]:
    """`step` with a heat bath of one site after another, on any device."""
    return _step(key, model, state, tether, site_sweep.sweep)


@chains_last
@partial(jax.jit, static_argnames="num_blocks")
def step_by_block(
    key: Array, model: RBM, state: State, tether: Tether, num_blocks: int = block_sweep.NUM_BLOCKS
) -> tuple[State, Info]:
    """`step` with Metropolis moves of up to `num_blocks` tilted blocks, on any device."""
    return _step(key, model, state, tether, partial(block_sweep.sweep, num_blocks=num_blocks))


@chains_last
@jax.jit
def step_fused(key: Array, model: RBM, state: State, tether: Tether) -> tuple[State, Info]:
    """`step_by_site` with its loop over the sites as one Pallas kernel, for a single NVIDIA GPU."""
    return _step(key, model, state, tether, fused_sweep.sweep)


def _sweep_for_device(
    key: Array, units: DiscreteUnits, *arrays: held.Layer | Array | None
) -> held.Swept:
    by_site, by_block = (partial(module.sweep, key, units) for module in (site_sweep, block_sweep))
    return lax.platform_dependent(*arrays, cpu=by_site, default=by_block)


def _step(key: Array, model: RBM, state: State, tether: Tether, sweep: Sweep) -> tuple[State, Info]:
    chex.assert_shape(tether.directions, (None, *model.visible_bias.shape))
    chex.assert_axis_dimension(state.visible, -1, model.num_visible)
    units, dtype = model.units, model.weights.dtype
    batch, num_dims = state.visible.shape[:-1], len(tether.directions)
    directions = jnp.asarray(tether.directions, dtype)
    stiffness = jnp.broadcast_to(tether.stiffness, (num_dims,)).astype(dtype)
    center = columns.from_rows(jnp.broadcast_to(tether.center, (*batch, num_dims)).astype(dtype))
    old = columns.from_rows(state.visible)
    if isinstance(units, GaussianSites):
        hidden, (new, gap, force) = linear_sweep.sweep(
            key, model, old, directions, center, stiffness
        )
        result = State(new), Info(hidden, center - gap, force)
        return jax.tree.map(lambda array: columns.to_rows(array, batch), result)
    hidden_key, order_key, visible_key = jax.random.split(key, 3)

    along_sites = jnp.moveaxis(directions, 0, -1)
    if model.is_local:
        inputs = model.wiring.project_columns(units, old, model.weights)
        both = jnp.concatenate([inputs, units.project_columns(old, along_sites)])
    else:  # One product gives vW and m.
        both = units.project_columns(old, jnp.concatenate([model.weights, along_sites], -1))
    hidden_field = model.hidden_bias[:, None] + both[: model.num_hidden]
    hidden = model.hidden_units.draw_columns(hidden_key, [hidden_field])

    weights, bias, along_sites = (
        columns.by_colour(model, x)
        for x in (model.weights, model.visible_bias[..., None], along_sites)
    )
    factor: Array | None = hidden
    if model.is_local:  # Its product needs the sites in their own order.
        weights, factor = model.wiring.to_site_columns(hidden.astype(dtype), weights), None
    layer = held.Layer(weights, bias, along_sites.swapaxes(1, 2)[..., None], old)
    order = held.visiting_order(order_key, model.num_visible)
    layer = jax.tree.map(lambda array: array[order], layer)
    new, gap, force = sweep(visible_key, units, layer, factor, center - both[-num_dims:], stiffness)
    (expected,) = model.hidden_units.mean_columns([hidden_field])
    force += _hidden_control(model, directions, stiffness, hidden - expected)
    result = State(held.in_site_order(new, order)), Info(hidden, center - gap, force)
    return jax.tree.map(lambda array: columns.to_rows(array, batch), result)


def _hidden_control(model: RBM, directions: Array, stiffness: Array, surprise: Array) -> Array:
    """A term of zero mean that cancels the linear response of r to `surprise` = h − E[h | v].

    It is s₁² U·W (h − E[h | v]) / (1 + α s₁² |U|²). The variance s₁² of a site drops out under a
    stiff tether, so that of a uniform site serves.
    """
    flat = directions.reshape(len(directions), -1)
    share = 1 / model.units.num_colours
    scale = 1 / (share * (1 - share)) + stiffness * (flat**2).sum(1)
    return matmul(model.wiring.to_hidden(flat, model.weights) / scale[:, None], surprise)

"""The tethered sweep, which samples ω(v, h) ∝ exp(−E(v, h) − α|m̂ − m(v)|²/2).

h given v is a block draw. Given h the tether couples the visible sites, so they take a heat-bath
step one after another, carrying the gap r = m̂ − m. All noise is drawn beforehand. Inside this
file, arrays have sites first and chains next, so that a site is one fused loop over chains.

The sites are visited in a fresh random order at every sweep. A stiff tether lets a site change
only if one visited soon after makes up for it. In a fixed order an uneven state would then even
out by diffusion along the sites, which can take thousands of sweeps.
"""

from functools import partial
from typing import NamedTuple

import chex
import jax
import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Float, UInt8

from rbmjax.model import RBM, Units, hidden_field
from rbmjax.model.rbm import features, matmul
from rbmjax.model.stream import uniform
from rbmjax.model.units import BINARY
from rbmjax.sampling.gibbs import State, init
from rbmjax.tether import Tether

__all__ = ["Info", "State", "Tether", "init", "step"]


class Info(NamedTuple):
    """`order` is m(v). `force` has exactly the mean of m̂ − m in the window, and less variance."""

    hidden: UInt8[Array, "*batch hidden"]
    order: Float[Array, "*batch dims"]
    force: Float[Array, "*batch dims"]


@jax.jit
def step(key: Array, model: RBM, state: State, tether: Tether) -> tuple[State, Info]:
    """One sweep. The tether's centres broadcast against the batch axes of the chains.

    >>> model = RBM(jnp.zeros((100, 2)), jnp.zeros(100), jnp.zeros(2))
    >>> centers = jnp.array([[0.2], [0.7]])  # two windows on the share of sites that are on
    >>> tether = Tether(jnp.full((1, 100), 0.01), centers, jnp.array([1e6]))
    >>> state, info = step(jax.random.key(0), model, init(jnp.zeros((2, 100))), tether)
    >>> print(state.visible.sum(-1))
    [20 70]
    """
    chex.assert_shape(tether.directions, (None, *model.visible_bias.shape))
    units, dtype = model.units, model.weights.dtype
    batch, num_dims = state.visible.shape[:-1], len(tether.directions)
    directions = jnp.asarray(tether.directions, dtype)
    stiffness = jnp.broadcast_to(tether.stiffness, (num_dims,)).astype(dtype)
    center = jnp.broadcast_to(tether.center, (*batch, num_dims)).reshape(-1, num_dims).astype(dtype)
    visible = state.visible.reshape(-1, state.visible.shape[-1])
    hidden_key, visible_key = jax.random.split(key)

    input_to_hidden = hidden_field(model, visible)
    hidden = BINARY.draw(hidden_key, input_to_hidden)
    field = model.visible_bias[..., None] + matmul(model.weights, hidden.T.astype(dtype))
    field = jnp.moveaxis(field, -1, 1)
    gap = (center - matmul(features(model, visible), directions.reshape(num_dims, -1).T)).T
    sites, gap = _heat_bath(visible_key, units, directions, stiffness, field, visible.T, gap)

    force = (
        gap
        + _visible_control(units, directions, stiffness, field, sites, gap)
        + _hidden_control(model, directions, stiffness, hidden - BINARY.mean(input_to_hidden))
    )
    result = State(sites.T), Info(hidden, center - gap.T, force.T)
    return jax.tree.map(lambda x: x.reshape(*batch, x.shape[-1]), result)


def _heat_bath(
    key: Array,
    units: Units,
    directions: Array,
    stiffness: Array,
    field: Array,
    sites: Array,
    gap: Array,
) -> tuple[Array, Array]:
    """Redraw each site once, given h and the other sites. Returns the sites and their gap."""
    noise_key, order_key = jax.random.split(key)
    noisy_field = field + units.noise(noise_key, field.shape)

    def visit(gap: Array, site: Array) -> tuple[Array, Array]:
        direction, old = directions[:, site], sites[site]
        new = units.choose(noisy_field[site] + _pull(units, stiffness, gap, direction, old))
        change = units.embed(new, gap.dtype) - units.embed(old, gap.dtype)
        return gap - units.total(direction[:, None] * change), new

    order = jnp.argsort(uniform(order_key, (len(sites),))).astype(jnp.uint32)
    gap, visited = lax.scan(visit, gap, order)
    turn = jnp.zeros_like(order).at[order].set(jnp.arange(len(order), dtype=order.dtype))
    return visited[turn], gap


def _pull(units: Units, stiffness: Array, gap: Array, direction: Array, value: Array) -> Array:
    """The tether's field on one site: Σ α U (r₀ − U/2), where r₀ is the gap without the site."""
    embedded = units.embed(value, gap.dtype)
    pull = jnp.zeros_like(embedded)
    for k, u in enumerate(direction):
        gap_without = gap[k] + units.total(u * embedded)
        pull += stiffness[k] * u * (gap_without.reshape(-1, *[1] * u.ndim) - u / 2)
    return pull


def _visible_control(
    units: Units, directions: Array, stiffness: Array, field: Array, sites: Array, gap: Array
) -> Array:
    """A term of zero mean that cancels most of the noise of the gap r at fixed h.

    Σ U (v − E[v | the other sites, h]) has mean zero given h. To first order it fluctuates as
    −(1 + αs²) r, where s² is the variance of the untethered m given h. An error in s² costs some
    of the cancellation and none of the exactness, so the covariance of colours is left out.
    """

    def project(vectors: Array, values: Array) -> Array:
        flat = jnp.moveaxis(values, 1, -1).reshape(-1, values.shape[1])
        return matmul(vectors.reshape(len(vectors), -1), flat)

    pull = jax.vmap(partial(_pull, units, stiffness, gap), (1, 0))(directions, sites)
    surprise = project(directions, units.embed(sites, gap.dtype) - units.mean(field + pull))
    mean = units.mean(field)
    return surprise / (1 + stiffness[:, None] * project(directions**2, mean * (1 - mean)))


def _hidden_control(model: RBM, directions: Array, stiffness: Array, surprise: Array) -> Array:
    """A term of zero mean that cancels the linear response of r to `surprise` = h − E[h | v].

    It is s₁² U·W (h − E[h | v]) / (1 + α s₁² |U|²). The variance s₁² of a site drops out under a
    stiff tether, so that of a uniform site serves.
    """
    flat = directions.reshape(len(directions), -1)
    share = 1 / model.units.num_colours
    scale = 1 / (share * (1 - share)) + stiffness * (flat**2).sum(1)
    return matmul(matmul(flat, model.matrix) / scale[:, None], surprise.T)

"""Annealing from a `ProductMixture` to an RBM, in steps that cost little more than a Gibbs sweep.

With z for a component and a part of each group, the law at the inverse temperature β is
π(v, h) ∝ exp(−βE + t·h) Σ_z q(z, v, h)^(1−β). Given the component, the sum factorises over the
groups. The tilt t is zero at both ends, and may be chosen freely in between.
The parts act as further hidden units, and share the model's two matrix products.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jaxtyping import Bool, Float, Int

from rbmjax.core.product import matmul
from rbmjax.core.stream import uniform
from rbmjax.model import RBM
from rbmjax.model.product_mixture import ProductMixture
from rbmjax.sampling import summed
from rbmjax.sampling.annealing import State
from rbmjax.sampling.sweeps import columns


class Bridge(NamedTuple):
    """A model and a mixture, laid out for the sweeps."""

    model: RBM
    weights: Float[Array, "visible *q inputs"]  # W, the fields of all parts, and a.
    hidden_field: Float[Array, "components*parts hidden"]
    log_weights: Float[Array, "components"]
    offset: Float[Array, "components parts"]  # ln w − Σ Γ.
    members: Int[Array, "ranks groups"]
    group: Int[Array, "parts"]


class Legs(NamedTuple):
    """A path from β = 0 to 1, or back. Between two knots, √(1 − β) and t change evenly."""

    root: Float[Array, "legs+1"]  # √(1 − β)
    tilt: Float[Array, "legs+1 hidden"]
    rung: Int[Array, "legs+1"]  # The steps taken so far.


class Crossing(NamedTuple):
    state: State
    log_z: Float[Array, "chains"]  # ln Ẑ
    gains: Float[Array, "chains legs"]  # Of the log-weight.
    mean_hidden: Float[Array, "chains legs hidden"]


def build(model: RBM, mixture: ProductMixture) -> Bridge:
    own = np.asarray(model.weights)
    fields = np.moveaxis(mixture.visible_field.reshape(-1, *own.shape[:-1]), 0, -1)
    arrays = (
        np.concatenate([own, fields, np.asarray(model.visible_bias)[..., None]], -1),
        mixture.hidden_field.reshape(-1, model.num_hidden),
        mixture.log_weights,
        mixture.part_log_weights - mixture.log_normalizer,
    )
    floats = [x.astype(own.dtype) for x in arrays]
    return Bridge(model, *jax.device_put([*floats, mixture.members, mixture.group]))


@jax.jit
def cross(key: Array, bridge: Bridge, state: State, legs: Legs) -> Crossing:
    """Take (chains, units) states along a path. One compiled program serves all of its lengths.

    From draws of the mixture, the mean of Ẑ is Z, and the chains weighted by Ẑ follow the model.
    In reverse, from draws of the model, the mean of 1/Ẑ is 1/Z.
    """
    model, dtype = bridge.model, bridge.weights.dtype
    count, bias = model.num_hidden, model.hidden_bias[:, None]

    def measure(inputs: Array, values: Array) -> tuple[_Terms, Array]:
        terms = _Terms.of(bridge, inputs[count:-1] + matmul(bridge.hidden_field, values))
        units = matmul(jnp.ones(count, dtype), (inputs[:count] + bias) * values)
        return terms, units + inputs[-1] - terms.largest

    def walk(chains: State, leg: tuple[Legs, Legs]) -> tuple[State, tuple[Array, Array]]:
        start, end = leg
        length = jnp.maximum(end.rung - start.rung, 1).astype(dtype)
        stride, slope = (end.root - start.root) / length, (end.tilt - start.tilt) / length

        def advance(rung: Array, carry: tuple[State, Array, Array]) -> tuple[State, Array, Array]:
            (visible, hidden), gain, total = carry
            left = (end.rung - 1 - rung).astype(dtype)
            before, rest = ((end.root - n * stride) ** 2 for n in (left + 1, left))
            inputs = model.units.project_columns(visible, bridge.weights)
            values = hidden.astype(dtype)
            terms, excess = measure(inputs, values)
            gain += (before - rest) * (excess - offset) + matmul(slope, values)
            gain += terms.log_sum(rest) - terms.log_sum(before)
            tilt = end.tilt - left * slope
            moved = _sweep(jax.random.fold_in(key, rung), bridge, inputs, terms, rest, tilt)
            return moved, gain, total + values

        zeros = jnp.zeros(chains.hidden.shape, dtype)
        chains, gain, total = lax.fori_loop(
            start.rung, end.rung, advance, (chains, zeros[0], zeros)
        )
        return chains, (gain, total / length)

    chains = State(*map(columns.from_rows, state))
    # The sums are kept near zero, where float32 resolves their small terms.
    inputs = model.units.project_columns(chains.visible, bridge.weights)
    offset = measure(inputs, chains.hidden.astype(dtype))[1]
    ends = Legs(*(x[:-1] for x in legs)), Legs(*(x[1:] for x in legs))
    chains, recorded = lax.scan(walk, chains, ends)
    gains, means = recorded
    # At β = 1 every value of z counts once.
    values_of_z = jnp.log(len(bridge.offset)) + jnp.log((bridge.members >= 0).sum(0)).sum()
    log_z = offset + (legs.root[0] - legs.root[-1]) * gains.sum(0) - values_of_z
    gains -= jnp.diff(legs.root**2)[:, None] * offset
    return Crossing(State(*(x.T for x in chains)), log_z, gains.T, jnp.moveaxis(means, -1, 0))


def _sweep(
    key: Array, bridge: Bridge, inputs: Array, terms: "_Terms", rest: Array, tilt: Array
) -> State:
    """Draw z, h and v in turn, at 1 − β = `rest`. Chains are columns."""
    model, beta = bridge.model, 1 - rest
    pick_key, hidden_key, visible_key = jax.random.split(key, 3)
    chosen = rest * _choose(pick_key, bridge, terms, rest)
    field = beta * inputs[: model.num_hidden] + (beta * model.hidden_bias + tilt)[:, None]
    field += matmul(bridge.hidden_field.T, chosen)
    hidden = model.hidden_units.draw_columns(hidden_key, [field])
    if summed.applies_to(model):
        on_sites = matmul(bridge.weights[:, model.num_hidden : -1], chosen)
        on_sites += beta * bridge.weights[:, -1:]
        on_units = (beta * model.hidden_bias + tilt)[:, None] + matmul(
            bridge.hidden_field.T, chosen
        )
        hidden = summed.stir(
            jax.random.fold_in(key, 2**31), model, hidden, on_sites, on_units, beta
        )
    sources = [beta * hidden.astype(field.dtype), chosen, jnp.full_like(chosen[:1], beta)]
    fields = matmul(bridge.weights.reshape(-1, len(inputs)), jnp.concatenate(sources))
    fields = fields.reshape(model.num_visible, -1, fields.shape[-1])
    colours = [fields[:, colour] for colour in range(fields.shape[1])]
    return State(model.units.draw_columns(visible_key, colours), hidden)


class _Terms(NamedTuple):
    """ln q(z, v, h), less its largest value at each level, so that float32 resolves the rest."""

    parts: Float[Array, "components ranks groups chains"]
    components: Float[Array, "components chains"]
    largest: Float[Array, "chains"]
    is_used: Bool[Array, "ranks groups 1"]

    @classmethod
    def of(cls, bridge: Bridge, inputs: Array) -> "_Terms":
        terms = inputs.reshape(*bridge.offset.shape, -1) + bridge.offset[..., None]
        is_used = (bridge.members >= 0)[..., None]
        terms = terms[:, jnp.where(bridge.members >= 0, bridge.members, bridge.members[0])]
        best = terms.max(1)
        components = bridge.log_weights[:, None] + best.sum(1)
        largest = components.max(0)
        return cls(terms - best[:, None], components - largest, largest, is_used)

    def powers(self, power: Array) -> tuple[Array, Array]:
        """The weights of the parts under q^power, and the log-weights of the components."""
        parts = jnp.exp(power * self.parts) * self.is_used
        return parts, power * self.components + jnp.log(parts.sum(1)).sum(1)

    def log_sum(self, power: Array) -> Array:
        return jax.nn.logsumexp(self.powers(power)[1], 0)


def _choose(key: Array, bridge: Bridge, terms: _Terms, power: Array) -> Array:
    """Draw z given (v, h), as (components * parts, chains) zeros and ones."""
    parts, components = terms.powers(power)
    uniforms = uniform(key, (1 + parts.shape[2], parts.shape[3]), axis=0)
    component = _pick(uniforms[0], jnp.exp(components - components.max(0)))
    is_chosen = component == jnp.arange(len(components))[:, None]
    rank = _pick(uniforms[1:], (parts * is_chosen[:, None, None]).sum(0))
    part = (bridge.members[0][:, None] + rank)[bridge.group]
    chosen = is_chosen[:, None] & (part == jnp.arange(len(part))[:, None])
    return chosen.reshape(-1, chosen.shape[-1]).astype(parts.dtype)


def _pick(uniforms: Array, weights: Array) -> Array:
    """An index along the first axis of `weights`, drawn by them."""
    triangle = np.tril(np.ones((len(weights),) * 2, weights.dtype))
    cumulative = jnp.tensordot(triangle, weights, 1, precision="highest")
    return (cumulative < uniforms * cumulative[-1]).sum(0)

"""Annealing from a `ProductMixture` to an RBM, in steps that cost little more than a Gibbs sweep.

With z for a component and a part of each group, the law at the inverse temperature β is
π(v, h) ∝ exp(−βE) Σ_z q(z, v, h)^(1−β). Given the component, the sum factorises over the groups.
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
def cross(
    key: Array, bridge: Bridge, state: State, num_steps: int | Array, reverse: bool | Array = False
) -> tuple[State, Float[Array, "chains"]]:
    """Take (chains, units) states from β = 0 to 1, or in `reverse`. Returns them and their ln Ẑ.

    From draws of the mixture, the mean of Ẑ is Z, and the chains weighted by Ẑ follow the model.
    In reverse, from draws of the model, the mean of 1/Ẑ is 1/Z. The last two arguments are traced.
    """
    model, dtype = bridge.model, bridge.weights.dtype
    count = model.num_hidden

    def rest_at(rung: Array) -> Array:
        """1 − β. It falls slowly at the end, where the states that the mixture lacks come in."""
        done = rung / num_steps
        return (jnp.where(reverse, done, 1 - done) ** 2).astype(dtype)

    def measure(inputs: Array, hidden: Array) -> tuple[_Terms, Array]:
        values = hidden.astype(dtype)
        terms = _Terms.of(bridge, inputs[count:-1] + matmul(bridge.hidden_field, values))
        units = (inputs[:count] + model.hidden_bias[:, None]) * values
        return terms, matmul(jnp.ones(count, dtype), units) + inputs[-1] - terms.largest

    def advance(number: Array, carry: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        visible, hidden, total = carry
        pick_key, hidden_key, visible_key = jax.random.split(jax.random.fold_in(key, number), 3)
        before, rest = rest_at(number), rest_at(number + 1)
        inputs = model.units.project_columns(visible, bridge.weights)
        terms, excess = measure(inputs, hidden)
        total += (before - rest) * (excess - offset) + terms.log_sum(rest) - terms.log_sum(before)

        beta, chosen = 1 - rest, rest * _choose(pick_key, bridge, terms, rest)
        field = beta * (inputs[:count] + model.hidden_bias[:, None])
        field += matmul(bridge.hidden_field.T, chosen)
        hidden = model.hidden_units.draw_columns(hidden_key, [field])
        sources = [beta * hidden.astype(dtype), chosen, jnp.full_like(chosen[:1], beta)]
        fields = matmul(bridge.weights.reshape(-1, len(inputs)), jnp.concatenate(sources))
        fields = fields.reshape(model.num_visible, -1, len(total))
        colours = [fields[:, colour] for colour in range(fields.shape[1])]
        return model.units.draw_columns(visible_key, colours), hidden, total

    visible, hidden = map(columns.from_rows, state)
    # The sum is kept near zero, where float32 resolves its small terms.
    offset = measure(model.units.project_columns(visible, bridge.weights), hidden)[1]
    start = visible, hidden, jnp.zeros_like(offset)
    visible, hidden, total = lax.fori_loop(0, num_steps, advance, start)
    # At β = 1 every value of z counts once.
    values_of_z = jnp.log(len(bridge.offset)) + jnp.log((bridge.members >= 0).sum(0)).sum()
    return State(visible.T, hidden.T), offset + jnp.where(reverse, -total, total) - values_of_z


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

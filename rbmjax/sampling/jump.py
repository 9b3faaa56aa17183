"""A Gibbs sweep with a Metropolis jump of the whole hidden layer in its middle.

With v summed out, p(h) is known up to Z. A fresh h is drawn from a mixture that has a component in
every cluster, and accepted with the probability min(1, p(h')q(h) / p(h)q(h')). A chain so changes
cluster without crossing the barrier. Any q gives the right law; a good one gives it quickly.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool, Float, Shaped

from rbmjax.core.devices import split
from rbmjax.core.product import matmul
from rbmjax.core.stream import pick
from rbmjax.model import RBM, Units, sample_hidden, visible_field
from rbmjax.model.mixture import log_tilt
from rbmjax.model.units import keep_clamped
from rbmjax.sampling.gibbs import State, init

__all__ = ["Info", "Proposal", "State", "init", "step"]


class Proposal(NamedTuple):
    """q(h): a mixture of independent hidden units. It must not depend on the chains that use it."""

    log_weights: Float[Array, "*batch components"]
    hidden_field: Float[Array, "components hidden"]


class Info(NamedTuple):
    hidden: Shaped[Array, "*batch hidden"]
    accepted: Bool[Array, "*batch"]


class Candidate(NamedTuple):
    hidden: Array
    field: Array  # On the visible sites.
    rest: Array  # ln p(h)/q(h), but for the sum over v.


@jax.jit
def step(
    key: Array,
    model: RBM,
    state: State,
    proposal: Proposal,
    clamped: Bool[Array, "*batch visible"] | None = None,
) -> tuple[State, Info]:
    """One sweep with one jump. Sites in the mask `clamped` keep their values.

    >>> model = RBM(jnp.full((100, 1), 4.0), jnp.full(100, -2.0), jnp.array([-200.0]))
    >>> either = Proposal(jnp.zeros(1), jnp.zeros((1, 1)))  # Gibbs chains would never leave h = 0.
    >>> state, info = step(jax.random.key(0), model, init(jnp.zeros((5000, 100))), either)
    >>> print(f"{info.hidden.mean():.1f}")
    0.5
    """
    hidden_key, pick_key, draw_key, accept_key = jax.random.split(key, 4)
    old = sample_hidden(hidden_key, model, split(state.visible))
    component = pick(jax.random.uniform(pick_key, old.shape[:-1]), proposal.log_weights)
    new = model.hidden_units.draw(draw_key, proposal.hidden_field[component])

    def candidate(hidden: Array) -> Candidate:
        terms = proposal.log_weights + log_tilt(model.hidden_units, proposal.hidden_field, hidden)
        bias = matmul(hidden.astype(terms.dtype), model.hidden_bias)
        field, rest = visible_field(model, hidden), bias - jax.nn.logsumexp(terms, -1)
        if clamped is None:
            return Candidate(hidden, field, rest)
        # A clamped site is not summed over. With no field, it adds the same to both candidates.
        own = model.units.total(field * model.units.embed(state.visible, field.dtype))
        free = jnp.where(model.units.per_colour(clamped), 0, field)
        return Candidate(hidden, free, rest + (own * clamped).sum(-1))

    moved, info = decide(accept_key, model.units, candidate(old), candidate(new))
    return State(keep_clamped(clamped, state.visible, moved.visible)), info


def decide(key: Array, units: Units, old: Candidate, new: Candidate) -> tuple[State, Info]:
    """Choose between two hidden layers with v summed out, and then draw v."""
    accept_key, visible_key = jax.random.split(key)
    sites = units.log_normalizer_change(old.field, new.field).sum(-1)
    accepted = jnp.log(jax.random.uniform(accept_key, sites.shape)) < sites + new.rest - old.rest

    def choose(if_accepted: Array, otherwise: Array) -> Array:
        mask = accepted.reshape(*accepted.shape, *[1] * (otherwise.ndim - accepted.ndim))
        return jnp.where(mask, if_accepted, otherwise)

    visible = units.draw(visible_key, choose(new.field, old.field))
    return State(visible), Info(choose(new.hidden, old.hidden), accepted)

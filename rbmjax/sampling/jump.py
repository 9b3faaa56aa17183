"""A Gibbs sweep with a Metropolis jump of the whole hidden layer in its middle.

With v summed out, p(h) is known up to Z. A fresh h is drawn from a mixture that has a component in
every cluster, and accepted with the probability min(1, p(h')q(h) / p(h)q(h')). A chain so changes
cluster without crossing the barrier. Any q gives the right law; a good one gives it quickly.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool, Float, UInt8

from rbmjax.model import RBM, sample_hidden, visible_field
from rbmjax.model.mixture import log_independent
from rbmjax.model.rbm import matmul
from rbmjax.model.stream import pick
from rbmjax.model.units import BINARY
from rbmjax.sampling.gibbs import State, init

__all__ = ["Info", "Proposal", "State", "init", "step"]


class Proposal(NamedTuple):
    """q(h): a mixture of independent hidden units. It must not depend on the chains that use it."""

    log_weights: Float[Array, "components"]
    hidden_field: Float[Array, "components hidden"]


class Info(NamedTuple):
    hidden: UInt8[Array, "*batch hidden"]
    accepted: Bool[Array, "*batch"]


@jax.jit
def step(key: Array, model: RBM, state: State, proposal: Proposal) -> tuple[State, Info]:
    """One sweep with one jump.

    >>> model = RBM(jnp.full((100, 1), 4.0), jnp.full(100, -2.0), jnp.array([-200.0]))
    >>> either = Proposal(jnp.zeros(1), jnp.zeros((1, 1)))  # Gibbs chains would never leave h = 0.
    >>> state, info = step(jax.random.key(0), model, init(jnp.zeros((5000, 100))), either)
    >>> print(f"{info.hidden.mean():.1f}")
    0.5
    """
    hidden_key, chance_key, draw_key, visible_key = jax.random.split(key, 4)
    batch = state.visible.shape[:-1]
    old = sample_hidden(hidden_key, model, state.visible)
    for_pick, for_acceptance = jax.random.uniform(chance_key, (2, *batch))
    new = BINARY.draw(draw_key, proposal.hidden_field[pick(for_pick, proposal.log_weights)])
    old_field, new_field = visible_field(model, old), visible_field(model, new)

    def rest(hidden: Array) -> Array:
        terms = proposal.log_weights + log_independent(BINARY, proposal.hidden_field, hidden)
        bias = matmul(hidden.astype(old_field.dtype), model.hidden_bias)
        return bias - jax.nn.logsumexp(terms, -1)

    sites = model.units.log_normalizer_change(old_field, new_field)
    log_ratio = sites.sum(-1) + rest(new) - rest(old)
    accepted = jnp.log(for_acceptance) < log_ratio

    def choose(if_accepted: Array, otherwise: Array) -> Array:
        mask = accepted.reshape(*batch, *[1] * (otherwise.ndim - len(batch)))
        return jnp.where(mask, if_accepted, otherwise)

    visible = model.units.draw(visible_key, choose(new_field, old_field))
    return State(visible), Info(choose(new, old), accepted)

"""A mixture of laws with independent units: a sketch of an RBM that can be drawn from at once."""

from dataclasses import dataclass
from functools import partial

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool, Float, Shaped

from rbmjax.core.product import matmul
from rbmjax.model.rbm import RBM, hidden_mean, resting_mean, visible_mean
from rbmjax.model.units import BINARY, HiddenUnits, Units
from rbmjax.model.units.pytree import register_with_units

_FLOOR = 1e-4  # On every probability, so that the mixture covers all states.


@register_with_units
@dataclass(frozen=True)
class Mixture:
    """q(v, h) = Σ_k w_k q_k(v, h), where each q_k has independent units in the given fields."""

    log_weights: Float[Array, "components"]
    visible_field: Float[Array, "components visible *q"]
    hidden_field: Float[Array, "components hidden"]
    units: Units = BINARY
    hidden_units: HiddenUnits = BINARY

    def log_terms(self, visible: Array, hidden: Array) -> Float[Array, "*batch components"]:
        """ln w_k q_k(v, h) of every component."""
        return (
            self.log_weights
            + log_independent(self.units, self.visible_field, visible)
            + log_tilt(self.hidden_units, self.hidden_field, hidden)
            - self.hidden_units.potential(hidden).sum(-1, keepdims=True)
        )

    @partial(jax.jit, static_argnames="count")
    def draw(self, key: Array, count: int) -> tuple[Array, Array]:
        """`count` independent pairs (v, h)."""
        pick_key, visible_key, hidden_key = jax.random.split(key, 3)
        component = jax.random.categorical(pick_key, self.log_weights, shape=(count,))
        return (
            self.units.draw(visible_key, self.visible_field[component]),
            self.hidden_units.draw(hidden_key, self.hidden_field[component]),
        )


def log_independent(
    units: Units,
    fields: Float[Array, "laws sites *q"],
    state: Shaped[Array, "*batch sites"],
    counted: Bool[Array, "*batch sites"] | None = None,
) -> Float[Array, "*batch laws"]:
    """The log-probability of each state, or of its `counted` sites, under each law."""
    flat, embedded = fields.reshape(len(fields), -1), units.embed(state, fields.dtype)
    if counted is None:
        normalizer = units.log_normalizer(fields).sum(1)
    else:
        embedded *= units.per_colour(counted)
        normalizer = matmul(counted.astype(flat.dtype), units.log_normalizer(fields).T)
    if units.is_real:
        normalizer += (units.potential(state) * (1 if counted is None else counted)).sum(-1)[
            ..., None
        ]
    return matmul(embedded.reshape(*state.shape[:-1], flat.shape[1]), flat.T) - normalizer


def log_tilt(
    hidden_units: HiddenUnits,
    fields: Float[Array, "laws hidden"],
    hidden: Shaped[Array, "*batch hidden"],
) -> Float[Array, "*batch laws"]:
    """ln q(h) + U(h) under each law of independent hidden units. U is the same in all laws."""
    tilt = matmul(jnp.asarray(hidden).astype(fields.dtype), fields.T)
    return tilt - hidden_units.log_normalizer(fields).sum(1)


@jax.jit
def sketch(
    model: RBM,
    visible: Shaped[Array, "states visible"],
    hidden: Shaped[Array, "states hidden"],
    membership: Float[Array, "states components"],
) -> Mixture:
    """One component for each group of states (v, h), with the model's own means around them.

    `membership` is one-hot. The weights are the groups' sizes, drawn a little towards each other.
    """
    sizes = membership.sum(0)
    share = (membership / jnp.maximum(sizes, 1)).T.astype(model.weights.dtype)
    sites, hidden = visible_mean(model, hidden), hidden_mean(model, visible)
    sites = matmul(share, sites.reshape(len(visible), -1)).reshape(-1, *sites.shape[1:])
    resting = resting_mean(model)
    hidden = (sizes[:, None] * matmul(share, hidden) + resting) / (sizes[:, None] + 1)
    return Mixture(
        jax.nn.log_softmax(jnp.log(sizes + 0.2 * sizes.mean())),
        model.units.field_for(model.units.kept_inside(sites, _FLOOR)),
        model.hidden_units.field_for((hidden + 2 * _FLOOR * resting) / (1 + 2 * _FLOOR)),
        model.units,
        model.hidden_units,
    )

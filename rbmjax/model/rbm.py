"""The parameters of an RBM, its energies and its conditional laws.

Every function takes states with any leading batch axes. ``*q`` in a shape is empty for binary
visible units, and the number of colours for Potts units.
"""

from dataclasses import dataclass, replace

import chex
import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Float, Shaped

from rbmjax.core.errors import InputError
from rbmjax.core.memory import require_memory
from rbmjax.core.product import matmul
from rbmjax.model.units import BINARY, HiddenUnits, Units
from rbmjax.model.units.pytree import register_with_units
from rbmjax.model.wiring import DENSE, Dense


@register_with_units
@dataclass(frozen=True)
class RBM:
    """p(v, h) ∝ exp(v·Wh + a·v + b·h − U(v) − U(h)). A pytree whose leaves are W, a and b.

    The kinds of its two layers are static. The potentials U are theirs, and are zero for binary and
    Potts units. With the `wiring` of a local model, `weights` holds only those that may differ
    from zero, and `as_dense` gives the others too.

    >>> model = RBM(jnp.zeros((3, 2)), jnp.zeros(3), jnp.zeros(2))
    >>> model.num_visible, model.num_hidden
    (3, 2)
    """

    weights: Float[Array, "visible *q hidden"]
    visible_bias: Float[Array, "visible *q"]
    hidden_bias: Float[Array, "hidden"]
    units: Units = BINARY
    hidden_units: HiddenUnits = BINARY
    wiring: Dense = DENSE

    @property
    def num_visible(self) -> int:
        return self.visible_bias.shape[0]

    @property
    def num_hidden(self) -> int:
        return self.hidden_bias.shape[0]

    @property
    def matrix(self) -> Float[Array, "features hidden"]:
        """W with its site and colour axes merged."""
        return as_dense(self).weights.reshape(-1, self.num_hidden)

    @property
    def is_local(self) -> bool:
        return self.wiring != DENSE


def as_dense(model: RBM) -> RBM:
    """The same law, with a column of weights for each hidden unit."""
    if not model.is_local:
        return model
    size = 3.0 * model.visible_bias.nbytes * model.num_hidden
    advice = "use sample, evaluate, impute and score, which take a local model as it is"
    require_memory(size, "the dense form of this model", advice, InputError)
    return replace(model, weights=model.wiring.expand(model.weights), wiring=DENSE)


def require_binary_hidden(model: RBM, what: str) -> None:
    """Refuse `what`, which is by nature about binary hidden units, for any other kind."""
    if model.hidden_units != BINARY:
        raise InputError(
            f"{what} needs binary hidden units, and this model's are {model.hidden_units.name}"
        )


def require_discrete_sites(units: Units, what: str) -> None:
    """Refuse `what` for Gaussian sites."""
    if units.is_real:
        raise InputError(f"{what} needs binary or Potts sites, and these are Gaussian")


def features(model: RBM, visible: Shaped[Array, "*batch visible"]) -> Float[Array, "*batch f"]:
    """The embedding of visible states, flat, in the order of the rows of `RBM.matrix`."""
    chex.assert_axis_dimension(visible, -1, model.num_visible)
    embedded = model.units.embed(visible, model.weights.dtype)
    return embedded.reshape(*visible.shape[:-1], model.visible_bias.size)


def hidden_field(model: RBM, visible: Shaped[Array, "*batch visible"]) -> Float[Array, "*batch h"]:
    """b + vW."""
    chex.assert_axis_dimension(visible, -1, model.num_visible)
    return model.hidden_bias + model.wiring.project(model.units, visible, model.weights)


def visible_field(model: RBM, hidden: Shaped[Array, "*batch hidden"]) -> Array:
    """a + Wh, of shape (*batch, visible, *q)."""
    flat = model.wiring.to_sites(jnp.asarray(hidden).astype(model.weights.dtype), model.weights)
    return model.visible_bias + flat.reshape(*hidden.shape[:-1], *model.visible_bias.shape)


def hidden_mean(model: RBM, visible: Shaped[Array, "*batch visible"]) -> Float[Array, "*batch h"]:
    """The mean of h given v."""
    return model.hidden_units.mean(hidden_field(model, visible))


@jax.jit
def resting_mean(model: RBM) -> Float[Array, "hidden"]:
    """The mean of each hidden unit in no field, towards which estimates of means are smoothed."""
    return model.hidden_units.mean(jnp.zeros_like(model.hidden_bias))


def visible_mean(model: RBM, hidden: Shaped[Array, "*batch hidden"]) -> Array:
    """The mean of the embedding of v given h, of shape (*batch, visible, *q)."""
    return model.units.mean(visible_field(model, hidden))


def sample_hidden(key: Array, model: RBM, visible: Shaped[Array, "*batch visible"]) -> Array:
    """A draw of h given v."""
    return model.hidden_units.draw(key, hidden_field(model, visible))


def sample_visible(key: Array, model: RBM, hidden: Shaped[Array, "*batch hidden"]) -> Array:
    """A draw of v given h."""
    return model.units.draw(key, visible_field(model, hidden))


def energy(
    model: RBM, visible: Shaped[Array, "*batch visible"], hidden: Shaped[Array, "*batch hidden"]
) -> Float[Array, "*batch"]:
    """E(v, h) = −v·Wh − a·v − b·h + U(v) + U(h)."""
    units = hidden_field(model, visible) * hidden - model.hidden_units.potential(hidden)
    return -_bias_term(model, visible) - units.sum(-1)


def free_energy(model: RBM, visible: Shaped[Array, "*batch visible"]) -> Float[Array, "*batch"]:
    """F(v) = U(v) − a·v − Σ Γ(b + vW), so that p(v) = exp(−F(v)) / Z. Γ is the log-normaliser.

    >>> model = RBM(jnp.zeros((3, 2)), jnp.ones(3), jnp.zeros(2))
    >>> print(f"{free_energy(model, jnp.array([1, 0, 1])):.3f}")  # −2 − 2 ln 2
    -3.386
    """
    units = model.hidden_units.log_normalizer(hidden_field(model, visible))
    return -_bias_term(model, visible) - units.sum(-1)


def free_energy_change(
    model: RBM, other: RBM, visible: Shaped[Array, "*batch visible"]
) -> Float[Array, "*batch"]:
    """F_other(v) − F_model(v), term by term: two float32 totals would lose it on 10⁴ sites."""
    own, others = hidden_field(model, visible), hidden_field(other, visible)
    if model.hidden_units.parameter_names:  # Then the two models differ in Γ as well.
        units = model.hidden_units.log_normalizer(own) - other.hidden_units.log_normalizer(others)
    else:
        units = model.hidden_units.log_normalizer_change(others, own)
    shift = (model.visible_bias - other.visible_bias).ravel()
    change = matmul(features(model, visible), shift) + units.sum(-1)
    if model.units.is_real:
        change += (other.units.potential(visible) - model.units.potential(visible)).sum(-1)
    return change


def hidden_free_energy(
    model: RBM, hidden: Shaped[Array, "*batch hidden"]
) -> Float[Array, "*batch"]:
    """The same with v summed out: p(h) = exp(−F(h)) / Z."""
    sites = model.units.log_normalizer(visible_field(model, hidden))
    potential = model.hidden_units.potential(hidden).sum(-1)
    return potential - (hidden * model.hidden_bias).sum(-1) - sites.sum(-1)


def _bias_term(model: RBM, visible: Array) -> Array:
    """a·v − U(v)."""
    linear = matmul(features(model, visible), model.visible_bias.ravel())
    return linear - model.units.potential(visible).sum(-1) if model.units.is_real else linear

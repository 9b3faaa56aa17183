"""ln Z expanded in the weights around independent units: mean field, and TAP at second order.

With means m of v and n of h, ln Z ≈ S(m) + S(n) + `interaction`, where S is the entropy. The
fixed-point equations and the model term are the derivatives of that one function.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Float

from rbmjax.core.product import matmul
from rbmjax.model.gradient import Statistics, as_statistics
from rbmjax.model.rbm import RBM, as_dense

MEAN_FIELD, TAP = 1, 2
"""The orders of the expansion."""


class Means(NamedTuple):
    visible: Array  # (*batch, visible, *q)
    hidden: Float[Array, "*batch hidden"]


def interaction(model: RBM, means: Means, order: int) -> Float[Array, "*batch"]:
    """a·m + b·n + m·Wn, and for TAP also ½ Σ Var(vW) Var(h)."""
    model, (m, n) = as_dense(model), means
    flat = m.reshape(*n.shape[:-1], model.visible_bias.size)
    field = model.hidden_bias + matmul(flat, model.matrix)
    total = matmul(flat, model.visible_bias.ravel()) + (field * n).sum(-1)
    if order == MEAN_FIELD:
        return total
    reaction = model.units.input_variance(m, model.weights) * model.hidden_units.variance_at(n)
    return total + reaction.sum(-1) / 2


def fields(model: RBM, means: Means, order: int) -> Means:
    """What acts on each unit. For binary TAP, a + Wn + (½ − m) W²(n − n²), and the like for h."""
    return jax.grad(lambda means: interaction(model, means, order).sum())(means)


def log_partition(model: RBM, means: Means, order: int = TAP) -> Float[Array, "*batch"]:
    """The estimate of ln Z at a fixed point. It counts only the mode in which that lies.

    >>> model = RBM(jnp.zeros((3, 2)), jnp.zeros(3), jnp.zeros(2))
    >>> print(f"{log_partition(model, Means(jnp.full(3, 0.5), jnp.full(2, 0.5))) / jnp.log(2):.1f}")
    5.0
    """
    sites, units = model.units.entropy(means.visible), model.hidden_units.entropy(means.hidden)
    return sites.sum(-1) + units.sum(-1) + interaction(model, means, order)


def statistics(model: RBM, means: Means, order: int = TAP) -> Statistics:
    """The model term, averaged over the batch. For binary TAP, ⟨vh⟩ = mn + W (m − m²)(n − n²)."""
    # The entropies depend on the parameters of the kinds.
    slope = jax.grad(lambda model: jnp.mean(log_partition(model, means, order)))(model)
    return as_statistics(slope)

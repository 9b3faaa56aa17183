"""The gradient of the log-likelihood, in plain and in centred coordinates.

With offsets μ for v and λ for h, the same model can be written
−E = (v − μ)·W(h − λ) + a'·v + b'·h + const, where a' = a + Wλ and b' = b + μW. Steps taken in
(W, a', b') do not depend on which value of a unit is called 1, and learn much faster.
"""

from dataclasses import replace
from typing import NamedTuple

import chex
import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Float, Shaped

from rbmjax.core.extended import Extended
from rbmjax.core.product import matmul
from rbmjax.model.rbm import RBM, features, hidden_field, hidden_mean
from rbmjax.model.units.pytree import own_parameters, with_parameters


class Statistics(NamedTuple):
    """⟨vh⟩, ⟨v⟩ and ⟨h⟩, under the data or under the model."""

    pairs: Float[Array, "visible *q hidden"]
    visible: Float[Array, "visible *q"]
    hidden: Float[Array, "hidden"]


class KindStatistics(Extended, Statistics):
    """For kinds of unit with parameters, `of_kind` has the mean derivative of −F by each."""

    of_kind: tuple[Array, ...] = ()


jax.tree_util.register_pytree_node(
    KindStatistics,
    lambda found: ((*found, found.of_kind), None),
    lambda _, parts: KindStatistics(*parts[:-1])._replace(of_kind=parts[-1]),
)


def as_statistics(slope: RBM) -> Statistics:
    """From the derivative of a mean of −F, or of ln Z."""
    arrays = slope.weights, slope.visible_bias, slope.hidden_bias
    own = tuple(own_parameters(slope.units, slope.hidden_units).values())
    return KindStatistics(*arrays)._replace(of_kind=own) if own else Statistics(*arrays)


def statistics(
    model: RBM,
    visible: Shaped[Array, "samples visible"],
    sample_weights: Float[Array, "samples"] | None = None,
) -> Statistics:
    """Weighted averages over the rows of `visible`, with h at its mean given v."""
    chex.assert_rank(visible, 2)
    v, h = features(model, visible), hidden_mean(model, visible)
    share = jnp.ones(len(v)) if sample_weights is None else jnp.asarray(sample_weights)
    share = (share / share.sum()).astype(v.dtype)
    found = Statistics(
        model.wiring.pairs(v, share[:, None] * h, model.weights.shape),
        matmul(share, v).reshape(model.visible_bias.shape),
        matmul(share, h),
    )
    if not (parameters := own_parameters(model.units, model.hidden_units)):
        return found
    field = hidden_field(model, visible)

    def gain(own: tuple[Array, ...]) -> Array:
        units, kind = with_parameters(model.units, model.hidden_units, own)
        return matmul(share, kind.log_normalizer(field).sum(1) - units.potential(visible).sum(1))

    slopes = jax.grad(gain)(tuple(parameters.values()))
    return KindStatistics(*found)._replace(of_kind=slopes)


def plain_gradient(model: RBM, data_term: Statistics, model_term: Statistics) -> RBM:
    """The derivative of the mean log-likelihood by (W, a, b): data term minus model term.

    Any parameters of the kinds of unit get theirs too, or zero from a plain `Statistics`.
    """
    pairs, visible, hidden = (d - m for d, m in zip(data_term, model_term, strict=True))
    zeros = jax.tree.map(jnp.zeros_like, model)
    gradient = replace(zeros, weights=pairs, visible_bias=visible, hidden_bias=hidden)
    own = (getattr(x, "of_kind", ()) for x in (data_term, model_term))
    if not (slopes := [d - m for d, m in zip(*own, strict=False)]):
        return gradient
    units, kind = with_parameters(model.units, model.hidden_units, slopes)
    return replace(gradient, units=units, hidden_units=kind)


def centered_gradient(model: RBM, data_term: Statistics, model_term: Statistics) -> RBM:
    """The derivative by (W, a', b'), centred on the data's means.

    That is (Δ⟨(v − μ)(h − λ)⟩, Δ⟨v⟩, Δ⟨h⟩). Pass it, or an optimiser's step made from it,
    through `from_centered` before adding it to a model.
    """
    plain = plain_gradient(model, data_term, model_term)
    wiring, shape = model.wiring, model.weights.shape
    weights = (
        plain.weights
        - plain.visible_bias[..., None] * wiring.at_weights(data_term.hidden, shape)
        - data_term.visible[..., None] * wiring.at_weights(plain.hidden_bias, shape)
    )
    return replace(plain, weights=weights)


def covariance(model: RBM, term: Statistics) -> Array:
    """⟨vh⟩ − ⟨v⟩⟨h⟩."""
    hidden = model.wiring.at_weights(term.hidden, model.weights.shape)
    return term.pairs - term.visible[..., None] * hidden


def to_centered(model: RBM, means: Statistics) -> RBM:
    """(W, a, b) → (W, a + Wλ, b + μW), with μ and λ from `means`."""
    return _shift(model, means.visible, means.hidden)


def from_centered(centered: RBM, means: Statistics) -> RBM:
    """(W, a', b') → (W, a' − Wλ, b' − μW). It is linear, so it maps steps as well as models."""
    return _shift(centered, -means.visible, -means.hidden)


def _shift(model: RBM, visible: Array, hidden: Array) -> RBM:
    return replace(
        model,
        visible_bias=model.visible_bias + model.wiring.to_site_columns(hidden, model.weights),
        hidden_bias=model.hidden_bias + model.wiring.to_hidden(visible.ravel(), model.weights),
    )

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


class Statistics(NamedTuple):
    """⟨vh⟩, ⟨v⟩ and ⟨h⟩, under the data or under the model."""

    pairs: Float[Array, "visible *q hidden"]
    visible: Float[Array, "visible *q"]
    hidden: Float[Array, "hidden"]


class KindStatistics(Extended, Statistics):
    """For hidden units with parameters, `of_kind` has the mean derivative of −F by each."""

    of_kind: tuple[Array, ...] = ()


jax.tree_util.register_pytree_node(
    KindStatistics,
    lambda found: ((*found, found.of_kind), None),
    lambda _, parts: KindStatistics(*parts[:-1])._replace(of_kind=parts[-1]),
)


def as_statistics(slope: RBM) -> Statistics:
    """From the derivative of a mean of −F, or of ln Z."""
    arrays, kind = (slope.weights, slope.visible_bias, slope.hidden_bias), slope.hidden_units
    if not kind.parameter_names:
        return Statistics(*arrays)
    own = tuple(getattr(kind, name) for name in kind.parameter_names)
    return KindStatistics(*arrays)._replace(of_kind=own)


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
    if not (names := model.hidden_units.parameter_names):
        return found
    field, kind = hidden_field(model, visible), model.hidden_units

    def gain(own: tuple[Array, ...]) -> Array:
        units = kind.having(**dict(zip(names, own, strict=True)))
        return matmul(share, units.log_normalizer(field)).sum()

    slopes = jax.grad(gain)(tuple(getattr(kind, name) for name in names))
    return KindStatistics(*found)._replace(of_kind=slopes)


def plain_gradient(model: RBM, data_term: Statistics, model_term: Statistics) -> RBM:
    """The derivative of the mean log-likelihood by (W, a, b): data term minus model term.

    Any parameters of the hidden units get theirs too, or zero from a plain `Statistics`.
    """
    pairs, visible, hidden = (d - m for d, m in zip(data_term, model_term, strict=True))
    zeros = jax.tree.map(jnp.zeros_like, model)
    kind, own = zeros.hidden_units, (getattr(x, "of_kind", ()) for x in (data_term, model_term))
    slopes = {name: d - m for name, d, m in zip(kind.parameter_names, *own, strict=False)}
    gradient = replace(zeros, weights=pairs, visible_bias=visible, hidden_bias=hidden)
    return replace(gradient, hidden_units=kind.having(**slopes))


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

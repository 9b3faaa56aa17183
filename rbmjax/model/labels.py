"""Labels in a model: its last visible units, one for each label, of which a row has one at 1."""

from dataclasses import replace

import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Float, Shaped

from rbmjax.model.rbm import RBM, as_dense, hidden_field
from rbmjax.model.units import STATE_DTYPE


def label_codes(labels: Array, num_labels: int) -> Array:
    """The states of the labels' units."""
    return jax.nn.one_hot(labels, num_labels, dtype=STATE_DTYPE)


def given_label(model: RBM, num_labels: int, label: int) -> RBM:
    """The RBM of the sites alone whose law is p(v | label)."""
    sites, fields, _ = _split(model, num_labels)
    return replace(sites, hidden_bias=sites.hidden_bias + fields[label])


def label_scores(
    model: RBM, visible: Shaped[Array, "*batch sites"]
) -> Float[Array, "*batch labels"]:
    """ln p(label | v) up to a constant, without the large terms that all labels share.

    The units beyond the sites of `visible` are the labels'.

    >>> model = RBM(jnp.zeros((3, 1)), jnp.array([0.0, 1.0, 3.0]), jnp.array([-99.0]))
    >>> print(label_scores(model, jnp.array([1])))
    [1. 3.]
    """
    sites, fields, biases = _split(model, model.num_visible - visible.shape[-1])
    field = hidden_field(sites, visible)[..., None, :]
    return biases + model.hidden_units.log_normalizer_change(field, field + fields).sum(-1)


def _split(model: RBM, num_labels: int) -> tuple[RBM, Array, Array]:
    """The model without the labels, and what each adds to the hidden fields and to −E."""
    model = as_dense(model)
    count, codes = model.num_visible - num_labels, label_codes(jnp.arange(num_labels), num_labels)
    sites = replace(model, weights=model.weights[:count], visible_bias=model.visible_bias[:count])
    biases = model.units.embed(codes, model.weights.dtype) * model.visible_bias[count:]
    fields = model.units.project(codes, model.weights[count:])
    return sites, fields, biases.reshape(num_labels, -1).sum(1)

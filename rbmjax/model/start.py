"""Where models and chains begin."""

from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float, Shaped

from rbmjax.model.rbm import RBM, as_dense, require_discrete_sites
from rbmjax.model.stability import can_diverge, feedback
from rbmjax.model.units import BINARY, HiddenUnits, Units
from rbmjax.model.wiring import Stretches


def init_model(
    key: Array,
    data: Shaped[Array | np.ndarray, "samples visible"],
    num_hidden: int,
    *,
    sample_weights: Float[Array | np.ndarray, "samples"] | None = None,
    units: Units = BINARY,
    scale: float = 0.01,
    hidden_units: HiddenUnits = BINARY,
) -> RBM:
    """A model that is close to independent sites with the data's means.

    One pseudocount, shared among the colours, keeps the bias of a constant column finite. The
    weights are Gaussian with deviation `scale`, and every hidden unit starts without a field.

    >>> model = init_model(jax.random.key(0), jnp.array([[1, 0], [1, 1]]), 3, scale=0.0)
    >>> print(jax.nn.sigmoid(model.visible_bias).round(2))
    [0.83 0.5 ]
    """
    mean = _smoothed_mean(data, units, sample_weights)
    no_weights, units = jnp.zeros((*mean.shape, 0)), units.started(len(mean))
    independent = RBM(no_weights, units.field_for(mean), jnp.zeros(0), units, hidden_units)
    return add_hidden(key, independent, mean, num_hidden, scale)


def init_local_model(
    key: Array,
    data: Shaped[Array | np.ndarray, "samples visible"],
    wiring: Stretches,
    *,
    sample_weights: Float[Array | np.ndarray, "samples"] | None = None,
    units: Units = BINARY,
    scale: float = 0.01,
    hidden_units: HiddenUnits = BINARY,
) -> RBM:
    """`init_model` for hidden units that see stretches. The `wiring` decides how many there are."""
    require_discrete_sites(units, "a local model")
    mean = _smoothed_mean(data, units, sample_weights)
    weights = scale * jax.random.normal(key, (*mean.shape, wiring.num_slots), mean.dtype)
    hidden_bias = -wiring.to_hidden(mean.ravel(), weights)
    kind = hidden_units.grown(len(hidden_bias))
    shift = wiring.to_site_columns(kind.mean(jnp.zeros_like(hidden_bias)), weights)
    return RBM(weights, units.field_for(mean) - shift, hidden_bias, units, kind, wiring)


def add_hidden(key: Array, model: RBM, mean: Array, count: int, scale: float = 0.01) -> RBM:
    """`model` with `count` more hidden units, which hardly change it around the data's `mean`."""
    model = as_dense(model)
    weights = scale * jax.random.normal(key, (*mean.shape, count), mean.dtype)
    if can_diverge(model):  # The fresh units take a small part of the room that is left.
        room = 1 - feedback(model) if model.num_hidden else 1
        weights *= jnp.minimum(1, jnp.sqrt(room) / (3 * scale * (len(mean) + count) ** 0.5 + 1e-9))
    # Zero hidden and unchanged visible biases in centred coordinates, written as plain ones.
    hidden_bias = -(mean[..., None] * weights).reshape(mean.size, count).sum(0)
    hidden_bias, kind = jnp.append(model.hidden_bias, hidden_bias), model.hidden_units.grown(count)
    resting = kind.mean(jnp.zeros_like(hidden_bias, weights.dtype))[model.num_hidden :]
    return replace(
        model,
        weights=jnp.concatenate([model.weights, weights], -1),
        visible_bias=model.visible_bias - (weights * resting).sum(-1),
        hidden_bias=hidden_bias,
        hidden_units=kind,
    )


def independent_field(data: Array | np.ndarray, units: Units = BINARY) -> Array:
    """The field in which independent sites have the data's means."""
    return units.field_for(_smoothed_mean(data, units, None))


def random_visible(key: Array, model: RBM, num_chains: int) -> Shaped[Array, "chains visible"]:
    """Noise: every site takes each of its values with equal probability, or has no field."""
    field = jnp.zeros((num_chains, *model.visible_bias.shape))
    return model.units.draw(key, field)


@jax.jit  # Fused, so that the one-hot code is never stored.
def _smoothed_mean(
    data: Array | np.ndarray, units: Units, sample_weights: Array | np.ndarray | None
) -> Array:
    mean = jnp.average(units.embed(data, float), axis=0, weights=sample_weights)
    return (len(data) * mean + units.blank_mean) / (len(data) + 1)

"""Where models and chains begin."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float, Shaped

from rbmjax.model.rbm import RBM
from rbmjax.model.units import BINARY, Units


def init_model(
    key: Array,
    data: Shaped[Array | np.ndarray, "samples visible"],
    num_hidden: int,
    *,
    sample_weights: Float[Array | np.ndarray, "samples"] | None = None,
    units: Units = BINARY,
    scale: float = 0.01,
) -> RBM:
    """A model that is close to independent sites with the data's means.

    One pseudocount, shared among the colours, keeps the bias of a constant column finite. The
    weights are Gaussian with deviation `scale`, and every hidden unit starts half on.

    >>> model = init_model(jax.random.key(0), jnp.array([[1, 0], [1, 1]]), 3, scale=0.0)
    >>> print(jax.nn.sigmoid(model.visible_bias).round(2))
    [0.83 0.5 ]
    """
    count = len(data)
    mean = jnp.average(units.embed(data, float), axis=0, weights=sample_weights)
    mean = (count * mean + 1 / units.num_colours) / (count + 1)
    weights = scale * jax.random.normal(key, (*mean.shape, num_hidden), mean.dtype)
    # Zero hidden and data-matched visible biases in centred coordinates, written as plain ones.
    visible_bias = units.field_for(mean) - weights.sum(-1) / 2
    hidden_bias = -(mean[..., None] * weights).reshape(-1, num_hidden).sum(0)
    return RBM(weights, visible_bias, hidden_bias, units)


def random_visible(key: Array, model: RBM, num_chains: int) -> Shaped[Array, "chains visible"]:
    """Noise: every site takes each of its values with equal probability."""
    field = jnp.zeros((num_chains, *model.visible_bias.shape))
    return model.units.draw(key, field)

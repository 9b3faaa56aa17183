"""The penalty that `auto` chooses, which holds at zero the weights that would only fit noise."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from rbmjax.model import RBM
from rbmjax.model.units import BINARY, Units
from rbmjax.modes.neighbours import Neighbours
from rbmjax.training.optimizers import weight_sizes

_SMOOTHING = 2.0  # Times the sparsity.
_FOR_NOISY_STEPS = 5e-4  # Added to the sparsity at the full rate, but no more than twice that.


def penalize_density(
    sparsity: float, mean: np.ndarray, neighbours: Neighbours | None = None, units: Units = BINARY
) -> optax.GradientTransformation:
    """Add the gradient of sparsity Σ σ ln(1 + |W|), with the deviation σ of the site in the data.

    Like l1, it holds at zero the many weights that would only fit noise, which grows with σ. Unlike
    l1, it hardly shrinks the few strong ones. `mean` is that of the data. Potts sites and small
    hidden units are treated as in `penalize_weights`.

    With the `neighbours` of binary sites, a weak weight is spared beside strong ones, as at the rim
    of a stroke, and a unit's weights on linked sites are drawn together. The penalty is then also
    raised against the noise of the steps, by the keyword `pace` of its update.
    """
    variance = units.usual_variance(mean).reshape(len(mean), -1, 1).sum(1, keepdims=True)
    deviation = np.sqrt(variance + 1e-3)  # Constant sites need no weights either.

    def update(
        gradient: RBM, state: Any, params: Any = None, *, pace: Array | float = 0.0, **_: Any
    ) -> tuple[RBM, Any]:
        weights, (grown, signs, norms) = params.weights, weight_sizes(params)
        scale = deviation.astype(weights.dtype) * grown
        if neighbours is None:
            pull = sparsity * (scale * signs / (1 + norms)).reshape(weights.shape)
        else:
            sites, shares, links = neighbours
            sizes = jnp.sqrt(_around(sites, shares, weights, jnp.square) + 1e-4)
            own = np.abs(links).sum(1, keepdims=True).astype(weights.dtype)
            roughness = own * weights - _around(sites, links, weights, jnp.asarray)
            pull = scale[:, 0] * weights / (sizes * (1 + sizes)) + _SMOOTHING * roughness
            pull *= sparsity + min(2 * sparsity, _FOR_NOISY_STEPS) * pace**0.25
        return replace(gradient, weights=gradient.weights + pull.astype(weights.dtype)), state

    return optax.GradientTransformationExtraArgs(optax.init_empty_state, update)


def _around(
    sites: np.ndarray, factors: np.ndarray, weights: Array, function: Callable[[Array], Array]
) -> Array:
    """Σ factor × function(weight) over the neighbours. XLA fuses it only column by column."""
    columns = zip(sites.T, factors.T.astype(weights.dtype), strict=True)
    terms = [factor[:, None] * function(weights[site]) for site, factor in columns]
    return sum(terms[1:], terms[0])

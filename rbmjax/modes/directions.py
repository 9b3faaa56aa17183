"""Choose the directions along which an RBM is tethered."""

from typing import Literal

import jax.numpy as jnp
import numpy as np
from jax import Array

from rbmjax import tether
from rbmjax.core.errors import InputError, require_positive
from rbmjax.model import RBM
from rbmjax.modes.components import NUM_COMPONENTS, Components
from rbmjax.tether.directions import (
    MAX_CHOSEN_DIMS,
    candidate_directions,
    leading_directions,
    singular_components,
)

_SUBSPACE, _ITERATIONS = 24, 8

Directions = Literal["data", "weights"] | np.ndarray
"""The data's principal components, the singular vectors of W, or (dims, visible, *q) vectors."""


def choose_directions(
    model: RBM,
    data: np.ndarray | None,
    directions: Directions | None,
    num_dims: int | None,
    components: Components | None = None,
) -> np.ndarray:
    """Scaled directions. By default they come from the data if there is any, else from W.

    `components` are those of the data, if they have been found already.
    """
    require_positive(num_dims=num_dims)
    if (num_dims or 0) > NUM_COMPONENTS:
        raise InputError(f"no grid of windows can span {num_dims:,} directions: use a few dims")
    source = _source(data, directions)
    if not isinstance(source, str):
        return given_directions(model.visible_bias.shape, np.asarray(source), num_dims)
    if source == "weights" or data is None:
        return tether.singular_directions(leading_weights(model), num_dims)
    if components is not None:
        return leading_directions(components.variances, components.vectors, num_dims, "the data")
    return tether.principal_directions(model.units.embed(data), num_dims)


def list_candidates(
    model: RBM, data: np.ndarray | None, directions: Directions | None, num_dims: int | None
) -> np.ndarray | None:
    """The leading directions for a pilot run to choose from, or None if the caller has chosen."""
    source = _source(data, directions)
    if num_dims is not None or not isinstance(source, str):
        return None
    if source == "weights" or data is None:
        return weight_directions(model)
    embedded = model.units.embed(data)
    return candidate_directions(tether.principal_components(embedded, MAX_CHOSEN_DIMS)[1])


def weight_directions(model: RBM) -> np.ndarray:
    """The leading singular vectors of W, scaled."""
    return candidate_directions(singular_components(leading_weights(model))[1][:MAX_CHOSEN_DIMS])


def leading_weights(model: RBM) -> Array:
    """W, or for a local model a few mixtures of its columns that have its leading singular vectors.

    These come from subspace iteration, which never forms the dense matrix.
    """
    if not model.is_local:
        return model.weights
    wiring, weights = model.wiring, model.weights
    found = np.random.default_rng(0).standard_normal((_SUBSPACE, model.num_hidden), "float32")
    for _ in range(_ITERATIONS):
        found = np.asarray(wiring.to_hidden(wiring.to_sites(jnp.asarray(found), weights), weights))
        found = np.linalg.qr(found.T)[0].T
    return wiring.to_site_columns(jnp.asarray(found.T), weights)


def _source(data: np.ndarray | None, directions: Directions | None) -> Directions:
    if directions is None:
        return "weights" if data is None else "data"
    if isinstance(directions, str) and directions not in ("data", "weights"):
        raise InputError(f"directions are 'data', 'weights' or an array, not {directions!r}")
    if isinstance(directions, str) and directions == "data" and data is None:
        raise InputError("directions from the data need the data")
    return directions


def given_directions(
    shape: tuple[int, ...], vectors: np.ndarray, num_dims: int | None
) -> np.ndarray:
    """Check and scale the first `num_dims` of a user's vectors, each of which has this `shape`."""
    if vectors.shape == shape:
        vectors = vectors[None]
    if vectors.shape[1:] != shape or len(vectors) == 0 or vectors.dtype.kind not in "biuf":
        raise InputError(
            f"the directions must be numbers of shape (dims, {', '.join(map(str, shape))}), "
            f"not {vectors.dtype} of shape {vectors.shape}"
        )
    if num_dims is not None and num_dims > len(vectors):
        raise InputError(f"{num_dims} dims were asked for, but {len(vectors)} directions given")
    return tether.scale_directions(vectors[:num_dims])

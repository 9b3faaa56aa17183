"""Choose the directions along which an RBM is tethered."""

from typing import Literal

import numpy as np

from rbmjax import tether
from rbmjax.errors import InputError, require_positive
from rbmjax.model import RBM

Directions = Literal["data", "weights"] | np.ndarray
"""The data's principal components, the singular vectors of W, or (dims, visible, *q) vectors."""


def choose_directions(
    model: RBM, data: np.ndarray | None, directions: Directions | None, num_dims: int | None
) -> np.ndarray:
    """Scaled directions. By default they come from the data if there is any, else from W."""
    require_positive(num_dims=num_dims)
    if directions is None:
        directions = "weights" if data is None else "data"
    if not isinstance(directions, str):
        return _given(model, np.asarray(directions), num_dims)
    if directions == "weights":
        return tether.singular_directions(model.weights, num_dims)
    if directions != "data":
        raise InputError(f"directions are 'data', 'weights' or an array, not {directions!r}")
    if data is None:
        raise InputError("directions from the data need the data")
    return tether.principal_directions(model.units.embed(data), num_dims)


def _given(model: RBM, vectors: np.ndarray, num_dims: int | None) -> np.ndarray:
    shape = model.visible_bias.shape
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

"""The weights of the training rows."""

import numpy as np

from rbmjax.analysis.quality.distances import DEFAULT_IDENTITY, sequence_weights
from rbmjax.core.errors import InputError
from rbmjax.core.weights import check_weights
from rbmjax.data import Dataset
from rbmjax.runs.terminal import console


def default_weights(dataset: Dataset, identity: float | None) -> np.ndarray | None:
    """Those of `sequence_weights`, or none at identity 0. Unasked, the data's own if it has any."""
    if identity is None and not dataset.is_alignment:
        own = dataset.weights
        return None if own is None else check_weights(own, len(dataset.visible))
    identity = DEFAULT_IDENTITY if identity is None else identity
    return sequence_weights(dataset.visible, identity) if identity else None


def training_weights(
    dataset: Dataset, given: np.ndarray | None, identity: float | None, progress: bool
) -> np.ndarray | None:
    """The caller's, or else the default ones, as probabilities."""
    if given is not None and identity is not None:
        raise InputError("give sample weights or an identity to compute them by, not both")
    weights = default_weights(dataset, identity) if given is None else given
    if progress and given is None and weights is not None and (identity or dataset.is_alignment):
        console.print(f"Reweighted by identity: the rows count as {weights.sum():,.0f}")
    return None if weights is None else check_weights(weights, len(dataset.visible))


def effective_rows(dataset: Dataset) -> float:
    """How many unweighted rows would give averages that are as precise."""
    if (weights := dataset.weights) is None:
        return len(dataset.visible)
    return float(weights.sum() ** 2 / (weights**2).sum())

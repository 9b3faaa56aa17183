"""What becomes of missing cells."""

from typing import Literal

import numpy as np

from rbmjax.core.errors import InputError
from rbmjax.data.dataset import Dataset

Missing = Literal["refuse", "drop", "fill", "keep", "model"]

KEPT = "keep", "model"
"""Both leave the cells marked in `Dataset.known`."""


def settle(dataset: Dataset, missing: Missing) -> Dataset:
    """Drop the rows that have a missing cell, or fill it with its column's commonest value.

    A real column is filled with its mean.
    """
    known, whole = dataset.known, dataset._replace(known=None)
    if known is None or missing in KEPT:
        return dataset
    if known.all():
        return whole
    if missing == "drop":
        if not (is_whole := np.asarray(known.all(1))).any():
            raise InputError("every row has a missing cell: pass --missing fill")
        return whole.take(
            is_whole, f"dropped {(~is_whole).sum():,} of {len(known):,} rows for them"
        )
    if not known.any(0).all():
        raise InputError(f"column {known.any(0).argmin() + 1} has no value to fill it with")
    if dataset.units.is_real:
        means = dataset.visible.mean(0, where=known, dtype=float).astype(np.float32)
        visible = np.where(known, dataset.visible, means)
        return whole._replace(visible=visible, notes=(*whole.notes, "filled with the means"))
    colours = range(dataset.units.num_colours)
    commonest = np.argmax([((dataset.visible == c) & known).sum(0) for c in colours], 0)
    visible = np.where(known, dataset.visible, commonest.astype(np.uint8))
    return whole._replace(visible=visible, notes=(*whole.notes, "filled with the commonest values"))

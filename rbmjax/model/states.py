"""Visible states that come from outside, and the check that they fit a model."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rbmjax.core.errors import InputError
from rbmjax.model import RBM


class Clamp(NamedTuple):
    """Rows of which only some sites are known."""

    visible: np.ndarray  # (rows, visible). The other sites may hold any state.
    known: np.ndarray  # The same shape, boolean.

    def check(self, model: RBM) -> None:
        check_states(model, self.visible)
        if np.shape(self.known) != np.shape(self.visible) or self.known.dtype != bool:
            raise InputError("the known sites are a boolean mask with the shape of the rows")


def check_states(model: RBM, data: np.ndarray) -> None:
    """Refuse data that are not visible states of `model`."""
    if np.ndim(data) != 2 or len(data) == 0:
        raise InputError(f"the data need one row per sample, and have the shape {np.shape(data)}")
    if np.shape(data)[1] != model.num_visible:
        raise InputError(
            f"the model has {model.num_visible} visible units, "
            f"but the data have {np.shape(data)[1]} columns"
        )
    if model.units.is_real:
        if not np.isfinite(data).all():
            raise InputError("the data must be finite numbers")
    elif not are_among(data, 0, model.units.num_colours - 1).all():
        raise InputError(f"the data must be integers from 0 to {model.units.num_colours - 1}")


def are_among(values: ArrayLike, lowest: int, highest: int) -> np.ndarray:
    """Which are whole numbers in this range. On integers, comparing is far quicker than `isin`."""
    values = np.asarray(values)
    if values.dtype.kind not in "biu":
        return np.isin(values, np.arange(lowest, highest + 1))
    return (lowest <= values) & (values <= highest)

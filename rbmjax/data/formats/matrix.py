"""What every reader returns."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Matrix(NamedTuple):
    """Numbers as a source holds them, what was skipped, and how to name the place of an entry."""

    values: np.ndarray  # NaN where a cell is missing.
    notes: tuple[str, ...] = ()
    locate: Callable[[int, int], str] = lambda row, column: f"row {row + 1}, column {column + 1}"
    names: np.ndarray | None = None  # These three have an entry for each row.
    labels: np.ndarray | None = None
    weights: np.ndarray | None = None
    is_grey: bool = False  # The format is one for images.

"""From a matrix of numbers to the states that training sees."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rbmjax.core.errors import InputError
from rbmjax.data.formats.format import Matrix
from rbmjax.model.states import are_among

_LARGEST, _MOST_ROUNDING = 1e30, 1e-3  # The latter in deviations of a column.


class States(NamedTuple):
    visible: np.ndarray  # uint8 for 0/1 and colour indices. 0 where a cell is missing.
    known: np.ndarray | None  # False there, if cells may be missing.
    notes: tuple[str, ...]
    are_spins: bool  # The values were ±1.


def to_states(
    matrix: Matrix,
    num_colours: int | None,
    threshold: float | np.random.Generator | None,
    allow_missing: bool = False,
) -> States:
    """Convert, with a note on every step. A generator draws a threshold for each grey level.

    Without `num_colours` the values stay real numbers.
    """
    values, notes = matrix.values.reshape(len(matrix.values), -1), list(matrix.notes)

    def refuse(wrong: np.ndarray, problem: str) -> None:
        if (wrong := wrong & known).any():
            row, column = np.unravel_index(wrong.argmax(), wrong.shape)
            value = float(values[row, column])
            raise InputError(f"{matrix.locate(int(row), int(column))} {problem.format(value)}")

    known, are_spins = ~np.isnan(values) if allow_missing else np.array(True), False
    refuse(np.isnan(values), "is missing or NaN: pass --missing drop for such rows, fill, or model")
    if not known.all():
        count = known.size - int(known.sum())
        notes.append(f"{count:,} cell{'s' * (count > 1)} missing")
        values = np.where(known, values, np.zeros((), values.dtype))
    if num_colours is None:
        refuse(
            np.abs(values, dtype=float) > _LARGEST, "holds {:g}, which is too large to work with"
        )
        visible = _as_reals(values, np.broadcast_to(known, values.shape))
        return States(visible, known if allow_missing else None, tuple(notes), False)
    if threshold is not None:
        white = _white(values)
        refuse((values < 0) | (values > white), f"holds {{:g}}, not a grey level of 0 to {white}")
        if isinstance(threshold, np.random.Generator):
            notes.append(f"1 drawn with the probability of the level over the white {white}")
            values = np.array([row > white * threshold.random(len(row)) for row in values])
        else:
            notes.append(f"1 where above {threshold:g} of the white {white}")
            values = values > threshold * white
    elif num_colours > 2:
        wrong = ~are_among(values, 0, num_colours - 1)
        refuse(wrong, f"holds {{:g}}, not a colour from 0 to {num_colours - 1}")
    else:
        if values.max() == 2 and np.isin(values, (0, 1, 2)).all():
            advice = "for genotypes 0/1/2, or a third allele, pass --colours 3"
            refuse(values == 2, f"holds 2, which is not binary: {advice}")
        refuse(
            ~are_among(values, -1, 1),
            "holds {:g}, which is not binary (0/1 or ±1): pass --threshold for grey levels, "
            "--visible-units gaussian for real numbers, --colours for categories, or "
            "--skip-rows and --skip-columns for a table's labels",
        )
        if (values == -1).any():
            if ((values == 0) & known).any():
                refuse(values == -1, "holds -1, but 0 occurs too: binary data are 0/1 or ±1")
            notes.append("±1 read as 1/0")
            values, are_spins = values > 0, True
    visible = np.ascontiguousarray(values, np.uint8)
    return States(visible, known if allow_missing else None, tuple(notes), are_spins)


def check_matrix(matrix: Matrix) -> Matrix:
    """Refuse anything but numbers with one row per sample. A reader's lists become arrays."""
    values = np.asarray(matrix.values)
    if values.dtype.kind not in "biuf":
        raise InputError(f"the values must be numbers, and have the type {values.dtype}")
    if values.size == 0:
        raise InputError(f"the matrix is empty: its shape is {values.shape}")
    if values.ndim < 2:
        raise InputError(f"the data need one row per sample, and have the shape {values.shape}")
    names = None if matrix.names is None else np.asarray(matrix.names, str)
    weights = None if matrix.weights is None else np.asarray(matrix.weights)
    for what, entries in {"names": names, "weights": weights}.items():
        if entries is not None and entries.shape != (len(values),):
            raise InputError(f"{len(values):,} rows need as many {what}, not {entries.shape}")
    if matrix.sites is not None and matrix.sites.count != values[0].size:
        raise InputError(f"it has {values[0].size:,} columns, and {matrix.sites.count:,} sites")
    return replace(matrix, values=values, names=names, weights=weights)


def _as_reals(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """In float32, unless that would blur a column."""
    reals = np.ascontiguousarray(values, np.float32)
    deviation = np.ma.masked_array(values, ~known).std(0, dtype=float).filled(0)
    spacing = np.spacing(np.abs(reals).max(0))
    is_blurred = (spacing > _MOST_ROUNDING * deviation) & (deviation > 1e-6 * spacing)
    if is_blurred.any():
        column = int(is_blurred.argmax())
        raise InputError(
            f"column {column + 1} varies by only {deviation[column]:.2g} around "
            f"{np.abs(reals[:, column]).max():.6g}, which float32 would blur: subtract its mean"
        )
    return reals


def _white(values: np.ndarray) -> int:
    """The white of the array's type. Text and wide types have none, so their values must tell."""
    if values.max() <= 1:
        return 1
    return 65535 if values.dtype == np.uint16 else 255

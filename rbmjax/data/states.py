"""From a matrix of numbers to the states that training sees."""

import numpy as np

from rbmjax.data.table import Matrix
from rbmjax.errors import InputError


def to_states(
    matrix: Matrix, num_colours: int, threshold: float | None
) -> tuple[np.ndarray, tuple[str, ...]]:
    """A uint8 matrix of 0/1 or of colour indices, and notes on every conversion."""
    values, notes = matrix.values, list(matrix.notes)
    if values.dtype.kind not in "biuf":
        raise InputError(f"the values must be numbers, and have the type {values.dtype}")
    if values.size == 0:
        raise InputError(f"the matrix is empty: its shape is {values.shape}")
    if values.ndim < 2:
        raise InputError(f"the data need one row per sample, and have the shape {values.shape}")
    if values.ndim > 2:
        notes.append(f"samples of shape {' x '.join(map(str, values.shape[1:]))} flattened")
        values = values.reshape(len(values), -1)

    def refuse(wrong: np.ndarray, problem: str) -> None:
        if wrong.any():
            row, column = np.unravel_index(wrong.argmax(), wrong.shape)
            value = float(values[row, column])
            raise InputError(f"{matrix.locate(int(row), int(column))} {problem.format(value)}")

    refuse(np.isnan(values), "is missing or NaN: fill it in, or remove its row")
    if threshold is not None:
        white = _white(values)
        refuse((values < 0) | (values > white), f"holds {{:g}}, not a grey level of 0 to {white}")
        notes.append(f"1 where above {threshold:g} of the white {white}")
        values = values > threshold * white
    elif num_colours > 2:
        wrong = ~np.isin(values, np.arange(num_colours))
        refuse(wrong, f"holds {{:g}}, not a colour from 0 to {num_colours - 1}")
    else:
        refuse(
            ~np.isin(values, (-1, 0, 1)),
            "holds {:g}, which is not binary (0/1 or ±1): pass --threshold for grey levels, "
            "--colours for categories, or --skip-rows and --skip-columns for a table's labels",
        )
        if (values == -1).any():
            if (values == 0).any():
                refuse(values == -1, "holds -1, but 0 occurs too: binary data are 0/1 or ±1")
            notes.append("±1 read as 1/0")
            values = values > 0
    return np.ascontiguousarray(values, np.uint8), tuple(notes)


def _white(values: np.ndarray) -> int:
    """The white of the array's type. Text and wide types have none, so their values must tell."""
    if values.max() <= 1:
        return 1
    return 65535 if values.dtype == np.uint16 else 255

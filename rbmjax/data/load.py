"""One call for data from anywhere: an array, a file, or the name of a built-in set."""

from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rbmjax.data.clusters import clusters
from rbmjax.data.files import read_matrix
from rbmjax.data.states import to_states
from rbmjax.data.table import Matrix
from rbmjax.errors import InputError
from rbmjax.model import Binary, Potts, Units

BUILT_IN = {
    f"clusters{num_dims}d{suffix}": (num_dims, num_samples, seed)
    for num_dims in (1, 2, 3)
    for seed, (suffix, num_samples) in enumerate([("", 5000), ("-test", 2000)])
}


class Dataset(NamedTuple):
    """The matrix exactly as training sees it. Printing it says how the source was understood."""

    visible: np.ndarray  # (samples, sites), uint8
    units: Units
    name: str
    notes: tuple[str, ...]

    def __str__(self) -> str:
        kind = "binary" if self.units == Binary() else f"{self.units.num_colours}-colour"
        size = f"{len(self.visible):,} rows x {self.visible.shape[1]:,} {kind} columns"
        return f"{self.name}: {'; '.join([size, *self.notes])}"


DataSource = Dataset | str | PathLike[str] | ArrayLike


def load_data(
    source: DataSource,
    *,
    num_colours: int | None = None,
    threshold: float | None = None,
    array: str | None = None,
    skip_rows: int | None = None,
    skip_columns: int | None = None,
) -> Dataset:
    """Read and check data, with one row per sample.

    Args:
        source: An array, a file (.npy, .npz, delimited text, .hapt or IDX, also in .gz or .zip),
            or a name in `BUILT_IN`. A `Dataset` is returned as it is.
        num_colours: The values are colour indices from 0 up. By default they are 0/1 or ±1.
        threshold: The values are grey levels, and become 1 above this fraction of white. For IDX
            it is 0.5 by default.
        array: Which array of an .npz, or which file of a .zip.
        skip_rows: Lines at the top of a table that are not data. Found by default.
        skip_columns: Columns at the left of a table that are not data. Found by default.

    >>> print(load_data([[1, -1, 1], [-1, -1, 1]]))
    array: 2 rows x 3 binary columns; ±1 read as 1/0
    """
    if isinstance(source, Dataset):
        return source
    if num_colours is not None and not 2 <= num_colours <= 256:
        raise InputError(f"the number of colours must be from 2 to 256, not {num_colours}")
    units = Potts(num_colours) if num_colours and num_colours > 2 else Binary()
    if threshold is not None and not (0 <= threshold < 1 and units == Binary()):
        raise InputError(
            "a threshold is a fraction of white, from 0 to below 1, and gives 0/1 data"
        )
    if min(skip_rows or 0, skip_columns or 0) < 0:
        raise InputError("the rows and columns to skip cannot be negative")

    name = Path(source).name if isinstance(source, str | PathLike) else "array"
    try:
        matrix, is_image = _read(source, array, skip_rows, skip_columns)
        if is_image and threshold is None and units == Binary():
            threshold = 0.5
        visible, notes = to_states(matrix, units.num_colours, threshold)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    return Dataset(visible, units, name, notes)


def _read(
    source: DataSource, array: str | None, skip_rows: int | None, skip_columns: int | None
) -> tuple[Matrix, bool]:
    if not isinstance(source, str | PathLike):
        try:
            return Matrix(np.asarray(source)), False
        except ValueError as error:
            raise InputError("the rows are ragged") from error
    path = Path(source)
    if path.is_file():
        return read_matrix(path, array, skip_rows, skip_columns)
    if str(source) in BUILT_IN:
        num_dims, num_samples, seed = BUILT_IN[str(source)]
        return Matrix(clusters(num_dims).sample(np.random.default_rng(seed), num_samples)), False
    if path.is_dir():
        raise InputError("it is a folder, not a data file")
    raise InputError(f"no such file as {path}. The built-in sets are {', '.join(BUILT_IN)}")

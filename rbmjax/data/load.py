"""One call for data from anywhere: an array, a file, a folder, or the name of a built-in set."""

from collections.abc import Sequence
from os import PathLike
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from rbmjax.core.errors import InputError, require_choice
from rbmjax.data.alphabets import ALPHABETS, Unknown, encode, letters_of
from rbmjax.data.dataset import Dataset
from rbmjax.data.formats.alignments import Insertions, Records, match_columns
from rbmjax.data.formats.pictures import Size, as_images, as_size
from rbmjax.data.labels import Label, LabelSource, load_labels, select
from rbmjax.data.missing import Missing, settle
from rbmjax.data.sources import name_of, read_source
from rbmjax.data.states import check_matrix, to_states
from rbmjax.model import Binary, Potts, Units

DataSource = Dataset | str | PathLike[str] | ArrayLike


def load_data(
    source: DataSource,
    *,
    num_colours: int | None = None,
    alphabet: str | None = None,
    insertions: Insertions | None = None,
    unknown: Unknown = "gap",
    threshold: float | None = None,
    draw: bool = False,
    seed: int = 0,
    image_shape: Size | None = None,
    size: int | Sequence[int] | None = None,
    labels: LabelSource | None = None,
    label_column: str | int | None = None,
    only: Label | Sequence[Label] | None = None,
    array: str | None = None,
    skip_rows: int | None = None,
    skip_columns: int | None = None,
    missing: Missing = "refuse",
) -> Dataset:
    """Read and check data, with one row per sample.

    Args:
        source: An array, a pandas frame, a sparse matrix, a file (.npy, .npz, HDF5, a table, VCF,
            .hapt, IDX or an alignment, also in .gz or .zip), a folder of pictures, or a name in
            `BUILT_IN`. A `Dataset` is kept as it is.
        num_colours: The values are colour indices from 0 up. By default they are 0/1 or ±1.
        alphabet: `protein`, `dna`, `rna`, or a dash and your own letters. Found by default.
        insertions: `drop` or `keep` lower case and dots. By default, as the file marks them.
        unknown: Letters outside the alphabet, such as X, become a `gap`, or `refuse` the file.
        threshold: The values are grey levels, and become 1 above this fraction of white. For IDX
            and pictures it is 0.5 by default.
        draw: The values are grey levels, and each becomes 1 with the probability that it gives.
        seed: Of those draws.
        image_shape: The height and width of the images, if they are stored as flat rows.
        size: Resize the images to this side, or height and width. They are cropped, not stretched.
        labels: An array or a file with one for each row, or a table that lists the rows' ids.
        label_column: Of that table: its heading, or its number from 1.
        only: Keep the rows that have one of these labels.
        array: Which array of an .npz or of an HDF5 file, or which file of a .zip.
        skip_rows: Lines at the top of a table that are not data. Found by default.
        skip_columns: Columns at the left of a table that are not data. Found by default.
        missing: For empty cells and NaN: `refuse` the source, `drop` their rows, `fill` them with
            their column's commonest value, or `keep` them and mark them in `Dataset.known`. With
            the last three, unknown letters count as missing too.

    >>> print(load_data([[1, -1, 1], [-1, -1, 1]]))
    array: 2 rows x 3 binary columns; ±1 read as 1/0
    """
    require_choice(get_args(Missing), missing=missing)
    if isinstance(source, Dataset):
        if missing == "refuse" and source.known is not None and not source.known.all():
            raise InputError(f"{source.name} has missing cells, and can only be clamped")
        return settle(source, missing)
    letters = None if alphabet is None else letters_of(alphabet)
    units = _check_values(num_colours, letters, threshold, draw, seed)
    require_choice(get_args(Insertions), insertions=insertions or "keep")
    require_choice(get_args(Unknown), unknown=unknown)
    if min(skip_rows or 0, skip_columns or 0) < 0:
        raise InputError("the rows and columns to skip cannot be negative")
    if label_column is not None and labels is None:
        raise InputError("--label-column is a column of --labels")
    new_shape, stored_shape, allow_missing = (
        as_size(size),
        as_size(image_shape),
        missing != "refuse",
    )
    if new_shape and (units != Binary() or allow_missing):
        raise InputError("colour indices and missing cells cannot be resized")

    name = name_of(source)
    try:
        found = read_source(source, array, skip_rows, skip_columns, new_shape)
        if isinstance(found, Records):
            if skip_rows or skip_columns or new_shape or stored_shape:
                raise InputError("it is an alignment, and takes no option of tables or images")
            if letters is None and num_colours == len(ALPHABETS["protein"]):
                letters = ALPHABETS["protein"]
            records = match_columns(found, insertions)
            matrix, letters = encode(records, letters, unknown, allow_missing)
            matrix = matrix._replace(names=np.array(records.names))
            units = _check_values(num_colours, letters, threshold, draw, seed)
        else:
            matrix = found
        check_matrix(matrix.values)
        matrix = as_images(matrix, stored_shape, new_shape)
        if matrix.is_grey and threshold is None and units == Binary():
            threshold = 0.5
        rule = np.random.default_rng(seed) if draw else threshold
        visible, known, notes = to_states(matrix, units.num_colours, rule, allow_missing)
        count, shape, tags = len(visible), matrix.values.shape[1:], None
        if (own_or_given := matrix.labels if labels is None else labels) is not None:
            tags, how = load_labels(own_or_given, count, matrix.names, label_column)
            notes += (how,) * (labels is not None)
        sides = shape if len(shape) == 2 and units == Binary() else None
        about_rows = tags, known, matrix.names, matrix.weights
        dataset = Dataset(
            visible, units, name, notes, sides, *about_rows, isinstance(found, Records)
        )
        if only is not None:
            kept = select(tags, only)
            dataset = dataset.take(kept, f"kept {len(kept):,} of {count:,} rows by their labels")
        return settle(dataset, missing)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error


def _check_values(
    num_colours: int | None, letters: str | None, threshold: float | None, draw: bool, seed: int
) -> Units:
    if num_colours is not None and not 2 <= num_colours <= 256:
        raise InputError(f"the number of colours must be from 2 to 256, not {num_colours}")
    if letters and num_colours not in (None, len(letters)):
        raise InputError(f"the alphabet {letters} has {len(letters)} colours, not {num_colours}")
    num_colours = len(letters) if letters else num_colours
    units = Potts(num_colours, letters) if num_colours and num_colours > 2 else Binary()
    if threshold is not None and not (0 <= threshold < 1 and units == Binary()):
        raise InputError(
            "a threshold is a fraction of white, from 0 to below 1, and gives 0/1 data"
        )
    if draw and (threshold is not None or units != Binary() or seed < 0):
        raise InputError("drawn grey levels take no threshold, no colours and no negative seed")
    return units

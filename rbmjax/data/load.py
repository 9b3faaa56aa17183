"""One call for data from anywhere: an array, a file, a folder, or the name of a built-in set."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any, get_args

import numpy as np
from numpy.typing import ArrayLike

from rbmjax.core.errors import InputError, require_choice
from rbmjax.data.alphabets import ALPHABETS, encode, letters_of
from rbmjax.data.dataset import Dataset
from rbmjax.data.formats.alignments import Insertions, Records, Unknown
from rbmjax.data.formats.pictures import Size, as_images, as_size
from rbmjax.data.labels import Label, LabelSource, load_labels, select
from rbmjax.data.missing import Missing, settle
from rbmjax.data.sources import Reader, name_of, open_source
from rbmjax.data.states import check_matrix, to_states
from rbmjax.model import Binary, Potts, Units

DataSource = Dataset | str | PathLike[str] | ArrayLike

_OF_READERS = "array", "skip_rows", "skip_columns", "insertions", "unknown"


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
    """Read and check data, with one row per sample. An option that would have no effect is refused.

    Args:
        source: An array, a pandas frame, a sparse matrix, a file (.npy, .npz, HDF5, a table, VCF,
            .hapt, IDX or an alignment, also in .gz or .zip), a folder of pictures, or a name in
            `BUILT_IN`. `register_format` adds other files. A `Dataset` is not read again, and
            takes only the options on colours, labels and missing cells.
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
    require_choice(get_args(Insertions), insertions=insertions or "keep")
    require_choice(get_args(Unknown), unknown=unknown)
    letters = None if alphabet is None else letters_of(alphabet)
    units = _check_values(num_colours, letters, threshold, draw, seed)
    if min(skip_rows or 0, skip_columns or 0) < 0:
        raise InputError("the rows and columns to skip cannot be negative")
    if label_column is not None and labels is None:
        raise InputError("--label-column is a column of --labels")
    new_shape, stored_shape = as_size(size), as_size(image_shape)
    allow_missing = missing != "refuse"
    if new_shape and (units != Binary() or allow_missing):
        raise InputError("colour indices and missing cells cannot be resized")
    of_reader = _given(
        array=array,
        skip_rows=skip_rows,
        skip_columns=skip_columns,
        insertions=insertions,
        unknown=unknown,
    )
    of_images = _given(size=new_shape, image_shape=stored_shape)

    name = source.name if isinstance(source, Dataset) else name_of(source)
    try:
        if isinstance(source, Dataset):
            of_values = _given(threshold=threshold, draw=draw or None)
            _refuse([*_unused(of_reader), *of_images, *of_values], "data that are read already")
            dataset = _with_units(source, units) if num_colours or letters else source
            if not allow_missing and source.known is not None and not source.known.all():
                raise InputError("it has missing cells, and can only be clamped")
            return settle(_labelled(dataset, labels, label_column, only), missing)

        reader = open_source(source, array)
        _refuse(_unused(of_reader, reader), reader.kind)
        taken = set(reader.options) - set(reader.used)
        found = reader.read(**{k: x for k, x in (of_reader | of_images).items() if k in taken})
        if isinstance(found, Records):
            _refuse(of_images, reader.kind)
            if letters is None and num_colours == len(ALPHABETS["protein"]):
                letters = ALPHABETS["protein"]
            matrix, letters = encode(found, letters, allow_missing)
            matrix = replace(matrix, names=np.array(found.names))
            units = _check_values(num_colours, letters, threshold, draw, seed)
        else:
            matrix = found
        if units != Binary():
            _refuse(of_images, "colour indices")
        matrix = as_images(check_matrix(matrix), stored_shape, new_shape)
        if matrix.is_grey and threshold is None and units == Binary():
            threshold = 0.5
        rule = np.random.default_rng(seed) if draw else threshold
        visible, known, notes = to_states(matrix, units.num_colours, rule, allow_missing)
        shape, own = matrix.values.shape[1:], None
        if labels is None and matrix.labels is not None:
            own, _ = load_labels(matrix.labels, len(visible))
        sides = shape if len(shape) == 2 and units == Binary() else None
        about_rows = own, known, matrix.names, matrix.weights
        dataset = Dataset(
            visible, units, name, notes, sides, *about_rows, isinstance(found, Records)
        )
        return settle(_labelled(dataset, labels, label_column, only), missing)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error


def options_for(
    source: DataSource, options: Mapping[str, Any], others: Iterable[DataSource | None]
) -> dict[str, Any]:
    """Of keywords of `load_data` that several sources share, those to pass for one of them.

    What it ignores is left out if one of the `others` takes it. What none takes stays, so that
    `load_data` refuses it.
    """
    given = _given(**{name: options.get(name) for name in _OF_READERS})

    def unused_by(source: DataSource) -> set[str]:
        try:
            return set(_unused(given, open_source(source, given.get("array"))))
        except InputError as error:
            raise InputError(f"{name_of(source)}: {error}") from error

    others = [other for other in others if other is not None and other is not source]
    unused = unused_by(source) if given and others else set()
    elsewhere = {name for other in others if unused for name in unused - unused_by(other)}
    return {name: value for name, value in options.items() if name not in elsewhere}


def _given(**options: Any) -> dict[str, Any]:
    """Those that differ from their defaults."""
    return {k: x for k, x in options.items() if x is not None and (k, x) != ("unknown", "gap")}


def _unused(given: Mapping[str, Any], reader: Reader | None = None) -> list[str]:
    """To skip 0 rows or columns is what every source does."""
    taken = () if reader is None else (*reader.options, *reader.used)
    return [name for name, value in given.items() if value and name not in taken]


def _refuse(options: Collection[str], kind: str) -> None:
    if options:
        flags = " and ".join(f"--{name.replace('_', '-')}" for name in options)
        raise InputError(f"{flags} would have no effect on {kind}")


def _with_units(dataset: Dataset, units: Units) -> Dataset:
    """The same rows as states of these units. Their own alphabet stays."""
    own, count = dataset.units.alphabet, units.num_colours
    if own and units.alphabet and own != units.alphabet:
        raise InputError(f"it has the alphabet {own}, not {units.alphabet}")
    if np.max(dataset.visible, initial=0) >= count:
        raise InputError(f"the data must be integers from 0 to {count - 1}")
    if count == dataset.units.num_colours and not units.alphabet:
        return dataset
    return dataset if units == dataset.units else dataset._replace(units=units)


def _labelled(
    dataset: Dataset,
    labels: LabelSource | None,
    column: str | int | None,
    only: Label | Sequence[Label] | None,
) -> Dataset:
    count = len(dataset.visible)
    if labels is not None:
        tags, how = load_labels(labels, count, dataset.names, column)
        dataset = dataset._replace(labels=tags, notes=(*dataset.notes, how))
    if only is None:
        return dataset
    kept = select(dataset.labels, only)
    return dataset.take(kept, f"kept {len(kept):,} of {count:,} rows by their labels")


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
    if seed and not draw:
        raise InputError("--draw-seed, the seed of load_data, would have no effect without --draw")
    return units

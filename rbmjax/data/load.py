"""One call for data from anywhere: an array, a file, a folder, or the name of a built-in set."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from typing import Protocol, get_args

import numpy as np
from numpy.typing import ArrayLike

from rbmjax.core.errors import InputError, require_choice
from rbmjax.data.alphabets import ALPHABETS, encode, letters_of
from rbmjax.data.dataset import Dataset
from rbmjax.data.formats.alignments import Insertions
from rbmjax.data.formats.format import Matrix
from rbmjax.data.formats.pictures import Size, as_images, as_size, default_threshold
from rbmjax.data.formats.records import Records, Unknown
from rbmjax.data.labels import Label, LabelSource, load_labels, select
from rbmjax.data.missing import KEPT, Missing, settle
from rbmjax.data.options import (
    VisibleUnits,
    given_options,
    refuse_options,
    units_for,
    unused_options,
)
from rbmjax.data.sites import Sites, of_reference
from rbmjax.data.sites.columns import arrange
from rbmjax.data.sites.files import SiteSource, listed_sites
from rbmjax.data.sources import name_of, of_samples, open_source
from rbmjax.data.states import check_matrix, to_states
from rbmjax.model import Binary, GaussianSites, Units

_LEAST_SCALE_OF_PIXELS = 0.5  # Of the typical one. A pixel that is seldom lit is no outlier then.


class Drawn(Protocol):
    """Such as `Samples`."""

    @property
    def visible(self) -> np.ndarray: ...


DataSource = Dataset | Drawn | str | PathLike[str] | Sequence[str] | ArrayLike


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
    genotypes: bool = False,
    sites: SiteSource | None = None,
    like: Sites | None = None,
    visible_units: VisibleUnits | None = None,
) -> Dataset:
    """Read and check data, with one row per sample. An option that would have no effect is refused.

    Args:
        source: An array, `Samples`, a list of sequences, a pandas frame, a sparse matrix, a file
            (.npy, .npz, HDF5, a table, VCF, PLINK, .hapt, IDX or an alignment, also in .gz or
            .zip), a folder of pictures, or a name in `BUILT_IN`. `register_format` adds other
            files. A `Dataset` is not read again, and takes only the options on colours, labels,
            sites and missing cells.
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
            their column's commonest value, or `keep` them and mark them in `Dataset.known`, as
            `model` does too. Unless they are refused, unknown letters count as missing.
        genotypes: Read a VCF as one row for each person, with the copies of ALT as three colours.
        sites: What the columns of an array or a table are: names, or a VCF, a .bim, or a table
            with the columns chromosome, position, ref and alt.
        like: The sites of a model. The columns are found by their names, and brought into its order
            and coding. Sites that the source lacks are refused, unless missing cells are kept.
        visible_units: With `gaussian`, the values are real numbers, and grey levels stay as they
            are. `fill` then takes the mean of a column.

    >>> print(load_data([[1, -1, 1], [-1, -1, 1]]))
    array: 2 rows x 3 binary columns; ±1 read as 1/0
    """
    require_choice(get_args(Missing), missing=missing)
    require_choice(get_args(Insertions), insertions=insertions or "keep")
    require_choice(get_args(Unknown), unknown=unknown)
    letters = None if alphabet is None else letters_of(alphabet)
    num_colours = num_colours or (3 if genotypes else None)
    units = units_for(num_colours, letters, threshold, draw, seed)
    if visible_units is not None:
        require_choice(get_args(VisibleUnits), visible_units=visible_units)
        of_colours = {"colours": num_colours, "alphabet": letters, "threshold": threshold}
        refuse_options(given_options(**of_colours, draw=draw), "real numbers")
        units = GaussianSites()
    if min(skip_rows or 0, skip_columns or 0) < 0:
        raise InputError("the rows and columns to skip cannot be negative")
    if label_column is not None and labels is None:
        raise InputError("--label-column is a column of --labels")
    new_shape, stored_shape = as_size(size), as_size(image_shape)
    allow_missing = missing != "refuse"
    if new_shape and (units.site_shape or allow_missing):
        raise InputError("colour indices and missing cells cannot be resized")
    of_reader = given_options(
        array=array,
        skip_rows=skip_rows,
        skip_columns=skip_columns,
        insertions=insertions,
        unknown=unknown,
        genotypes=genotypes,
        sites=sites,
    )
    of_images = given_options(size=new_shape, image_shape=stored_shape)

    source = of_samples(source)
    name = source.name if isinstance(source, Dataset) else name_of(source)
    try:
        if isinstance(source, Dataset):
            of_values = given_options(threshold=threshold, draw=draw or None)
            refuse_options(
                [*unused_options(of_reader), *of_images, *of_values], "data that are read already"
            )
            dataset = (
                _with_units(source, units) if num_colours or letters or visible_units else source
            )
            if not allow_missing and source.has_missing:
                raise InputError(
                    "it has missing cells, and can only be clamped, imputed or trained on: "
                    "here, pass --missing drop or fill"
                )
            if sites is not None or like is not None:
                matrix = Matrix(dataset.with_nan, dataset.notes, sites=dataset.sites)
                matrix = _placed(matrix, dataset.units, sites, like, missing)
                dataset = _with_matrix(dataset, matrix, allow_missing)
            return _framed(settle(_labelled(dataset, labels, label_column, only), missing))

        reader = open_source(source, array)
        refuse_options(unused_options(of_reader, reader), reader.kind)
        taken = set(reader.options) - set(reader.used)
        options = of_reader | of_images | given_options(num_colours=num_colours, like=like)
        found, records = reader.read(**{k: x for k, x in options.items() if k in taken}), None
        if isinstance(found, Records):
            refuse_options(of_images | given_options(visible_units=visible_units), reader.kind)
            if letters is None and num_colours == len(ALPHABETS["protein"]):
                letters = ALPHABETS["protein"]
            matrix, letters = encode(found, letters, allow_missing)
            records = np.array(found.marked or found.sequences, object)
            named = of_reference(found.names[0], records[0]) if found.marked else None
            matrix = replace(matrix, names=np.array(found.names), sites=named)
            units = units_for(num_colours, letters, threshold, draw, seed)
        else:
            matrix = found
            if (
                matrix.sites
                and matrix.sites.are_genotypes
                and not (num_colours or letters or visible_units)
            ):
                units = units_for(3, None, threshold, draw, seed)
        if units.site_shape:
            refuse_options(of_images, "colour indices")
        matrix = as_images(check_matrix(matrix), stored_shape, new_shape)
        if like is not None and like.names is None and not isinstance(source, str | PathLike):
            like = like if matrix.sites or sites is not None else None  # Then it goes unsaid.
        matrix = _placed(matrix, units, sites, like, missing)
        if matrix.is_grey and threshold is None and units == Binary():
            threshold = default_threshold(matrix.values)
        rule = np.random.default_rng(seed) if draw else threshold
        visible, known, notes, are_spins = to_states(matrix, _colours(units), rule, allow_missing)
        shape, own = matrix.values.shape[1:], None
        if labels is None and matrix.labels is not None:
            own, _ = load_labels(matrix.labels, len(visible))
        sides = shape if len(shape) == 2 and not units.site_shape else None
        about_rows = own, known, matrix.names, matrix.weights
        dataset = Dataset(visible, units, name, notes, sides, *about_rows, records is not None)
        named = matrix.sites
        if are_spins:
            named = replace(named or Sites(visible.shape[1]), are_spins=True)
        dataset = dataset._replace(sites=named, records=records)
        return _framed(settle(_labelled(dataset, labels, label_column, only), missing))
    except InputError as error:
        raise InputError(f"{name}: {error}") from error


def _placed(
    matrix: Matrix, units: Units, sites: SiteSource | None, like: Sites | None, missing: Missing
) -> Matrix:
    """With the `sites` that the user names, and then with those of a model."""
    own = matrix.sites
    if sites is not None:
        are_spins = own is not None and own.are_spins
        own = replace(listed_sites(sites, matrix.values[0].size), are_spins=are_spins)
    # A table does not say what it counts, but two alleles cannot give three values otherwise.
    is_table = sites is not None or (own is not None and own.ids is None)
    if own is not None and own.alleles is not None and is_table and _colours(units) == 3:
        own = replace(own, are_genotypes=all(x.count(",") < 2 for x in own.alleles))
        own = replace(own, are_genotypes=like.are_genotypes) if like and like.are_variants else own
    matrix = replace(matrix, sites=own)
    return matrix if like is None else arrange(matrix, like, missing in KEPT, missing != "refuse")


def _with_matrix(dataset: Dataset, matrix: Matrix, allow_missing: bool) -> Dataset:
    """The same rows, with the columns of the matrix that was made of them."""
    visible, known, *_ = to_states(matrix, _colours(dataset.units), None, allow_missing)
    shape = dataset.image_shape if visible.shape == dataset.visible.shape else None
    return dataset._replace(
        visible=visible, known=known, notes=matrix.notes, sites=matrix.sites, image_shape=shape
    )


def _with_units(dataset: Dataset, units: Units) -> Dataset:
    """The same rows as states of these units. Their own alphabet stays."""
    if units.is_real and not (dataset.units.is_real or dataset.is_alignment):
        return dataset._replace(visible=dataset.visible.astype(np.float32), units=units)
    if units.is_real != dataset.units.is_real:
        raise InputError(f"it was read as {'letters' if units.is_real else 'real numbers'}")
    if units.is_real:
        return dataset
    own, count = dataset.units.alphabet, units.num_colours
    if own and units.alphabet and own != units.alphabet:
        raise InputError(f"it has the alphabet {own}, not {units.alphabet}")
    if np.max(dataset.visible, initial=0) >= count:
        raise InputError(f"the data must be integers from 0 to {count - 1}")
    if count == dataset.units.num_colours and not units.alphabet:
        return dataset
    return dataset if units == dataset.units else dataset._replace(units=units)


def _colours(units: Units) -> int | None:
    return None if units.is_real else units.num_colours


def _framed(dataset: Dataset) -> Dataset:
    """Gaussian sites get their frame from the rows that are kept. Pixels share their units."""
    if not isinstance(dataset.units, GaussianSites) or dataset.units.frame is not None:
        return dataset
    least = _LEAST_SCALE_OF_PIXELS if dataset.image_shape else 0
    return dataset._replace(units=GaussianSites.of_data(dataset.visible, least))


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

"""What a file format is: how its files are known, what its reader gets, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from rbmjax.core.errors import InputError, require_choice
from rbmjax.data.sites import Sites

if TYPE_CHECKING:
    from rbmjax.data.formats.records import Records

OF_READERS = "array", "skip_rows", "skip_columns", "insertions", "unknown", "genotypes"
"""The keywords of `load_data` that only a reader can obey."""

OPTIONS = *OF_READERS, "size", "num_colours", "like"
"""All that a reader may take. The last three are also applied to what it returns."""


@dataclass(frozen=True)
class Matrix:
    """Numbers as a source holds them, what was skipped, and how to name the place of an entry.

    Attributes:
        values: One row or one image for each sample, with NaN where a cell is missing.
        notes: On how the source was understood. They are shown to the user.
        locate: The place of an entry in the source, by its row and its column, for messages.
        names: One for each row, as text.
        labels: One for each row.
        weights: One for each row.
        is_grey: The values are grey levels, which get a threshold by default.
        sites: What the columns are.
    """

    values: np.ndarray
    notes: tuple[str, ...] = ()
    locate: Callable[[int, int], str] = lambda row, column: f"row {row + 1}, column {column + 1}"
    names: np.ndarray | None = None
    labels: np.ndarray | None = None
    weights: np.ndarray | None = None
    is_grey: bool = False
    sites: Sites | None = None


@dataclass(frozen=True)
class DataFile:
    """A file as a reader gets it, unpacked from any .gz or .zip.

    Attributes:
        name: Without its folder, and without the suffix of the packing.
        content: Never empty.
        limit: The bytes to which it may expand, for a format that is compressed or sparse.
        folder: In which it lies.
    """

    name: str
    content: bytes
    limit: int
    folder: Path | None = None

    @property
    def text(self) -> str:
        return self.content.decode("utf-8-sig")

    def beside(self, name: str) -> str | None:
        """The text of another file in its folder, if that is there."""
        is_there = self.folder is not None and (path := self.folder / name).is_file()
        return path.read_text("utf-8-sig") if is_there else None

    def has_suffix(self, *suffixes: str) -> bool:
        return self.name.lower().endswith(tuple(suffix.lower() for suffix in suffixes))


@dataclass(frozen=True)
class Format:
    """A kind of data file. `register_format` makes it known.

    Attributes:
        name: For messages, such as "VCF".
        read: ``read(file, **options)`` returns the `Matrix` of a `DataFile`. A `ValueError` that
            it raises is reported as bad input, under the name of the file.
        suffixes: The ends of its files' names, each with its dot.
        recognise: Whether these bytes are such a file. It decides where the suffix does not.
        options: Those of `OPTIONS` that `read` takes. It gets only those that the user gave, and
            the user is refused the others.
        read_labels: The array that a file holds when it is given as labels. Without this
            function, such a file is read as a table of text.
        has_sites: Its files always say what their sites are, so the user cannot.
    """

    name: str
    read: Callable[..., "Matrix | Records"]
    suffixes: tuple[str, ...] = ()
    recognise: Callable[[bytes], bool] | None = None
    options: tuple[str, ...] = ()
    read_labels: Callable[[DataFile], np.ndarray] | None = None
    has_sites: bool = False

    def __post_init__(self) -> None:
        if isinstance(self.suffixes, str) or not all(x[:1] == "." for x in self.suffixes):
            raise InputError(f"suffixes are a tuple such as ('.txt',), not {self.suffixes!r}")
        for option in self.options:
            require_choice(OPTIONS, **{"an option of a format": option})

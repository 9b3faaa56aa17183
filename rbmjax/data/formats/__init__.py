"""The table of file formats. Each is one file of this folder, or comes from another package."""

from functools import cache
from importlib.metadata import entry_points
from typing import NoReturn

from rbmjax.core.errors import InputError
from rbmjax.data.formats import (
    alignments,
    hapt,
    hdf5,
    idx,
    npy,
    pictures,
    plink,
    sparse,
    strings,
    table,
    vcf,
)
from rbmjax.data.formats.archives import PACKINGS
from rbmjax.data.formats.format import DataFile, Format

ENTRY_POINTS = "rbmjax.formats"
"""The group in which an installed package names its `Format` objects, for the commands too."""


def _refused(name: str, suffixes: tuple[str, ...], advice: str) -> Format:
    def refuse(file: DataFile) -> NoReturn:
        raise InputError(advice)

    return Format(name, refuse, suffixes, read_labels=refuse)


_BUILT_IN = (
    npy.NPY,
    sparse.FORMAT,
    npy.NPZ,
    hdf5.FORMAT,
    vcf.FORMAT,
    plink.BED,
    plink.COUNTS,
    hapt.FORMAT,
    idx.FORMAT,
    alignments.FORMAT,
    strings.FORMAT,
    pictures.FORMAT,
    _refused(
        "a pickle",
        (".pkl", ".pickle", ".pt", ".pth", ".joblib"),
        "no file is ever unpickled: save it as .npy",
    ),
    _refused(
        "a workbook", (".xlsx", ".xls", ".ods"), "workbooks are not read: save the sheet as CSV"
    ),
)
_registered: list[Format] = []


def register_format(format: Format) -> None:
    """Let everything that takes data read this format, also from inside a .gz or a .zip.

    It goes before all formats that were known so far, and replaces a registered one of its name.
    To give it to the command `rbmjax`, name it in the entry points `rbmjax.formats` of a package.
    """
    _registered[:] = [_checked(format), *(x for x in _registered if x.name != format.name)]


def find_format(file: DataFile) -> Format:
    """By the file's suffix, then by its content. What no format claims is a table."""
    known = (*_registered, *_installed(), *_BUILT_IN)
    named = [x for x in known if file.has_suffix(*x.suffixes)]
    for format in named or known:
        if format.recognise(file.content) if format.recognise else bool(named):
            return format
    return named[0] if named else table.FORMAT


@cache
def _installed() -> tuple[Format, ...]:
    return tuple(_checked(point.load()) for point in entry_points(group=ENTRY_POINTS))


def _checked(format: Format) -> Format:
    if not isinstance(format, Format):
        raise InputError(f"a format is an rbmjax.data.Format, not {format!r}")
    if not (format.suffixes or format.recognise):
        raise InputError(f"{format.name} needs suffixes, or a function that recognises its files")
    if any(suffix.lower().endswith(PACKINGS) for suffix in format.suffixes):
        raise InputError(f"files are unpacked first: leave {', '.join(PACKINGS)} out of a suffix")
    return format

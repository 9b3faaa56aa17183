"""Results as text: sequences in FASTA, and tables in CSV."""

import codecs
import csv
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from rbmjax.data.alphabets import decode
from rbmjax.data.formats.cells import FORMULA_STARTS
from rbmjax.storage.atomic import PathName, check_output, write_atomically

FASTA_SUFFIXES = ".fasta", ".fa"


def save_sequences(
    path: PathName, visible: np.ndarray, alphabet: str, names: Sequence[str] | None = None
) -> None:
    """Write rows of colour indices as aligned FASTA, by default as sample_1, sample_2 and so on."""
    check_output(path, *FASTA_SUFFIXES)
    names = [f"sample_{n + 1}" for n in range(len(visible))] if names is None else names
    with write_atomically(path) as file:
        for name, sequence in zip(names, decode(visible, alphabet), strict=True):
            file.write(f">{' '.join(name.split())}\n{sequence}\n".encode())


def save_table(path: PathName, columns: Mapping[str, Iterable]) -> None:
    """Write CSV. Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    _save_csv(path, list(columns), (map(_cell, x) for x in zip(*columns.values(), strict=True)))


def save_rows(
    path: PathName, names: Iterable, headings: Sequence[str], values: np.ndarray, digits: int = 6
) -> None:
    """Write a matrix as CSV, with the names of its rows in a first column."""
    rows = (x.tolist() if x.dtype.kind in "iu" else [f"{y:.{digits}g}" for y in x] for x in values)
    lines = ([_cell(name), *row] for name, row in zip(names, rows, strict=True))
    _save_csv(path, ["name", *headings], lines)


def _save_csv(path: PathName, headings: Sequence[str], rows: Iterable[Iterable]) -> None:
    check_output(path, ".csv")
    with write_atomically(path) as file:
        writer = csv.writer(codecs.getwriter("utf-8")(file))
        writer.writerow(map(_cell, headings))
        writer.writerows(rows)


def _cell(value: object) -> object:
    return (
        f"'{value}"
        if isinstance(value, str) and value.lstrip(" ").startswith(FORMULA_STARTS)
        else value
    )

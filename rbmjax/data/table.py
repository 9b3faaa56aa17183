"""Delimited text, as people save it: find the matrix among titles, headers and id columns."""

import csv
import itertools
import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from rbmjax.errors import InputError

_DELIMITERS = {"\t": "tabs", ";": "semicolons", ",": "commas", " ": "spaces"}
_TEXT = math.inf  # Stands for a cell that is neither a number nor missing.
_WORDS = {"true": 1.0, "false": 0.0} | dict.fromkeys(["", "na", "n/a", "null", ".", "?"], math.nan)


class Matrix(NamedTuple):
    """Numbers as a file holds them, what was skipped, and how to name the place of an entry."""

    values: np.ndarray
    notes: tuple[str, ...] = ()
    locate: Callable[[int, int], str] = lambda row, column: f"row {row + 1}, column {column + 1}"


def parse_table(text: str, skip_rows: int | None = None, skip_columns: int | None = None) -> Matrix:
    """The table's numbers, with NaN for missing cells. Nothing is skipped without a note.

    `skip_rows` lines at the top and `skip_columns` columns at the left are not data. By default
    these are the lines of titles and names, and the columns of text or of row numbers. Columns of
    text at the right are skipped too.

    >>> table = parse_table("id;a;b\\nx;1,0;False\\ny;0;1\\n")
    >>> table.values.tolist(), table.notes
    ([[1.0, 0.0], [0.0, 1.0]], ('separated by semicolons', 'skipped 1 header line', ...))
    """
    numbered = list(enumerate(text.splitlines(), 1))[skip_rows:]
    lines = {number: line for number, line in numbered if line.strip(' \t;,"')}
    if not lines:
        raise InputError("there are no rows")
    delimiter = _find_delimiter(list(lines.values()))
    value_of = cache(_value)

    def cells(number: int) -> list[str]:
        line = " ".join(lines[number].split()) if delimiter == " " else lines[number]
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))

    rows = [np.fromiter(map(value_of, cells(number)), np.float32) for number in lines]
    num_headers = _count_headers(rows) if skip_rows is None else 0
    # A header that names the last column makes its empty cells missing values.
    with_names = list(lines.values())[max(num_headers - 1, 0) :]
    dangling = delimiter != " " and all(line.endswith(delimiter) for line in with_names)
    numbers, rows = list(lines)[num_headers:], rows[num_headers:]
    if not rows:
        raise InputError("no row holds numbers")
    for number, row in zip(numbers, rows, strict=True):
        if len(row) != len(rows[0]):
            raise InputError(
                f"the rows are ragged: line {number} has {len(row)} cells, and line {numbers[0]} "
                f"has {len(rows[0])}"
            )
    values = np.array(rows)[:, : -1 if dangling else None]
    first = _count_labels(values, _is_id) if skip_columns is None else skip_columns
    trailing = _count_labels(values[:, first:][:, ::-1], _is_text)
    values = values[:, first : values.shape[1] - trailing]

    def locate(row: int, column: int) -> str:
        return f"line {numbers[row]}, column {first + column + 1}"

    if (values == _TEXT).any():
        row, column = np.argwhere(values == _TEXT)[0]
        cell = cells(numbers[row])[first + column]
        raise InputError(f"{locate(row, column)} holds {cell[:40]!r}, which is not a number")
    skipped = {
        "header line": skip_rows or num_headers,
        "id column": first,
        "trailing text column": trailing,
        "blank line": len(numbered) - len(lines),
        "empty last column": int(dangling),
    }
    notes = [f"skipped {n} {what}{'s' * (n > 1)}" for what, n in skipped.items() if n]
    return Matrix(values, (f"separated by {_DELIMITERS[delimiter]}", *notes), locate)


def _find_delimiter(lines: list[str]) -> str:
    """Tab, semicolon or comma, in that order, if a middle line has it often enough. Else space.

    Often enough is half as often as the commonest, which may be a decimal comma or padding.
    """
    line = lines[min((len(lines) + 1) // 2, len(lines) - 1)].strip(" ")
    counts = {mark: line.count(mark) for mark in _DELIMITERS}
    counts[" "] = len(line.split()) - 1
    return next((mark for mark in "\t;," if 0 < 2 * counts[mark] >= max(counts.values())), " ")


def _value(cell: str) -> float:
    word = cell.strip().lower()
    if word in _WORDS:
        return _WORDS[word]
    try:
        return float(word.replace(",", ".").replace("−", "-"))
    except ValueError:
        return _TEXT


def _count_headers(rows: list[np.ndarray]) -> int:
    """The lines up to the last row of names that comes before any row of data."""
    count = 0
    for number, row in enumerate(rows):
        numeric = row[np.isfinite(row)]
        # Beside a text id, numbers in most columns are data, whatever their values.
        is_text = _TEXT in row and 2 * len(numeric) < len(rows[-1])
        if _is_counter(numeric) or (is_text and not np.isin(numeric, (-1, 0, 1)).any()):
            count = number + 1
        elif len(row) == len(rows[-1]) or _TEXT not in row:
            break
    return count


def _count_labels(values: np.ndarray, is_label: Callable[[np.ndarray], bool]) -> int:
    """The first columns that are labels. One column is always left."""
    return sum(1 for _ in itertools.takewhile(is_label, values.T[:-1]))


def _is_text(column: np.ndarray) -> bool:
    return bool((column == _TEXT).all())


def _is_id(column: np.ndarray) -> bool:
    return _is_text(column) or _is_counter(column)


def _is_counter(values: np.ndarray) -> bool:
    """0, 1, 2, 3, ... or the like. Three entries are too few: they could be genotypes."""
    return len(values) > 3 and bool(np.isfinite(values).all() and (np.diff(values) == 1).all())

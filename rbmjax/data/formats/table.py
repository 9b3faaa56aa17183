"""Delimited text and data frames: find the matrix among titles, headers and id columns."""

import csv
import itertools
import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

import numpy as np

from rbmjax.core.errors import InputError
from rbmjax.data.formats.format import Format, Matrix

_DELIMITERS = {"\t": "tabs", ";": "semicolons", ",": "commas", " ": "spaces"}
_TEXT = math.inf  # Stands for a cell that is neither a number nor missing.
_WORDS = {"true": 1.0, "false": 0.0} | dict.fromkeys(["", "na", "n/a", "null", ".", "?"], math.nan)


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
    lines = {number: line for number, line in numbered if not is_blank(line)}
    if not lines:
        raise InputError("there are no rows")
    delimiter = find_delimiter(list(lines.values()))
    value_of = cache(_value)

    @lru_cache(maxsize=1)
    def cells(number: int) -> list[str]:
        return split_cells(lines[number], delimiter)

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
    matrix = _between_labels(
        np.array(rows)[:, : -1 if dangling else None],
        skip_columns,
        lambda row, column: cells(numbers[row])[column],
        lambda row, column: f"line {numbers[row]}, column {column + 1}",
    )
    notes = (
        f"separated by {_DELIMITERS[delimiter]}",
        *_skipped({"header line": skip_rows or num_headers}),
        *matrix.notes,
        *_skipped({"blank line": len(numbered) - len(lines), "empty last column": int(dangling)}),
    )
    return replace(matrix, notes=notes)


def from_frame(frame: Any, skip_rows: int | None = None, skip_columns: int | None = None) -> Matrix:
    """A pandas frame, by the rules for the columns of a table. Its index names the rows."""
    frame = frame.iloc[skip_rows:]
    if frame.size == 0:
        return Matrix(np.zeros(frame.shape))
    value_of = cache(_value)

    def numbers(column: Any) -> np.ndarray:
        if column.dtype.kind in "biuf":
            return column.to_numpy(np.float32, na_value=np.nan)
        return np.where(column.isna(), np.nan, [value_of(str(cell)) for cell in column])

    matrix = _between_labels(
        np.stack([numbers(column) for _, column in frame.items()], 1, dtype=np.float32),
        skip_columns,
        lambda row, column: str(frame.iat[row, column]),
        lambda row, column: f"row {frame.index[row]}, column {frame.columns[column]}",
    )
    if matrix.names is None:
        return replace(matrix, names=np.array([str(name) for name in frame.index]))
    return matrix


def is_blank(line: str) -> bool:
    return not line.strip(' \t;,"')


def split_cells(line: str, delimiter: str) -> list[str]:
    line = " ".join(line.split()) if delimiter == " " else line
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))


def find_delimiter(lines: list[str]) -> str:
    """Tab, semicolon or comma, in that order, if a middle line has it often enough. Else space.

    Often enough is half as often as the commonest, which may be a decimal comma or padding.
    """
    line = lines[min((len(lines) + 1) // 2, len(lines) - 1)].strip(" ")
    counts = {mark: line.count(mark) for mark in _DELIMITERS}
    counts[" "] = len(line.split()) - 1
    return next((mark for mark in "\t;," if 0 < 2 * counts[mark] >= max(counts.values())), " ")


def _between_labels(
    values: np.ndarray,
    skip_columns: int | None,
    text_at: Callable[[int, int], str],
    place_of: Callable[[int, int], str],
) -> Matrix:
    """Cut the columns of ids and text off both sides. The most varied id names the rows."""
    first = _count_labels(values, _is_id) if skip_columns is None else skip_columns
    trailing = _count_labels(values[:, first:][:, ::-1], _is_text)
    kept = values[:, first : values.shape[1] - trailing]
    if (kept == _TEXT).any():
        row, column = np.argwhere(kept == _TEXT)[0] + (0, first)
        raise InputError(
            f"{place_of(row, column)} holds {text_at(row, column)[:40]!r}, which is not a number: "
            "if it is no data, pass --skip-rows or --skip-columns"
        )
    left = range(min(first, values.shape[1]))
    ids = [[text_at(row, column).strip() for column in left] for row in range(len(kept)) if left]
    names = max(np.transpose(ids)[::-1], key=lambda column: len(set(column))) if ids else None
    notes = _skipped({"id column": first, "trailing text column": trailing})
    return Matrix(kept, notes, lambda row, column: place_of(row, first + column), names)


def _skipped(counts: dict[str, int]) -> tuple[str, ...]:
    return tuple(f"skipped {n} {what}{'s' * (n > 1)}" for what, n in counts.items() if n)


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


FORMAT = Format(
    "a table",
    lambda file, **options: parse_table(file.text, **options),
    options=("skip_rows", "skip_columns"),
)

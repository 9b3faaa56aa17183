"""Delimited text and data frames: find the matrix among titles, headers and id columns."""

import itertools
import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

import numpy as np

from rbmjax.core.errors import InputError
from rbmjax.data.formats import plink
from rbmjax.data.formats.cells import (
    DELIMITERS,
    as_typed,
    find_delimiter,
    is_blank,
    number_lines,
    split_cells,
)
from rbmjax.data.formats.format import Format, Matrix
from rbmjax.data.sites import Sites, of_headings

_TEXT = math.inf  # Stands for a cell that is neither a number nor missing.
_WORDS = {"true": 1.0, "false": 0.0} | dict.fromkeys(["", "na", "n/a", "null", ".", "?"], math.nan)


def parse_table(text: str, skip_rows: int | None = None, skip_columns: int | None = None) -> Matrix:
    """The table's numbers, with NaN for missing cells. Nothing is skipped without a note.

    `skip_rows` lines at the top and `skip_columns` columns at the left are not data. By default
    these are the lines of titles and names, and the columns of text or of row numbers. Columns of
    text at the right are skipped too. The most varied of the skipped lines names the sites.

    >>> table = parse_table("id;a;b\\nx;1,0;False\\ny;0;1\\n")
    >>> table.values.tolist(), table.notes
    ([[1.0, 0.0], [0.0, 1.0]], ('separated by semicolons', 'skipped 1 header line', ...))
    """
    every = number_lines(text)
    numbered = every[skip_rows:]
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
    values = np.array(rows)[:, : -1 if dangling else None]
    above = (line for number, line in every if number < numbers[0] and not is_blank(line))
    matrix = _between_labels(
        values,
        _headings([split_cells(line, delimiter) for line in above], values.shape[1], dangling),
        skip_columns,
        lambda row, column: cells(numbers[row])[column],
        lambda row, column: f"line {numbers[row]}, column {column + 1}",
    )
    notes = (
        f"separated by {DELIMITERS[delimiter]}",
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
        [str(heading) for heading in frame.columns],
        skip_columns,
        lambda row, column: str(frame.iat[row, column]),
        lambda row, column: f"row {frame.index[row]}, column {frame.columns[column]}",
    )
    if matrix.names is None:
        return replace(matrix, names=np.array([str(name) for name in frame.index]))
    return matrix


def _headings(lines: list[list[str]], width: int, dangling: bool) -> list[str] | None:
    """R writes no heading above the names of the rows."""
    lines = [line[:-1] if dangling and not line[-1] else line for line in lines]
    fitting = [[""] * (width - len(x)) + x for x in lines if width - 1 <= len(x) <= width]
    best = max(fitting, key=lambda line: len(set(line) - {""}), default=None)
    return best if best and 2 * sum(map(bool, best)) >= width else None


def _between_labels(
    values: np.ndarray,
    headings: list[str] | None,
    skip_columns: int | None,
    text_at: Callable[[int, int], str],
    place_of: Callable[[int, int], str],
) -> Matrix:
    """Cut the columns of ids and text off both sides. The most varied id names the rows."""
    headings = headings and [as_typed(heading) for heading in headings]
    is_raw = tuple(x.lstrip("#") for x in (headings or [])[:6]) == plink.PEDIGREE
    by_default = len(plink.PEDIGREE) if is_raw else _count_labels(values, _is_id)
    first = by_default if skip_columns is None else skip_columns
    trailing = _count_labels(values[:, first:][:, ::-1], _is_text)
    kept = values[:, first : values.shape[1] - trailing]
    if (kept == _TEXT).any():
        row, column = np.argwhere(kept == _TEXT)[0] + (0, first)
        raise InputError(
            f"{place_of(row, column)} holds {text_at(row, column)[:40]!r}, which is not a number: "
            "if it is no data, pass --skip-rows or --skip-columns"
        )
    left = [1] if is_raw else range(min(first, values.shape[1]))
    ids = [[as_typed(text_at(row, column)) for column in left] for row in range(len(kept)) if left]
    names = max(np.transpose(ids)[::-1], key=lambda column: len(set(column))) if ids else None
    notes = _skipped({"id column": first, "trailing text column": trailing})
    own = (headings or [])[first : first + kept.shape[1]]
    sites = plink.of_raw_headings(own) if is_raw and own else _named(own)
    return Matrix(kept, notes, lambda row, x: place_of(row, first + x), names, sites=sites)


def _named(headings: list[str]) -> Sites | None:
    """Headings that only count the columns name nothing, and neither does a title among blanks."""
    counters = [[str(n) for n in range(start, start + len(headings))] for start in (0, 1)]
    is_named = 2 * sum(map(bool, headings)) > len(headings) and headings not in counters
    return of_headings(headings) if is_named else None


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

"""A table of mutants, with any measurements of them."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from rbmjax.core.errors import InputError
from rbmjax.data.formats.archives import list_some
from rbmjax.data.formats.cells import Column, split_table
from rbmjax.data.sources import read_array_or_text
from rbmjax.model.mutants import changes_of


class MutantTable(NamedTuple):
    mutants: list[str]
    measured: dict[str, np.ndarray]  # Its columns of numbers, by their headings. NaN where empty.


def read_mutants(path: Path) -> MutantTable:
    """The mutants are in the column that has most of them."""
    try:
        if not isinstance(text := read_array_or_text(path), str):
            raise InputError("it is an array, and mutants come as a table of text")
        columns = split_table(text)[0]
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from error
    chosen = max(columns, key=lambda column: sum(bool(changes_of(x)) for x in column))
    first = next((n for n, cell in enumerate(chosen) if changes_of(cell) is not None), None)
    if first is None:
        raise InputError(f"{path.name} has no column of mutants such as K27W or K27R:A31S")
    start = min(first, 1)  # Of what stands above the first mutant, one line is a heading.
    measured = {}
    for number, column in enumerate(columns, 1):
        values = _numbers(column[start:])
        is_count = np.array_equal(np.diff(values), np.ones(len(values) - 1))
        heading = (column[0] if start else "") or ("" if is_count else f"column {number}")
        if heading and 2 * np.isfinite(values).sum() > sum(map(bool, column[start:])):
            measured[heading] = values
    return MutantTable(list(chosen[start:]), measured)


def choose_measured(table: MutantTable, column: str | None) -> dict[str, np.ndarray]:
    """All columns of numbers, or the one that is named."""
    if column is None:
        return table.measured
    if column not in table.measured:
        others = list_some(list(table.measured)) or "none"
        raise InputError(f"the mutants have no column of numbers {column}. They have {others}")
    return {column: table.measured[column]}


def _numbers(cells: Column) -> np.ndarray:
    def number(cell: str) -> float:
        try:
            return float(cell.replace(",", ".").replace("−", "-"))
        except ValueError:
            return np.nan

    return np.array([number(cell) for cell in cells])

"""From delimited text to its lines and cells."""

import csv
import re
import unicodedata
from itertools import zip_longest

from rbmjax.core.errors import InputError

DELIMITERS = {"\t": "tabs", ";": "semicolons", ",": "commas", " ": "spaces"}

FORMULA_STARTS = "=", "+", "-", "@", "\t", "\r"
"""A spreadsheet runs a cell that begins so, unless an apostrophe stands before it."""

Column = tuple[str, ...]

_QUOTED = re.compile(r'(?<![^\s,;])"(?:[^"]|"")*+"(?![^\s,;])')
_LINE_END = re.compile(r"\r\n|\r|\n")


def number_lines(text: str) -> list[tuple[int, str]]:
    """A quoted cell may span lines. Those are joined, under the number of the first.

    >>> number_lines('"a\\nb",c\\n1,0\\n')
    [(1, '"a b",c'), (3, '1,0')]
    """
    if '"' in text:  # NUL stands for the joins, until they are counted.
        text = _QUOTED.sub(lambda cell: _LINE_END.sub("\0", cell[0]), text)
    lines, joins = [], 0
    for number, line in enumerate(_LINE_END.split(text.removesuffix("\n").removesuffix("\r")), 1):
        count = line.count("\0") if '"' in line else 0
        lines.append((number + joins, line.replace("\0", " ") if count else line))
        joins += count
    return lines


def is_blank(line: str) -> bool:
    return not line.strip(' \t;,"\f')


def split_cells(line: str, delimiter: str) -> list[str]:
    line = " ".join(line.split()) if delimiter == " " else line
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))


def find_delimiter(lines: list[str]) -> str:
    """Tab, semicolon or comma, in that order, if a middle line has it often enough. Else space.

    Often enough is half as often as the commonest, which may be a decimal comma or padding. What
    stands in quotes does not count, and a mark that the lines beside it lack comes last.

    >>> find_delimiter(['"Smith, J., of Old Town";1'])
    ';'
    """
    middle = min((len(lines) + 1) // 2, len(lines) - 1)
    line, *others = (_QUOTED.sub("x", lines[n]).strip(" ") for n in (middle, middle - 1, -1))
    counts = {mark: line.count(mark) for mark in DELIMITERS}
    counts[" "] = len(line.split()) - 1
    marks = [mark for mark in DELIMITERS if 0 < 2 * counts[mark] >= max(counts.values())]
    return max(marks, key=lambda mark: all(mark in x for x in others), default=" ")


def split_table(text: str) -> tuple[list[Column], list[str], str]:
    """The columns of a table of text that are not empty, its lines, and its delimiter."""
    if not (lines := [line for _, line in number_lines(text) if not is_blank(line)]):
        raise InputError("there are no rows")
    delimiter = find_delimiter(lines)
    rows = ([as_typed(cell) for cell in split_cells(line, delimiter)] for line in lines)
    return [column for column in zip_longest(*rows, fillvalue="") if any(column)], lines, delimiter


def as_typed(cell: str) -> str:
    """Without padding, and without the apostrophe that keeps it from being a formula."""
    cell = unicodedata.normalize("NFC", cell.strip())
    return cell[1:] if cell[:1] == "'" and cell[1:].startswith(FORMULA_STARTS) else cell

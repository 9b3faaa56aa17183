"""One row on each line, with nothing between its digits, and perhaps a name before them."""

import re

import numpy as np

from rbmjax.core.errors import InputError
from rbmjax.data.formats.cells import is_blank, number_lines
from rbmjax.data.formats.format import DataFile, Format, Matrix

_LINE = re.compile(r"""\s*(?:"?([^\s,;"]+)"?[\s,;]+)?["']?([\d?.N-]+)"?[\s,;]*""", re.ASCII)
_SIZES = re.compile(r"\s*\d+\s+\d+\s*")  # The first line of PHYLIP.
_PEEK = 2**20


def _is_strings(content: bytes) -> bool:
    """Numbers have no leading zeros, and no colour or grey level has over five digits."""
    lines = content[:_PEEK].decode("utf-8-sig", "replace").splitlines()
    lines = [line for line in lines[: -1 if len(content) > _PEEK else None] if not is_blank(line)]
    found = [_LINE.fullmatch(line) for line in lines[len(lines) > 1 :][:100]]  # After a heading.
    strings = [x[2] for x in found if x]
    if not strings or len(strings) < len(found) or any(re.match(r"-?\d\.\d+$", x) for x in strings):
        return False
    is_bits = len(set(map(len, strings))) == 1 and set("".join(strings)) <= {"0", "1"}
    return any(len(x) > 5 or re.match(r"0\d", x) or (is_bits and len(x) > 3) for x in strings)


def _read(file: DataFile, skip_rows: int | None = None) -> Matrix:
    lines = [(n, x) for n, x in number_lines(file.text)[skip_rows:] if not is_blank(x)]
    if not lines:
        raise InputError("there are no rows")
    first, last = _LINE.fullmatch(lines[0][1]), _LINE.fullmatch(lines[-1][1])
    is_other = not first or not last or len(first[2]) != len(last[2])
    has_heading = len(lines) > 1 and is_other and (not first or _SIZES.fullmatch(lines[0][1]))
    lines = lines[bool(has_heading) :]
    names, strings = [], []
    for number, line in lines:
        if not (found := _LINE.fullmatch(line)):
            raise InputError(f"line {number:,} is not a string of digits, as the others are")
        names.append(found[1])
        strings.append(found[2])
        if len(found[2]) != len(strings[0]):
            raise InputError(
                f"the rows are ragged: line {number:,} has {len(found[2]):,} digits, and line "
                f"{lines[0][0]:,} has {len(strings[0]):,}. A spreadsheet drops leading zeros"
            )
    codes = np.frombuffer("".join(strings).encode(), np.uint8).reshape(len(strings), -1)
    values = codes - np.uint8(ord("0"))
    return Matrix(
        np.where(values > 9, np.float16(np.nan), values) if values.max() > 9 else values,
        ("a site for each digit", *["skipped 1 header line"] * bool(has_heading)),
        lambda row, column: f"line {lines[row][0]}, digit {column + 1}",
        np.array(names) if all(names) else None,
    )


FORMAT = Format("strings of digits", _read, recognise=_is_strings, options=("skip_rows",))

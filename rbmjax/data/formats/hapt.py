"""Haplotypes as text: a table whose first two columns are the kind and the id of the row."""

from rbmjax.data.formats.format import DataFile, Format, Matrix
from rbmjax.data.formats.table import parse_table


def read(file: DataFile, skip_rows: int | None = None, skip_columns: int = 2) -> Matrix:
    return parse_table(file.text, skip_rows, skip_columns)


FORMAT = Format("a table of haplotypes", read, (".hapt",), options=("skip_rows", "skip_columns"))

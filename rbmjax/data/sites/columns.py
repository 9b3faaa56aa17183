"""Bring the columns of a matrix into the order and the coding of a model's sites."""

from dataclasses import replace

import numpy as np

from rbmjax.core.errors import InputError
from rbmjax.data.formats.format import Matrix
from rbmjax.data.sites.identity import Sites
from rbmjax.data.sites.matching import ABSENT, match_sites


def arrange(matrix: Matrix, like: Sites, may_lack: bool, allow_missing: bool) -> Matrix:
    """The matrix with the sites `like`, if those have names. Cells that it lacks become NaN."""
    values: np.ndarray = matrix.values.reshape(len(matrix.values), -1)
    columns, recodings, notes = match_sites(like, matrix.sites or Sites(values.shape[1]), may_lack)
    matrix = replace(matrix, notes=(*matrix.notes, *(x for x in notes if x not in matrix.notes)))
    if columns is None:
        fits = like.names is not None and like.count == values.shape[1]
        return replace(matrix, sites=replace(like, labels=())) if fits else matrix

    def locate(row: int, site: int) -> str:
        return matrix.locate(row, int(columns[site]))

    if not np.array_equal(columns, np.arange(values.shape[1])) or recodings:
        values = values[:, columns]
    if recodings or ABSENT in columns:
        values = values.astype(np.promote_types(values.dtype, np.float16))
        values[:, columns == ABSENT] = np.nan
    off = -1 if recodings and (values == -1).any() else 0  # The value of REF.
    for site, recoding in recodings.items():
        old = values[:, site].copy()
        for value, new in enumerate(recoding):
            rows = old == (value or off)
            if np.isnan(new) and rows.any() and not allow_missing:
                raise InputError(
                    f"{locate(int(rows.argmax()), site)} has an allele that the model's "
                    f"{like.headings[site]} lacks: pass --missing drop for such rows, or fill"
                )
            values[rows, site] = new or off
    if values.size == matrix.values.size:  # Images keep their shape.
        values = values.reshape(matrix.values.shape)
    return replace(matrix, values=values, locate=locate, sites=replace(like, labels=()))

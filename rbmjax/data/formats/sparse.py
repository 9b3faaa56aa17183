"""SciPy's sparse matrices, in memory or as `scipy.sparse.save_npz` writes them."""

import math
from typing import Any

import numpy as np
import scipy.sparse

from rbmjax.core.errors import InputError
from rbmjax.data.formats import npy
from rbmjax.data.formats.format import DataFile, Format, Matrix
from rbmjax.data.formats.limits import MOST_BYTES, allowance, require_within
from rbmjax.model.states import are_among


def from_sparse(matrix: Any) -> Matrix:
    """Dense, in one byte for each cell if the values fit."""
    limit = allowance(MOST_BYTES)
    require_within(math.prod(matrix.shape), limit)
    entries = matrix.tocoo(copy=True)
    entries.sum_duplicates()
    if are_among(entries.data, 0, 255).all():
        entries = entries.astype(np.uint8)
    require_within(math.prod(matrix.shape) * entries.dtype.itemsize, limit)
    return Matrix(entries.toarray(), (f"sparse, with {entries.nnz:,} entries",))


def _is_saved_matrix(content: bytes) -> bool:
    return npy.is_npz(content) and {"format", "shape", "data"} <= set(npy.Arrays(content, 0))


def _read_saved_matrix(file: DataFile) -> Matrix:
    """`scipy.sparse.load_npz` would take the headers and the indices on trust."""
    arrays = npy.Arrays(file.content, file.limit)
    kind, shape = arrays["format"].astype(str).item(), tuple(map(int, arrays["shape"].ravel()))
    if kind in ("csr", "csc") and {"indices", "indptr"} <= set(arrays):
        build = scipy.sparse.csr_array if kind == "csr" else scipy.sparse.csc_array
        matrix = build((arrays["data"], arrays["indices"], arrays["indptr"]), shape)
        matrix.check_format(full_check=True)
    elif kind == "coo" and {"row", "col"} <= set(arrays):
        matrix = scipy.sparse.coo_array((arrays["data"], (arrays["row"], arrays["col"])), shape)
    else:
        raise InputError(f"a sparse matrix is read as csr, csc or coo, and this is {kind}")
    return from_sparse(matrix)


FORMAT = Format("a sparse matrix", _read_saved_matrix, npy.SUFFIXES, _is_saved_matrix)

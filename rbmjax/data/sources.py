"""Find the reader of a source: an object in memory, a file, a folder or a built-in set."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import issparse

from rbmjax.core.errors import InputError
from rbmjax.data import mnist
from rbmjax.data.clusters import clusters
from rbmjax.data.files import read_array_or_text, read_matrix
from rbmjax.data.formats import pictures
from rbmjax.data.formats.alignments import Records
from rbmjax.data.formats.matrix import Matrix
from rbmjax.data.formats.sparse import from_sparse
from rbmjax.data.formats.table import from_frame

_CLUSTERS = {
    f"clusters{num_dims}d{suffix}": (num_dims, num_samples, seed)
    for num_dims in (1, 2, 3)
    for seed, (suffix, num_samples) in enumerate([("", 5000), ("-test", 2000)])
}
BUILT_IN = (*_CLUSTERS, *mnist.PARTS)


def name_of(source: Any) -> str:
    if isinstance(source, str | PathLike):
        return Path(source).name
    return "frame" if _is_frame(source) else "array"


def read_source(
    source: Any,
    array: str | None,
    skip_rows: int | None,
    skip_columns: int | None,
    size: pictures.Size | None,
) -> Matrix | Records:
    if _is_frame(source):
        return from_frame(source.iloc[skip_rows:], skip_columns)
    if issparse(source):
        return from_sparse(source)
    if not isinstance(source, str | PathLike):
        try:
            return Matrix(np.asarray(source))
        except ValueError as error:
            raise InputError("the rows are ragged") from error
    path = Path(source)
    if path.is_file() and path.suffix.lower() not in pictures.SUFFIXES:
        return read_matrix(path, array, skip_rows, skip_columns)
    # Before folders, since a run folder is often named after its data. ./mnist is a folder.
    if source in _CLUSTERS:
        num_dims, num_samples, seed = _CLUSTERS[str(source)]
        return Matrix(clusters(num_dims).sample(np.random.default_rng(seed), num_samples))
    if source in mnist.PARTS:
        images, digits = (np.asarray(read_array_or_text(x)) for x in mnist.find_mnist(str(source)))
        return Matrix(images, labels=digits, is_grey=True)
    if path.exists():
        return pictures.read_pictures(path, size)
    raise InputError(f"no such file as {path}. The built-in sets are {', '.join(BUILT_IN)}")


def _is_frame(source: Any) -> bool:
    return hasattr(source, "iloc") and hasattr(source, "columns")

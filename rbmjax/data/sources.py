"""Find the reader of a source: an object in memory, a file, a folder or a built-in set."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import issparse

from rbmjax.core.errors import InputError
from rbmjax.data import mnist
from rbmjax.data.clusters import clusters
from rbmjax.data.dataset import Dataset
from rbmjax.data.formats import find_format, pictures, sparse, table
from rbmjax.data.formats.archives import damage_as_bad_input, unpack
from rbmjax.data.formats.format import DataFile, Matrix
from rbmjax.data.formats.records import Records

_CLUSTERS = {
    f"clusters{num_dims}d{suffix}": (num_dims, num_samples, seed)
    for num_dims in (1, 2, 3)
    for seed, (suffix, num_samples) in enumerate([("", 5000), ("-test", 2000)])
}
BUILT_IN = (*_CLUSTERS, *mnist.PARTS)


class Reader(NamedTuple):
    """A source that is ready to be read."""

    kind: str  # For messages.
    read: Callable[..., Matrix | Records]
    options: tuple[str, ...] = ()  # The keywords of `load_data` that `read` takes.
    used: tuple[str, ...] = ()  # Those that have had their effect already.
    has_sites: bool = False


def name_of(source: Any) -> str:
    if isinstance(source, str | PathLike):
        return Path(source).name
    return "frame" if _is_frame(source) else "sequences" if _are_sequences(source) else "array"


def of_samples(source: Any) -> Any:
    """The rows of `Samples`, as a `Dataset` if they know their sites. Anything else as it is."""
    if not (hasattr(source, "visible") and hasattr(source, "verdict")):
        return source
    if not hasattr(source, "units"):
        return source.visible
    about = {"labels": source.labels, "names": source.names}
    dataset = Dataset(source.visible, source.units, "samples", (), **about)
    return dataset._replace(sites=source.sites, is_alignment=bool(source.units.alphabet))


def open_source(source: Any, array: str | None = None) -> Reader:
    """`array` may name a file in a .zip."""
    if _is_frame(source):
        return Reader("a frame", partial(table.from_frame, source), table.FORMAT.options)
    if issparse(source):
        return Reader(sparse.FORMAT.name, partial(sparse.from_sparse, source))
    if _are_sequences(source):
        text = "".join(f">sequence_{n}\n{x}\n" for n, x in enumerate(source, 1))
        return _reader_of(unpack("sequences.fasta", text.encode(), None)[0], False)
    if not isinstance(source, str | PathLike):
        return Reader("an array", partial(_from_array, source))
    path = Path(source)
    if path.is_file():
        return _open_file(path, array)
    # Before folders, since a run folder is often named after its data. ./mnist is a folder.
    if source in BUILT_IN:
        return Reader("a built-in set", partial(_read_built_in, str(source)))
    if path.is_dir():
        return Reader("a folder", partial(pictures.read_folder, path), pictures.FORMAT.options)
    raise InputError(f"no such file as {path}. The built-in sets are {', '.join(BUILT_IN)}")


def read_array_or_text(path: Path) -> np.ndarray | str:
    """A file that has no table of samples to be found in it. Of several arrays, `labels`."""
    file, _ = unpack(path.name, path.read_bytes(), "labels")
    with damage_as_bad_input(file.name):
        read = find_format(file).read_labels
        return file.text if read is None else read(file)


def _open_file(path: Path, array: str | None) -> Reader:
    file, is_chosen = unpack(path.name, path.read_bytes(), array)
    return _reader_of(replace(file, folder=path.parent), is_chosen)


def _reader_of(file: DataFile, is_chosen: bool) -> Reader:
    with damage_as_bad_input(file.name):
        format = find_format(file)

    def read(**options: Any) -> Matrix | Records:
        with damage_as_bad_input(file.name):
            found = format.read(file, **options)
        if not isinstance(found, Matrix | Records):
            raise TypeError(f"the reader of {format.name} must return a Matrix, not {type(found)}")
        return found

    return Reader(format.name, read, format.options, ("array",) * is_chosen, format.has_sites)


def _from_array(source: Any) -> Matrix:
    try:
        return Matrix(np.asarray(source))
    except ValueError as error:
        raise InputError("the rows are ragged") from error


def _read_built_in(name: str) -> Matrix:
    if name in _CLUSTERS:
        num_dims, num_samples, seed = _CLUSTERS[name]
        return Matrix(clusters(num_dims).sample(np.random.default_rng(seed), num_samples))
    images, digits = (np.asarray(read_array_or_text(x)) for x in mnist.find_mnist(name))
    return Matrix(images, labels=digits, is_grey=True)


def _is_frame(source: Any) -> bool:
    return hasattr(source, "iloc") and hasattr(source, "columns")


def _are_sequences(source: Any) -> bool:
    is_flat = isinstance(source, list | tuple) or getattr(source, "ndim", None) == 1
    return is_flat and len(source) > 0 and all(isinstance(x, str) for x in source)

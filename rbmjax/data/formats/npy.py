"""NumPy's .npy and .npz, within the limits. Nothing is unpickled."""

import io
import math
import zipfile
from collections.abc import Iterator, Mapping
from typing import IO

import numpy as np
from numpy.lib import format as npy

from rbmjax.core.errors import InputError
from rbmjax.data.formats.archives import choose, open_member
from rbmjax.data.formats.format import DataFile, Format, Matrix

SUFFIXES = ".npy", ".npz"
"""Either may hold either, since NumPy writes to an open file whatever its name."""


class Arrays(Mapping[str, np.ndarray]):
    """Those of an .npz, each read when it is asked for."""

    def __init__(self, content: bytes, limit: int) -> None:
        self._archive = zipfile.ZipFile(io.BytesIO(content))
        self._members = {x.filename.removesuffix(".npy"): x for x in self._archive.infolist()}
        self._limit = limit

    def __getitem__(self, name: str) -> np.ndarray:
        member = self._members[name]
        with open_member(self._archive, member, self._limit) as file:
            return read_npy(file, member.file_size)

    def __contains__(self, name: object) -> bool:
        return name in self._members

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)


def read_npy(file: IO[bytes], size: int) -> np.ndarray:
    """From a file of `size` bytes. NumPy itself would first allocate what the header claims."""
    is_first = npy.read_magic(file) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0)(file)
    if dtype.hasobject:
        raise InputError("it holds Python objects, which are never unpickled: save numbers or text")
    if math.prod(shape) * max(dtype.itemsize, 1) > size:
        raise InputError(f"its header gives the shape {shape}, but it has only {size:,} bytes")
    file.seek(0)
    return npy.read_array(file, allow_pickle=False)


def is_npz(content: bytes) -> bool:
    return content.startswith((b"PK\3\4", b"PK\5\6"))  # A zip's first member, or its end.


def _read_one(file: DataFile) -> np.ndarray:
    return read_npy(io.BytesIO(file.content), len(file.content))


def _read_chosen(file: DataFile, array: str | None = None) -> Matrix:
    arrays = Arrays(file.content, file.limit)
    name = choose(arrays, array, "arrays")
    return Matrix(arrays[name], (f"the array {name}",) * (len(arrays) > 1))


def _read_labels(file: DataFile) -> np.ndarray:
    arrays = Arrays(file.content, file.limit)
    return arrays["labels" if "labels" in arrays else choose(arrays, None, "arrays")]


NPY = Format(
    "one array",
    lambda file: Matrix(_read_one(file)),
    SUFFIXES,
    lambda content: content.startswith(npy.MAGIC_PREFIX),
    read_labels=_read_one,
)
NPZ = Format("named arrays", _read_chosen, SUFFIXES, is_npz, ("array",), _read_labels)

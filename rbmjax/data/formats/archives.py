"""Unpack .gz, .zip, .npy and .npz within the limits. Nothing is unpickled."""

import csv
import gzip
import io
import math
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePath
from tokenize import TokenError
from typing import IO

import numpy as np
from numpy.lib import format as npy

from rbmjax.core.errors import InputError
from rbmjax.data.formats.limits import require_within

DAMAGE = (
    *(ValueError, EOFError, NotImplementedError, SyntaxError, TokenError, csv.Error),
    *(zipfile.BadZipFile, gzip.BadGzipFile, zlib.error),
)
"""What the libraries raise on a file that is cut short, or is not what its name says."""

_CHUNK = 2**22


class Arrays(Mapping[str, np.ndarray]):
    """Those of an .npz, each read when it is asked for."""

    def __init__(self, content: bytes, limit: int) -> None:
        self._archive = zipfile.ZipFile(io.BytesIO(content))
        self._members = {x.filename.removesuffix(".npy"): x for x in self._archive.infolist()}
        self._limit = limit

    def __getitem__(self, name: str) -> np.ndarray:
        member = self._members[name]
        with _open_member(self._archive, member, self._limit) as file:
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


def gunzip(content: bytes, limit: int) -> bytes:
    """Gzip does not state its size reliably, so a first pass counts and keeps nothing."""
    with gzip.open(io.BytesIO(content)) as file:
        while file.read(_CHUNK):
            require_within(file.tell(), limit)
        size = file.tell()
        file.seek(0)
        return file.read(size)


def unzip(content: bytes, wanted: str | None, limit: int) -> tuple[PurePath, bytes]:
    """The name and the content of the only file, or of the `wanted` one."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        # macOS adds hidden files to every archive that it makes.
        names = [n for n in archive.namelist() if n.rpartition("/")[2][:1] not in ("", ".")]
        member = archive.getinfo(names[0] if len(names) == 1 else choose(names, wanted, "files"))
        with _open_member(archive, member, limit) as file:
            return PurePath(member.filename.lower()), file.read(member.file_size)


def choose(present: Iterable[str], wanted: str | None, kind: str) -> str:
    """The `wanted` name, which may be left out if there is only one."""
    names = list(present)
    if not names:
        raise InputError(f"it holds no {kind}")
    if wanted is None and len(names) == 1:
        return names[0]
    if wanted is None or wanted not in names:
        raise InputError(f"it holds the {kind} {list_some(names)}: choose one with --array")
    return wanted


def list_some(names: list[str]) -> str:
    return ", ".join(names[:20]) + ", ..." * (len(names) > 20)


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, limit: int) -> IO[bytes]:
    require_within(member.file_size, limit)
    # Python does not bound what the other methods expand to.
    is_plain = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    if member.flag_bits & 1 or not is_plain:
        raise InputError(f"{member.filename} is encrypted or packed in a rare way: unpack it first")
    return archive.open(member)

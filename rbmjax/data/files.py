"""Read a data file by its name or its first bytes, also from inside a .gz or a .zip."""

import io
import math
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import NamedTuple

import numpy as np

from rbmjax.core.errors import InputError
from rbmjax.data.formats import hdf5, sparse, vcf
from rbmjax.data.formats.alignments import Records, is_alignment, parse_alignment
from rbmjax.data.formats.archives import DAMAGE, Arrays, choose, gunzip, read_npy, unzip
from rbmjax.data.formats.limits import allowance
from rbmjax.data.formats.matrix import Matrix
from rbmjax.data.formats.table import parse_table

_IDX_MAGIC = b"\0\0\x08"  # Two zero bytes, then the code of unsigned bytes.
_NOT_READ = {
    (".pkl", ".pickle", ".pt", ".pth", ".joblib"): "no file is ever unpickled: save it as .npy",
    (".xlsx", ".xls", ".ods"): "workbooks are not read: save the sheet as CSV",
}


class _Content(NamedTuple):
    suffix: str
    data: bytes
    limit: int  # On what it may expand to.

    @property
    def is_npz(self) -> bool:
        return self.suffix in (".npy", ".npz") and self.data.startswith(b"PK")


def read_matrix(
    path: Path,
    array: str | None = None,
    skip_rows: int | None = None,
    skip_columns: int | None = None,
) -> Matrix | Records:
    """The file's numbers or sequences."""
    with _opened(path, array) as content:
        suffix, data, limit = content
        if content.is_npz:
            arrays = Arrays(data, limit)
            if sparse.is_saved_matrix(arrays):
                return sparse.read_saved_matrix(arrays)
            name = choose(arrays, array, "arrays")
            return Matrix(arrays[name], (f"the array {name}",) * (len(arrays) > 1))
        if suffix in hdf5.SUFFIXES:
            return hdf5.read_samples(io.BytesIO(data), array, limit)
        if suffix == ".bcf" or data.startswith(vcf.MAGIC):
            return vcf.read_haplotypes(data)
        if (values := _read_array(content)) is not None:
            return Matrix(values, is_grey=data.startswith(_IDX_MAGIC))
        if suffix == ".hapt" and skip_columns is None:
            skip_columns = 2
        text = data.decode("utf-8-sig")
        if suffix == ".vcf":
            return vcf.read_haplotypes(text.lstrip().encode())
        if is_alignment(suffix, text):
            return parse_alignment(suffix, text)
        return parse_table(text, skip_rows, skip_columns)


def read_array_or_text(path: Path) -> np.ndarray | str:
    """A file that has no table of samples to be found in it. Of several arrays, `labels`."""
    with _opened(path, "labels") as content:
        if content.is_npz:
            arrays = Arrays(content.data, content.limit)
            return arrays["labels" if "labels" in arrays else choose(arrays, None, "arrays")]
        values = _read_array(content)
        return content.data.decode("utf-8-sig") if values is None else values


@contextmanager
def _opened(path: Path, member: str | None) -> Iterator[_Content]:
    """Unpacked. Damage met while parsing it is bad input too."""
    name, data = PurePath(path.name.lower()), path.read_bytes()
    limit = allowance(len(data))
    try:
        if name.suffix == ".zip":
            name, data = unzip(data, member, limit)
        if name.suffix in (".gz", ".bgz", ".bcf"):
            data = gunzip(data, limit)
            name = name if name.suffix == ".bcf" else name.with_suffix("")
        if not data:
            raise InputError("the file is empty")
        for suffixes, advice in _NOT_READ.items():
            if name.suffix in suffixes:
                raise InputError(advice)
        yield _Content(name.suffix, data, limit)
    except InputError:
        raise
    except UnicodeDecodeError as error:
        raise InputError("it is in no known format, nor UTF-8 text: save it as UTF-8") from error
    except DAMAGE as error:
        raise InputError(f"it cannot be read as {name.suffix or 'a table'}: {error}") from error


def _read_array(content: _Content) -> np.ndarray | None:
    if content.suffix in (".npy", ".npz"):
        return read_npy(io.BytesIO(content.data), len(content.data))
    return _read_idx(content.data) if content.data.startswith(_IDX_MAGIC) else None


def _read_idx(content: bytes) -> np.ndarray:
    """After the magic come the number of axes, their big-endian lengths, and the entries."""
    start = 4 + 4 * int.from_bytes(content[3:4])
    if len(content) < start:
        raise InputError("the IDX header is cut short")
    shape = struct.unpack(f">{content[3]}I", content[4:start])
    if math.prod(shape) != len(content) - start:
        raise InputError(
            f"the IDX header gives the shape {shape}, but {len(content) - start:,} bytes follow"
        )
    return np.frombuffer(content, np.uint8, offset=start).reshape(shape)

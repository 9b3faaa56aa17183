"""Unpack .gz and .zip within the limits."""

import csv
import gzip
import io
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import PurePath
from tokenize import TokenError
from typing import IO

from rbmjax.core.errors import InputError
from rbmjax.data.formats.format import DataFile
from rbmjax.data.formats.limits import allowance, require_within

DAMAGE = (
    *(ValueError, EOFError, NotImplementedError, SyntaxError, TokenError, csv.Error),
    *(zipfile.BadZipFile, gzip.BadGzipFile, zlib.error),
)
"""What the libraries raise on a file that is cut short, or is not what its name says."""

_GZIP = ".gz", ".bgz"
PACKINGS = (".zip", *_GZIP)

GZIP_MAGIC = b"\x1f\x8b"

_CHUNK = 2**22
_BGZF_FIELD = b"BC\2\0"  # At the byte 12 of each block.
_BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")


def unpack(name: str, content: bytes, wanted: str | None) -> tuple[DataFile, bool]:
    """The file inside any .zip and .gz, and whether it is the `wanted` one of a .zip."""
    limit, is_chosen = allowance(len(content)), False
    if name.lower().endswith(".zip"):
        with damage_as_bad_input(name):
            member, content = _unzip(content, wanted, limit)
        name, is_chosen = member.rpartition("/")[2], member == wanted
    if name.lower().endswith(_GZIP):
        with damage_as_bad_input(name):
            name, content = name.rpartition(".")[0], gunzip(content, limit)
    if not content:
        raise InputError("the file is empty")
    return DataFile(name, content, limit), is_chosen


@contextmanager
def damage_as_bad_input(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except UnicodeDecodeError as error:
        raise InputError("it is in no known format, nor UTF-8 text: save it as UTF-8") from error
    except DAMAGE as error:
        suffix = PurePath(name).suffix.lower()
        raise InputError(f"it cannot be read as {suffix or 'a table'}: {error}") from error


def gunzip(content: bytes, limit: int) -> bytes:
    """Gzip does not state its size reliably, so a first pass counts and keeps nothing."""
    # Each block of BGZF is a whole gzip file, so only its last, empty one shows that none is lost.
    if content[12:16] == _BGZF_FIELD and not content.endswith(_BGZF_END):
        raise InputError("it is cut short, since the end marker of BGZF is missing: copy it again")
    with gzip.open(io.BytesIO(content)) as file:
        while file.read(_CHUNK):
            require_within(file.tell(), limit)
        size = file.tell()
        file.seek(0)
        return file.read(size)


def _unzip(content: bytes, wanted: str | None, limit: int) -> tuple[str, bytes]:
    """The name and the content of the only file, or of the `wanted` one."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        # macOS adds hidden files to every archive that it makes.
        names = [n for n in archive.namelist() if n.rpartition("/")[2][:1] not in ("", ".")]
        member = archive.getinfo(names[0] if len(names) == 1 else choose(names, wanted, "files"))
        with open_member(archive, member, limit) as file:
            return member.filename, file.read(member.file_size)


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


def open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, limit: int) -> IO[bytes]:
    require_within(member.file_size, limit)
    # Python does not bound what the other methods expand to.
    is_plain = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    if member.flag_bits & 1 or not is_plain:
        raise InputError(f"{member.filename} is encrypted or packed in a rare way: unpack it first")
    return archive.open(member)

"""Files that appear whole or not at all, and that outlast a power cut."""

import errno
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from rbmjax.core.errors import InputError

PathName = str | PathLike[str]
PARTIAL_SUFFIX = ".partial"

# Windows opens no folder, and some network disks sync none.
_NO_FOLDER_SYNC = errno.EACCES, errno.EINVAL, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP


def check_output(path: PathName, *suffixes: str) -> None:
    """Refuse a place to which a result could not be written. Call it before long work."""
    path = Path(path)
    if not path.name.endswith(suffixes) or not path.suffix:
        raise InputError(f"{path}: the name of this output must end in {' or '.join(suffixes)}")
    if path.is_dir():
        raise InputError(f"{path} is a folder")
    if not path.parent.is_dir():
        raise InputError(f"{path}: the folder {path.parent} does not exist")


@contextmanager
def write_atomically(path: PathName) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is complete and on disk."""
    partial = partial_beside(Path(path))
    try:
        with partial.open("w+b") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
        sync_folder(partial.parent)
    finally:
        partial.unlink(missing_ok=True)


def partial_beside(path: Path) -> Path:
    """A free name that nothing takes for a finished file."""
    return path.with_name(f".{uuid.uuid4().hex}{PARTIAL_SUFFIX}")


def make_folder(path: Path) -> None:
    """With those above it, unless they exist."""
    new = [folder for folder in (path, *path.parents) if not folder.exists()]
    path.mkdir(parents=True, exist_ok=True)
    for folder in new:
        sync_folder(folder.parent)


def entries(folder: Path) -> list[Path]:
    """None if the folder is not there. `Path.glob` would also hide the errors of the disk."""
    try:
        return list(folder.iterdir())
    except FileNotFoundError:
        return []


def sync_folder(path: Path) -> None:
    """Put its names on the disk: syncing a file does not do that for the file's name."""
    try:
        _sync(path, os.O_RDONLY)
    except OSError as error:
        if error.errno not in _NO_FOLDER_SYNC:
            raise


def sync_tree(path: Path) -> None:
    """Put a folder on the disk, with all that it holds."""
    for entry in path.iterdir():
        if entry.is_dir():
            sync_tree(entry)
        else:
            _sync(entry, os.O_RDWR)
    sync_folder(path)


def _sync(path: Path, mode: int) -> None:
    descriptor = os.open(path, mode)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)

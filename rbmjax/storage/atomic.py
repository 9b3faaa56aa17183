"""Files that appear whole or not at all."""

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


def check_output(path: PathName, *suffixes: str) -> None:
    """Refuse a place to which a result could not be written. Call it before long work."""
    path = Path(path)
    if path.suffix not in suffixes:
        raise InputError(f"{path}: the name of this output must end in {' or '.join(suffixes)}")
    if path.is_dir():
        raise InputError(f"{path} is a folder")
    if not path.parent.is_dir():
        raise InputError(f"{path}: the folder {path.parent} does not exist")


@contextmanager
def write_atomically(path: PathName) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is complete and on disk."""
    partial = Path(path).with_name(f".{uuid.uuid4().hex}{PARTIAL_SUFFIX}")
    try:
        with partial.open("w+b") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)

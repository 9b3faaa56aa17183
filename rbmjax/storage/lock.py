"""Keep a second process out of a run folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from rbmjax.core.errors import InputError
from rbmjax.storage.atomic import PathName

LOCK = ".lock"


@contextmanager
def locked(path: PathName) -> Iterator[None]:
    """Have the folder to oneself. The system frees the lock when its process ends in any way."""
    Path(path).mkdir(parents=True, exist_ok=True)
    try:
        held = filelock.FileLock(Path(path) / LOCK).acquire(blocking=False)
    except filelock.Timeout as error:
        raise InputError(f"{path} is in use by another process, which is training it") from error
    with held:
        yield

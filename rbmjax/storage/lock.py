"""Keep a second process out of a run folder."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from rbmjax.core.errors import InputError
from rbmjax.storage.atomic import PathName, make_folder

LOCK = ".lock"
"""The names of all files of the lock begin with it."""

LEASE_SECONDS = 30.0
"""All processes must agree on it."""

_NO_FLOCK = errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOTSUP


@contextmanager
def locked(path: PathName) -> Iterator[None]:
    """Have the folder to oneself, until the block or the process ends in any way."""
    make_folder(Path(path))
    try:
        held = _acquire(Path(path))
    except filelock.Timeout as error:
        raise InputError(f"{path} is in use by another process, which is training it") from error
    with held:
        yield


def _acquire(folder: Path) -> filelock.AcquireReturnProxy:
    try:
        # The library's own fallback waits for ever for an owner that died on another host.
        return filelock.FileLock(folder / LOCK, fallback_to_soft=False).acquire(blocking=False)
    except OSError as error:
        if error.errno not in _NO_FLOCK:
            raise
    # The owner of a lease keeps touching its file. One that stays untouched is taken over.
    lease = filelock.SoftFileLease(
        folder / f"{LOCK}-lease",
        lease_duration=LEASE_SECONDS,
        heartbeat_interval=LEASE_SECONDS / 10,
    )
    return lease.acquire(timeout=LEASE_SECONDS + 2)

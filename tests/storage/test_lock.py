"""On a disk without `flock`. That with it is in tests/runs/test_safety.py."""

import errno
import os
import socket

import pytest

from rbmjax import InputError
from rbmjax.storage import lock
from rbmjax.storage.run_folder import is_vacant


def fail_flock(monkeypatch, code):
    def flock(*arguments):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr("fcntl.flock", flock)


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK])
def test_an_owner_that_died_on_another_host_does_not_block(tmp_path, monkeypatch, code):
    fail_flock(monkeypatch, code)
    monkeypatch.setattr(lock, "LEASE_SECONDS", 0.2, raising=False)
    with lock.locked(tmp_path):
        left = {path: path.read_text() for path in tmp_path.iterdir()}
    assert any(socket.gethostname() in text for text in left.values())
    for path, text in left.items():
        path.write_text(text.replace(socket.gethostname(), "elsewhere"))
    with lock.locked(tmp_path):
        assert not any("elsewhere" in path.read_text() for path in tmp_path.iterdir())
        assert is_vacant(tmp_path)


def test_a_live_owner_blocks_for_longer_than_its_lease(tmp_path, monkeypatch):
    fail_flock(monkeypatch, errno.ENOSYS)
    monkeypatch.setattr(lock, "LEASE_SECONDS", 1.5, raising=False)
    with lock.locked(tmp_path), pytest.raises(InputError, match="in use"), lock.locked(tmp_path):
        pass


def test_a_failing_disk_is_not_taken_for_one_without_flock(tmp_path, monkeypatch):
    fail_flock(monkeypatch, errno.ESTALE)
    with pytest.raises(OSError, match=os.strerror(errno.ESTALE)), lock.locked(tmp_path):
        pass

"""Whatever ends a run, what it has saved is whole, and it can go on."""

import errno
import os
import resource
import shutil
import signal
import stat
import subprocess
import sys

import jax
import numpy as np
import optax
import pytest
from numpy.testing import assert_array_equal

import rbmjax
from rbmjax import InputError
from rbmjax.runs.journal import Journal
from tests.jobs.test_train import SMALL

OPTIONS = SMALL | {"method": "pcd", "num_updates": 60, "resume": True}


@pytest.fixture(scope="module")
def whole(rows, tmp_path_factory):
    return rbmjax.train(rows, tmp_path_factory.mktemp("run"), checkpoint_seconds=1e-9, **OPTIONS)


def at_age(monkeypatch, age, action):
    note = Journal.note

    def noted(self, chunk, seconds):
        if chunk.age == age:
            action()
        note(self, chunk, seconds)

    monkeypatch.setattr(Journal, "note", noted)


def assert_ends_as(whole, rows, out):
    run = rbmjax.train(rows, out, **OPTIONS)
    assert run.ages == whole.ages
    jax.tree.map(assert_array_equal, run.model(), whole.model())


@pytest.mark.parametrize(
    ("number", "name"), [(signal.SIGINT, "run"), (signal.SIGTERM, "[1] a\\b*")]
)
def test_a_signal_saves_the_run_at_any_path(rows, tmp_path, monkeypatch, whole, number, name):
    before, out = signal.getsignal(number), tmp_path / name
    at_age(monkeypatch, 20, lambda: os.kill(os.getpid(), number))
    with pytest.raises(rbmjax.Interrupted, match=r"saved at update 20\..*--resume"):
        rbmjax.train(rows, out, **OPTIONS)
    assert signal.getsignal(number) is before
    assert [path.name for path in (out / "checkpoints").iterdir()] == ["20"]
    assert_ends_as(whole, rows, out)


def test_all_of_a_run_is_on_the_disk_when_it_ends(rows, tmp_path, monkeypatch):
    """A power cut keeps what was synced: of a file its bytes, and of a folder its names."""
    synced, fsync = {}, os.fsync

    def content(place):
        status = os.stat(place)  # noqa: PTH116
        if stat.S_ISDIR(status.st_mode):
            return {x.name: x.inode() for x in os.scandir(place) if x.name[0] != "."}
        return status.st_size, status.st_mtime_ns

    def note(descriptor):
        fsync(descriptor)
        synced[os.fstat(descriptor).st_ino] = content(descriptor)

    monkeypatch.setattr(os, "fsync", note)
    rbmjax.train(rows, tmp_path / "new/run", **OPTIONS)
    paths = [tmp_path, *tmp_path.rglob("[!.]*")]
    assert [path for path in paths if synced.get(path.stat().st_ino) != content(path)] == []


def test_a_stale_handle_is_an_error_of_the_disk(rows, tmp_path, monkeypatch, whole):
    out, sound_open = shutil.copytree(whole.path, tmp_path / "run"), open

    def stale_open(path, *arguments, **options):
        if str(path).endswith("60/_CHECKPOINT_METADATA"):
            raise OSError(errno.ESTALE, os.strerror(errno.ESTALE), str(path))
        return sound_open(path, *arguments, **options)

    monkeypatch.setattr("builtins.open", stale_open)
    with pytest.raises(OSError, match=rf"read: .*{os.strerror(errno.ESTALE)}.*error of the disk"):
        rbmjax.train(rows, out, **OPTIONS)
    assert (out / "checkpoints/60").is_dir() and rbmjax.open_run(out).is_finished


def test_a_full_disk_leaves_the_last_checkpoint(rows, tmp_path, monkeypatch, whole):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    # No model is kept at 20, so the first write to fail is one of Orbax.
    at_age(monkeypatch, 20, lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300, limits[1])))
    try:
        with pytest.raises(OSError) as caught:
            rbmjax.train(rows, tmp_path, checkpoint_seconds=1e-9, **OPTIONS)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    caught.match(rf"cannot be written.*{os.strerror(errno.EFBIG)}.*checkpoint of update 18")
    monkeypatch.undo()
    assert_ends_as(whole, rows, tmp_path)


def test_divergence_saves_the_last_sound_state(rows, tmp_path):
    optimizer = optax.sgd(lambda count: jax.numpy.where(count < 19, 0.01, np.nan))
    with pytest.raises(rbmjax.DivergenceError, match=r"by update 20.*checkpoint of update 18"):
        rbmjax.train(rows, tmp_path, optimizer=optimizer, **OPTIONS)
    run = rbmjax.open_run(tmp_path)
    assert run.ages[-1] == run.metrics["age"][-1] == 18
    assert np.isfinite(run.model().weights).all()
    assert [path.name for path in (tmp_path / "checkpoints").iterdir()] == ["18"]


def test_a_folder_in_use_is_refused_until_its_process_is_killed(rows, tmp_path, whole):
    program = f"""
from rbmjax.storage.lock import locked
with locked({str(tmp_path)!r}):
    print(flush=True)
    input()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as holder:
        holder.stdout.readline()
        with pytest.raises(InputError, match="in use by another process"):
            rbmjax.train(rows, tmp_path, **OPTIONS)
        holder.kill()
    assert_ends_as(whole, rows, tmp_path)


def truncate(files):
    for path in files:
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def change_the_log(files):
    for path in files:
        path.write_bytes(path.read_bytes().replace(b'"done"', b'"dove"'))


def remove(files):
    for path in files:
        path.unlink()


@pytest.mark.parametrize("damage", [truncate, change_the_log, remove])
def test_a_damaged_checkpoint_gives_way_to_the_one_before(rows, tmp_path, whole, capsys, damage):
    out = shutil.copytree(whole.path, tmp_path / "run")
    damage([path for path in (out / "checkpoints/60").rglob("*") if path.is_file()])
    assert_ends_as(whole, rows, out)
    assert "update 60 is damaged" in capsys.readouterr().err


def test_without_a_sound_checkpoint_nothing_is_touched(rows, tmp_path, whole):
    out = shutil.copytree(whole.path, tmp_path / "run")
    truncate([path for path in out.glob("checkpoints/*/*/**/*") if path.is_file()])
    with pytest.raises(InputError, match=r"every checkpoint.*--initial"):
        rbmjax.train(rows, out, **OPTIONS)
    assert rbmjax.open_run(out).ages == whole.ages

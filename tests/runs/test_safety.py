"""Whatever ends a run, what it has saved is whole, and it can go on."""

import errno
import os
import resource
import shutil
import signal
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
from rbmjax.storage.checkpoints import open_checkpoints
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


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_the_run(rows, tmp_path, monkeypatch, whole, number):
    before = signal.getsignal(number)
    at_age(monkeypatch, 20, lambda: os.kill(os.getpid(), number))
    with pytest.raises(rbmjax.Interrupted, match=r"saved at update 20\..*--resume"):
        rbmjax.train(rows, tmp_path, **OPTIONS)
    assert signal.getsignal(number) is before
    assert [path.name for path in (tmp_path / "checkpoints").iterdir()] == ["20"]
    assert_ends_as(whole, rows, tmp_path)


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
    with open_checkpoints(tmp_path / "checkpoints") as checkpoints:
        assert not checkpoints.is_empty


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

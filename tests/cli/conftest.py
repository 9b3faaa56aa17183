import shutil
from pathlib import Path

import numpy as np
import pytest

import rbmjax
from rbmjax.cli import main
from tests.reference import two_modes
from tests.storage.test_format_1 import FOLDER


@pytest.fixture
def rbmjax_command(tmp_path, monkeypatch, capsys, rows):
    """Runs a command in a folder that holds x.npy and m.npz. Gives status, output and errors."""
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", rows)
    rbmjax.save_model("m.npz", two_modes()[0])
    return lambda line: (main(line.split()), *capsys.readouterr())


@pytest.fixture
def refusal(rbmjax_command):
    """Gives the message of a command, which must have the status 2 and change no file."""

    def contents():
        return {x: x.is_file() and x.read_bytes() for x in Path().rglob("*")}

    def run(line):
        before = contents()
        status, output, said = rbmjax_command(line)
        assert (status, output) == (2, ""), said
        assert contents() == before
        return said

    return run


@pytest.fixture
def small_run(rbmjax_command, stored_run):
    """Adds `run`, of 8 sites, with its rows as y.npy, their labels, and rows to clamp."""
    rows = stored_run.data
    Path("run").symlink_to(stored_run.path)
    np.save("y.npy", rows)
    np.save("holes.npy", np.where(np.arange(8) < 3, rows[:2], np.nan))
    Path("y.txt").write_text("EAS\nAFR\n" * (len(rows) // 2))


@pytest.fixture(scope="session")
def stored_run(tmp_path_factory):
    path = tmp_path_factory.mktemp("stored") / "run"
    return rbmjax.open_run(shutil.copytree(FOLDER / "jump", path))

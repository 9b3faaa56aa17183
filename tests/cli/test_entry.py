"""Ctrl-C gives one line and the status 1, whenever it comes."""

import signal
import subprocess
import sys
import threading
import time

import pytest

from rbmjax.cli import app, main

# The signal comes as the first library is imported, which then does what a C extension may do.
PROGRAM = """
import runpy, signal, sys

class Keyboard:
    def find_spec(self, name, path, target=None):
        if name in ("jax", "numpy", "cyclopts", "rich"):
            sys.meta_path.remove(self)
            try:
                signal.raise_signal(signal.SIGINT)
            finally:
                raise ImportError("initialization failed")

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.meta_path.insert(0, Keyboard())
runpy.run_module("rbmjax", run_name="__main__")
"""


@pytest.fixture(autouse=True)
def keyboard():
    """Tests that are started in the background inherit an ignored SIGINT."""
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, earlier)


def test_an_interrupt_in_the_first_import():
    command = [sys.executable, "-c", PROGRAM, "--version"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith("Interrupted") and result.stderr.count("\n") == 1


def press():
    signal.raise_signal(signal.SIGINT)


def press_in_an_extension():
    try:
        press()
    except KeyboardInterrupt:
        raise ImportError("initialization failed") from None


def press_in_a_finaliser():
    type("Garbage", (), {"__del__": lambda self: press()})()
    for _ in range(2000):
        time.sleep(0.01)


@pytest.mark.parametrize("work", [press, press_in_an_extension, press_in_a_finaliser])
def test_an_interrupt_stops_the_work(work, monkeypatch, capsys):
    monkeypatch.setattr(app, "app", lambda *_, **__: (work(), print("went on")))
    hook = sys.unraisablehook
    assert main(["demo"]) == 1
    output, said = capsys.readouterr()
    assert output == "" and said.startswith("Interrupted") and said.count("\n") == 1
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    assert sys.unraisablehook is hook


def test_another_error_is_not_taken_for_an_interrupt(monkeypatch):
    monkeypatch.setattr(app, "app", lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        main(["demo"])


def test_a_command_runs_where_signals_are_not_its_own(monkeypatch):
    statuses = []
    thread = threading.Thread(target=lambda: statuses.append(main(["--version"])), daemon=True)
    thread.start()
    thread.join(60)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    monkeypatch.setattr(app, "app", lambda *_, **__: press())
    assert [*statuses, main([])] == [0, 0]


def test_the_list_of_commands_needs_no_jax():
    program = "import sys, rbmjax.cli as c; c.main(['--help']); sys.exit('jax' in sys.modules)"
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.returncode == 0 and "Train an RBM into a run folder" in result.stdout

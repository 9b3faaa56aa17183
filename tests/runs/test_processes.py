"""Runs whose processes are killed, and jobs of several processes."""

import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rbmjax
from rbmjax.cli import main
from rbmjax.model import exact
from tests.reference import two_modes
from tests.runs.programs import SECONDS, STOP, UPDATES
from tests.runs.test_devices import QUIET, SMALL


def start(program, *arguments):
    return subprocess.Popen(
        [sys.executable, "-m", "tests.runs.programs", program, *map(str, arguments)],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"JAX_NUM_CPU_DEVICES": "1", "JAX_PLATFORMS": "cpu"},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(*processes):
    """The output, the errors and the status of each."""
    try:
        return [(*x.communicate(timeout=SECONDS), x.returncode) for x in processes]
    finally:
        for process in processes:
            process.kill()


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{probe.getsockname()[1]}"


@pytest.fixture(scope="module")
def alone(rows):
    return rbmjax.train(rows, num_updates=UPDATES, **SMALL, **QUIET)


@pytest.mark.long
def test_a_run_killed_again_and_again_ends_with_the_same_bits(rows, tmp_path, alone):
    np.save(tmp_path / "x.npy", rows)
    [(_, errors, status)] = finish(start("killed_again_and_again", tmp_path))
    assert status == 0 and "damaged" not in errors, errors
    killed = rbmjax.open_run(tmp_path / "run")
    assert killed.ages == alone.ages
    for age in alone.ages:
        jax.tree.map(assert_array_equal, killed.model(age), alone.model(age))
    assert_array_equal(killed.metrics["gradient_norm"], alone.metrics["gradient_norm"])
    assert not list(killed.path.rglob("*.partial"))


@pytest.mark.long
def test_two_processes_stop_and_resume_together_and_profile_an_rbms_model(rows, tmp_path, alone):
    model, law = two_modes()
    rbmjax.save_model(tmp_path / "m.h5", model)
    np.save(tmp_path / "x.npy", rows)
    address = free_address()
    np.save(tmp_path / "t.npy", np.eye(120))
    both = [start("one_of_two", tmp_path, address, n) for n in "01"]
    (output, _, _), (silence, _, _) = ends = finish(*both)
    for _, errors, status in ends:
        assert status == 0 and f"stopped and saved at update {STOP}." in errors, errors

    run = rbmjax.open_run(tmp_path / "run")
    assert run.is_finished and run.ages[-2:] == [STOP, STOP + 5]
    assert_allclose(run.model(10).weights, alone.model(10).weights, atol=1e-4)
    rbmjax.train(rows, run.path, resume=True, num_updates=STOP + 9, **QUIET)
    assert run.is_finished and run.ages[-2:] == [STOP + 5, STOP + 9]
    first, last = (exact.log_likelihood(run.model(age), rows).mean() for age in (10, STOP + 9))
    assert last > first + 1

    answers = [json.loads(line) for line in output.splitlines()[-3:]]
    assert all(answer["reliable"] for answer in answers) and silence == ""
    truth = exact.log_partition(rbmjax.load_model(tmp_path / "m.h5"))
    assert abs(answers[-1]["log_z"] - truth) < 0.05 and not (tmp_path / "s1.npy").exists()
    assert abs((np.load(tmp_path / "s0.npy").sum(1) > 60).mean() - law[61:].sum()) < 0.05
    assert "Gloo" not in output
    profile = np.load(tmp_path / "p.npz")
    assert abs(profile["probability"] @ (profile["centers"][:, 0] > 0.5) - law[61:].sum()) < 0.03


def test_sigterm_ends_a_process_that_has_joined():
    [(_, errors, status)] = finish(start("terminated_after_joining", free_address()))
    assert status == -signal.SIGTERM, errors


@pytest.fixture
def initialize(monkeypatch):
    """Stands in for that of JAX, so that this process joins nothing."""
    monkeypatch.setattr(jax.distributed, "initialize", mock := Mock())
    before = jax.config.values["jax_enable_preemption_service"]
    yield mock
    jax.config.update("jax_enable_preemption_service", before)


def test_a_process_takes_the_gpus_that_it_is_given(initialize, monkeypatch):
    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
    rbmjax.join_hosts("127.0.0.1:1", 2, 1, local_device_ids=(2, 3))
    assert initialize.call_args.args == ("127.0.0.1:1", 2, 1)
    assert initialize.call_args.kwargs["local_device_ids"] == [2, 3]


@pytest.mark.parametrize(
    ("flags", "message", "passed"),
    [
        ("--distributed --local-device-ids=2,3", "among GPUs", [[2, 3]]),
        ("--distributed --local-device-ids=2,2", "different numbers", []),
        ("--distributed --local-device-ids=first", "such as 0,1", []),
        ("--local-device-ids=2", "goes with --distributed", []),
        ("--processes=2", "go together", []),
        ("--coordinator=127.0.0.1 --processes=2 --process-id=0", "HOST:PORT", []),
    ],
)
def test_flags_that_cannot_join_are_refused(
    initialize, tmp_path, monkeypatch, capsys, flags, message, passed
):
    monkeypatch.setattr(jax, "default_backend", lambda: "cpu")
    assert main(["train", "clusters2d", f"--out={tmp_path / 'run'}", *flags.split()]) == 2
    assert message in capsys.readouterr().err and not (tmp_path / "run").exists()
    assert [call.kwargs["local_device_ids"] for call in initialize.call_args_list] == passed

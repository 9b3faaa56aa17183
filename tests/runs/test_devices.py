"""Several devices. JAX fixes their number at its start, so these checks run apart."""

import os
import subprocess
import sys

import pytest

import rbmjax

SMALL = {"num_hidden": 4, "num_chains": 53, "batch_size": 32, "method": "tethered"}
QUIET = {"progress": False, "check": False, "mixing": False}


@pytest.mark.long
def test_the_checks_on_four_devices():
    command = [sys.executable, "-m", "pytest", "-q", "tests/runs/on_four_devices.py"]
    environment = os.environ | {"JAX_NUM_CPU_DEVICES": "4", "JAX_PLATFORMS": "cpu"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("devices", [0, 99, "some"])
def test_devices_that_are_not_there_are_refused(rows, tmp_path, devices):
    with pytest.raises(rbmjax.tether.DeviceError, match="'all' or a number from 1 to"):
        rbmjax.train(rows, tmp_path / "run", devices=devices, **SMALL, **QUIET)
    assert not (tmp_path / "run").exists()

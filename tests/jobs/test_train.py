import shutil
import subprocess
import sys
import time

import jax
import numpy as np
import optax
import pytest
from numpy.testing import assert_array_equal

import rbmjax
from rbmjax import InputError
from rbmjax.model import exact

SMALL = {"num_hidden": 4, "num_chains": 53, "batch_size": 32, "progress": False, "check": False}
SMALL["mixing"] = False


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def finished(rows, tmp_path_factory):
    return rbmjax.train(
        rows, tmp_path_factory.mktemp("run"), test=rows[:9], num_updates=120, **SMALL
    )


@pytest.fixture
def copy(finished, tmp_path):
    return shutil.copytree(finished.path, tmp_path / "copy")


def test_a_run_keeps_log_spaced_models_and_metrics(finished, rows):
    assert finished.ages == [0, 1, 2, 3, 4, 6, 7, 10, 13, 18, 24, 32, 42, 56, 75, 100, 120]
    assert finished.is_finished
    assert_array_equal(finished.metrics["age"], finished.ages[1:])
    for age, logged in zip(finished.ages[1:], finished.metrics["test_log_likelihood"], strict=True):
        if age >= 10:
            assert abs(logged - exact.log_likelihood(finished.model(age), rows[:9]).mean()) < 0.1
    assert (finished.method, finished.description["settings"]["method"]) == ("jump", "auto")
    assert "switched off" in finished.verdict.reasons[0]
    assert_array_equal(finished.data, rows)


def test_a_run_killed_again_and_again_ends_with_the_same_bits(rows, tmp_path):
    np.save(tmp_path / "x.npy", rows)
    out = tmp_path / "killed"
    command = [
        sys.executable,
        "-m",
        "rbmjax",
        "train",
        tmp_path / "x.npy",
        "--out",
        out,
        "--resume",
    ]
    command += ["--updates=700", "--hidden=4", "--chains=53", "--batch=32", "--no-check"]
    command += ["--method=tethered", "--no-mixing"]
    # Before the first checkpoint; with models newer than any; in the middle of saving one.
    for marker, interval in [
        ("run.json", 99),
        ("models/000000010.npz", 99),
        ("checkpoints/13*", 1e-9),
        ("checkpoints/4[0-9][0-9]*", 1e-9),
    ]:
        with subprocess.Popen([*command, f"--checkpoint-seconds={interval}"]) as process:
            while not any(out.glob(marker)):
                assert process.poll() is None
                time.sleep(0.002)
            process.kill()
        assert not rbmjax.open_run(out).is_finished
    subprocess.run(command, check=True)

    killed = rbmjax.open_run(out)
    alone = rbmjax.train(rows, tmp_path / "alone", method="tethered", num_updates=700, **SMALL)
    assert killed.ages == alone.ages
    for age in alone.ages:
        jax.tree.map(assert_array_equal, killed.model(age), alone.model(age))
    assert_array_equal(killed.metrics["gradient_norm"], alone.metrics["gradient_norm"])


def test_a_larger_budget_extends_a_run_with_its_stored_settings(copy, finished, rows):
    run = rbmjax.train(rows, copy, resume=True, check=False, progress=False)
    assert run.ages == finished.ages
    run = rbmjax.train(rows, copy, resume=True, num_updates=200, check=False, progress=False)
    assert run.ages == [*finished.ages, 133, 178, 200]
    assert run.model().num_hidden == 4
    assert run.description["settings"]["num_updates"] == 200


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"resume": False}, "already exists: pass --resume"),
        ({"num_hidden": 5}, "num_hidden at 4, not 5"),
        ({"num_updates": 50}, "120 updates already"),
        ({"data": np.eye(24)}, "other data"),
        ({"sample_weights": np.arange(300)}, "other sample weights"),
        ({"test": np.eye(3)}, "24 visible units, but the data have 3"),
        ({"hiden": 4}, "no setting 'hiden'"),
    ],
)
def test_a_refused_run_changes_nothing(copy, rows, change, message):
    before = contents(copy)
    with pytest.raises(InputError, match=message):
        rbmjax.train(**{"data": rows, "out": copy, "resume": True, "progress": False} | change)
    assert contents(copy) == before


def test_an_optimiser_of_ones_own_is_used_and_must_be_passed_again(rows, tmp_path):
    options = {"method": "pcd", "num_updates": 5, **SMALL}
    run = rbmjax.train(rows, tmp_path, optimizer=optax.adam(0.0), **options)
    assert_array_equal(run.model().weights, run.model(0).weights)
    with pytest.raises(InputError, match="optimiser of your own"):
        rbmjax.train(rows, tmp_path, resume=True, num_updates=9)
    run = rbmjax.train(
        rows, tmp_path, optimizer=optax.adam(0.1), resume=True, num_updates=9, check=False
    )
    assert not np.array_equal(run.model().weights, run.model(0).weights)


@pytest.mark.parametrize("method", ["jump", "tethered", "ptt", "pt", "pcd", "cd", "rdm", "tap"])
def test_constant_columns_and_fewer_rows_than_a_batch(tmp_path, method):
    data = np.array([[1, 0, 1, 1, 0, 0], [1, 0, 0, 0, 1, 1], [1, 0, 1, 1, 0, 0]])
    run = rbmjax.train(
        data,
        tmp_path,
        method=method,
        num_hidden=3,
        num_updates=400,
        progress=False,
        check=False,
        mixing=False,
    )
    first, last = (exact.log_likelihood(run.model(age), data).mean() for age in (0, 400))
    assert last > first + 0.1


def test_a_single_row_and_float64(tmp_path):
    with jax.enable_x64():
        run = rbmjax.train([[1, 0, 1]], tmp_path, num_hidden=2, num_updates=110, progress=False)
        assert run.model().weights.dtype == np.float64
        assert exact.log_likelihood(run.model(), np.array([1, 0, 1])) > -0.5


def test_minutes_end_a_run(rows, tmp_path):
    run = rbmjax.train(rows, tmp_path, minutes=0.05, **SMALL)
    assert run.is_finished
    assert run.ages[-1] == run.log["plan"]["num_updates"]


def test_divergence_stops_the_run_and_keeps_no_broken_model(rows, tmp_path):
    with pytest.raises(rbmjax.DivergenceError, match="lower rate"):
        rbmjax.train(rows, tmp_path, method="pcd", learning_rate=1e30, **SMALL)
    assert np.isfinite(rbmjax.load_model(tmp_path).weights).all()

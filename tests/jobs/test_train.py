import shutil
import sys
import threading

import jax
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import rbmjax
from rbmjax import InputError
from rbmjax.cli import main
from rbmjax.model import exact
from rbmjax.modes import find_clusters
from rbmjax.tether import principal_components

SIZES = {"num_hidden": 4, "num_chains": 53, "batch_size": 32}
QUIET = {"progress": False, "check": False, "mixing": False}
SMALL = SIZES | QUIET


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
    assert (finished.method, finished.description["settings"]["method"]) == ("steered", "auto")
    assert "switched off" in finished.verdict.reasons[0]
    assert_array_equal(finished.data, rows)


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


@pytest.mark.long
def test_a_single_row_and_float64(tmp_path):
    with jax.enable_x64():
        run = rbmjax.train([[1, 0, 1]], tmp_path, num_hidden=2, num_updates=210, progress=False)
        assert run.model().weights.dtype == np.float64
        assert exact.log_likelihood(run.model(), np.array([1, 0, 1])) > -0.5


def test_divergence_stops_the_run_and_keeps_no_broken_model(rows, tmp_path):
    for out in (tmp_path, None):
        with pytest.raises(rbmjax.DivergenceError, match="lower rate") as raised:
            rbmjax.train(rows, out, method="pcd", learning_rate=1e30, **SMALL)
        assert np.isfinite(raised.value.run.model().weights).all()


def test_without_a_folder_the_run_is_the_same_and_nothing_is_written(
    finished, rows, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    run = rbmjax.train(rows, test=rows[:9], num_updates=120, **SMALL)
    assert (run.path, list(tmp_path.iterdir())) == (None, [])
    for name in ("ages", "is_finished", "method", "verdict", "procedure", "image_shape"):
        assert getattr(run, name) == getattr(finished, name)
    for age in run.ages:
        jax.tree.map(assert_array_equal, run.model(age), finished.model(age))
    assert_array_equal(run.metrics["log_likelihood"], finished.metrics["log_likelihood"])
    assert_array_equal(run.data, rows)
    for option in ({"resume": True}, {"checkpoint_seconds": 5}):
        with pytest.raises(InputError, match="only a run with a folder"):
            rbmjax.train(rows, **option)


def test_the_logged_training_likelihood_leaves_out_the_validation_rows(rows):
    run = rbmjax.train(rows, test=rows, validation=0.25, num_updates=24, settling=0.0, **SMALL)
    last = run.log["metrics"][-1]
    trained, held_out = last["log_likelihood"], last["validation_log_likelihood"]
    assert abs(trained - held_out) > 0.01
    assert abs(0.75 * trained + 0.25 * held_out - last["test_log_likelihood"]) < 1e-4


@pytest.mark.parametrize(
    "options",
    [
        {"check": True, "mixing": True, "validation": 0.25, "num_updates": 120},
        {"method": "tethered", "initial": "low-rank", "num_updates": 3},
    ],
)
def test_the_components_and_clusters_of_the_data_are_found_once(rows, options):
    """A profiler sees every call. The final check also groups states of the model's own."""
    watched = {principal_components.__code__: "components", find_clusters.__code__: "clusters"}
    of_data, calls = set(map(bytes, rows)), []

    def note(frame, event, argument):
        if event == "call" and frame.f_code in watched:
            states = np.asarray(frame.f_locals["embedded"]).astype(np.uint8)
            if set(map(bytes, states)) <= of_data:
                calls.append(watched[frame.f_code])

    sys.setprofile(note)
    threading.setprofile(note)
    try:
        rbmjax.train(rows, **SMALL | options)
    finally:
        sys.setprofile(None)
        threading.setprofile(None)
    assert sorted(calls) == ["clusters", "components"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--hidden 100000000", "lower the hidden units"),
        ("--chains 100000000", "lower the chains"),
        ("--chains 100000000 --method tethered", "lower the chains"),
        ("--levels 100000000", "levels"),
        ("--dims 1000", "directions"),
        ("--sweeps 99999999999", "num_sweeps can be"),
        (f"--updates {10**20}", "num_updates can be"),
        ("--minutes 1e308", "minutes can be"),
    ],
)
def test_absurd_sizes_are_refused_before_a_folder_is_made(tmp_path, capsys, options, message):
    assert main(["train", "clusters1d", "--out", str(tmp_path / "run"), *options.split()]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "run").exists()

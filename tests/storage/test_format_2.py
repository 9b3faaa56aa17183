"""Run folders of format 2, one for each kind of checkpoint. They must never be made again.

Only the path that Orbax notes in commit_success.txt was taken out.
"""

import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rbmjax

FOLDER = Path(__file__).with_name("format-2")


@pytest.mark.parametrize(
    ("method", "data", "free_energy"),
    [
        ("steered", "rows.csv", -3.0141),
        ("ptt", "family.fasta", -9.1665),
        ("tethered", "rows.csv", -2.7799),
    ],
)
def test_it_opens_whole_and_resumes(tmp_path, method, data, free_energy):
    run = rbmjax.open_run(shutil.copytree(FOLDER / method, tmp_path / "run"))
    dataset = rbmjax.load_data(FOLDER / data)
    assert (run.method, run.is_finished, run.regime.name) == (method, True, "untrained")
    assert run.ages == [0, 1, 2, 3, 4, 6, 7, 10, 12] and run.advice.resume
    assert_array_equal(run.data, dataset.visible[run.rows["index"]])
    before = [run.model(age) for age in run.ages]
    assert_allclose(rbmjax.free_energies(run, dataset)[0], free_energy, atol=1e-4)
    seconds = run.metrics["seconds"]

    rbmjax.train(dataset, run.path, resume=True, num_updates=13, check=False, mixing=False)
    assert run.is_finished and run.ages[-2:] == [12, 13]
    assert_array_equal(run.metrics["seconds"][:-1], seconds)  # It did not start again.
    assert_array_equal(run.model(12).weights, before[-1].weights)
    assert 0 < np.abs(run.model().weights - before[-1].weights).max() < 0.1


def test_sites_labels_and_completed_rows_open_and_resume(tmp_path):
    run = rbmjax.open_run(shutil.copytree(FOLDER / "conditional", tmp_path / "run"))
    for source in (run.path, FOLDER / "conditional.npz"):
        sites = rbmjax.load_sites(source)
        assert (sites.headings[1], sites.ids[1]) == ("chr7:200:A:G", "rs2")
        assert sites.are_variants and sites.labels == ("north", "south")
        assert_allclose(rbmjax.free_energies(source, np.ones((1, 6))), -0.8915, atol=1e-4)
    dataset = rbmjax.load_data(FOLDER / "calls.vcf", labels=FOLDER / "people.csv", missing="model")
    before = run.model()
    rbmjax.train(dataset, run.path, resume=True, num_updates=13, check=False, mixing=False)
    assert run.ages[-2:] == [12, 13] and run.sites.labels == ("north", "south")
    assert_array_equal(run.model(12).weights, before.weights)


def test_a_local_model_of_rectified_units_opens_and_resumes(tmp_path):
    run, rows = (
        rbmjax.open_run(shutil.copytree(FOLDER / "local", tmp_path / "run")),
        FOLDER / "rows.csv",
    )
    for source in (run.path, FOLDER / "local.npz"):
        assert rbmjax.load_model(source, compact=True).is_local
        assert_allclose(rbmjax.free_energies(source, rows)[0], -6.3757, atol=1e-4)
    rbmjax.train(rows, run.path, resume=True, num_updates=13, check=False, mixing=False)
    assert run.ages[-2:] == [12, 13] and run.model().hidden_units.name == "relu"


def test_gaussian_sites_open_and_resume(tmp_path):
    run = rbmjax.open_run(shutil.copytree(FOLDER / "real", tmp_path / "run"))
    for source in (run.path, FOLDER / "real.npz"):
        assert_allclose(rbmjax.free_energies(source, FOLDER / "reals.csv")[0], 0.2744, atol=1e-4)
    assert_allclose(run.data, np.loadtxt(FOLDER / "reals.csv", delimiter=",", skiprows=1), 1e-6)
    before = run.model()
    rbmjax.train(
        FOLDER / "reals.csv", run.path, resume=True, num_updates=13, check=False, mixing=False
    )
    assert run.ages[-2:] == [12, 13]
    assert_allclose(run.model().units.precision, before.units.precision, rtol=0.02)

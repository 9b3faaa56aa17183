"""Every job that takes a run takes one that has no folder, and gives the same."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import rbmjax
from rbmjax import AnnealingConfig, MixingConfig, SurveyConfig, TemperingConfig
from tests.storage.test_format_1 import FOLDER

ROWS = rbmjax.open_run(FOLDER / "jump").data
SETTINGS = {"method": "rdm", "num_hidden": 4, "num_updates": 3, "check": False, "mixing": False}
SURVEY = SurveyConfig(effort=0.001, num_sweeps=1)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    data = rbmjax.load_data(ROWS, labels=np.arange(len(ROWS)) % 2)
    return [rbmjax.train(data, out, **SETTINGS) for out in (None, tmp_path_factory.mktemp("run"))]


def exported(run, path, age=None):
    rbmjax.export(run, path, age=age)
    return rbmjax.load_model(path).weights


LADDER = {"age": 2, "method": "trajectory", "config": TemperingConfig(num_levels=5, effort=0.001)}
JOBS = {
    "sample": lambda run: rbmjax.sample(run, 9, config=AnnealingConfig(effort=0.01)).visible,
    "replay": lambda run: rbmjax.sample(run, 9, method="replay").visible,
    "evaluate": lambda run: rbmjax.evaluate(run, ROWS, age=1).log_likelihood,
    "trajectory": lambda run: rbmjax.evaluate(run, ROWS, **LADDER).log_likelihood,
    "profile": lambda run: rbmjax.profile(run, config=SURVEY).probability,
    "mixing": lambda run: rbmjax.mixing(run, config=MixingConfig(1)).autocorrelation.values,
    "score": lambda run: rbmjax.score(run, times=[1]).scores["means"],
    "spectrum": lambda run: rbmjax.spectrum(run).values,
    "couplings": lambda run: rbmjax.couplings(run, gauge="frequencies").pairs,
    "free_energies": lambda run: rbmjax.free_energies(run, ROWS, age=2),
    "npz": lambda run: exported(run, "model.npz", age=1),
    "h5": lambda run: exported(run, "model.h5"),
    "initial": lambda run: rbmjax.train(ROWS, initial=run, **SETTINGS).model().weights,
    "plot": lambda run: [axes.get_ylabel() for axes in rbmjax.plot(run).axes],
}


@pytest.mark.parametrize("job", JOBS)
def test_a_job_gives_what_it_gives_of_a_folder(runs, job, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    in_memory, in_folder = map(JOBS[job], runs)
    assert np.size(in_memory) > 0
    assert_array_equal(in_memory, in_folder)


def test_the_report_needs_a_place(runs, tmp_path, monkeypatch):
    monkeypatch.setattr("rbmjax.report.page._png", lambda figure: "")
    with pytest.raises(rbmjax.InputError, match="no folder"):
        rbmjax.write_report(runs[0])
    report = rbmjax.write_report(runs[0], out=tmp_path / "trial.html", config=SURVEY)
    assert list(tmp_path.iterdir()) == [report.path]
    assert "trial: an RBM of" in report.path.read_text(encoding="utf-8")

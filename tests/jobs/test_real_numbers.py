"""Real-valued data, from the file to the report."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import rbmjax
from rbmjax import InputError
from rbmjax.analysis.quality.baselines import baselines
from rbmjax.cli import main
from rbmjax.model.stability import feedback
from rbmjax.training.methods import METHODS

SCALE = np.geomspace(0.01, 100, 10)
_RNG = np.random.default_rng(0)
IS_HIGH = _RNG.random((1500, 1)) < 0.25
ROWS = SCALE * (50 + 2.5 * IS_HIGH + _RNG.standard_normal((1500, 10)))
TRUTH = np.logaddexp(
    *(
        np.log(p) + stats.norm.logpdf(ROWS, SCALE * x, SCALE).sum(1)
        for p, x in ((0.75, 50), (0.25, 52.5))
    )
).mean()
REAL = {"visible_units": "gaussian"}
QUIET = {"num_hidden": 3, "mixing": False, "progress": False, **REAL}


def share_high(rows):
    return np.mean((rows / SCALE).mean(1) > 51.25)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("real")
    np.savetxt(folder / "x.csv", ROWS, delimiter=",", header=",".join("abcdefghij"), comments="")
    options = "--visible-units=gaussian", "--hidden=3", "--updates=1500"
    assert main(["train", str(folder / "x.csv"), f"--out={folder / 'run'}", *options]) == 0
    return rbmjax.open_run(folder / "run")


@pytest.mark.long
def test_the_defaults_learn_the_clusters_and_the_noise(run, tmp_path):
    assert run.verdict.reliable
    assert_allclose(rbmjax.evaluate(run, ROWS).log_likelihood, TRUTH, atol=0.15)
    units = run.model().units
    assert_allclose(units.scale * units.precision**-0.5, SCALE, rtol=0.1)
    assert main(["sample", str(run.path), "-n=2000", f"--out={tmp_path / 'new.csv'}"]) == 0
    drawn = rbmjax.load_data(tmp_path / "new.csv", **REAL)
    assert drawn.sites.headings == list("abcdefghij")
    assert_allclose(share_high(drawn.visible), IS_HIGH.mean(), atol=0.04)
    with pytest.raises(InputError, match=r"new\.vcf needs binary or Potts"):
        rbmjax.save_samples(tmp_path / "new.vcf", rbmjax.sample(run, 2))
    for job in rbmjax.scan, rbmjax.score, lambda x: rbmjax.impute(x, ROWS):
        with pytest.raises(InputError, match="needs binary or Potts sites"):
            job(run)


@pytest.mark.slow
def test_the_other_jobs_take_the_run(run):
    profile = rbmjax.profile(run, num_dims=1)
    assert profile.verdict.reliable
    assert_allclose(profile.mass(rbmjax.Region(0.4, np.inf)).value, IS_HIGH.mean(), atol=0.04)
    partial = np.where(np.arange(10) < 7, 52.5 * SCALE, np.nan)[None]
    completed = rbmjax.sample(run, 200, clamp=partial).visible
    assert_allclose(completed.mean(0) / SCALE, 52.5, atol=0.4)
    report = rbmjax.write_report(run)
    assert report.verdict.reliable and "probability density" in report.path.read_text("utf-8")
    longer = rbmjax.train(run.path.with_name("x.csv"), run.path, resume=True, num_updates=1600)
    again = rbmjax.train(ROWS[:900], initial=longer, num_updates=50, mixing=False)
    assert_allclose(rbmjax.evaluate(again, ROWS).log_likelihood, TRUTH, atol=0.3)


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
def test_every_method_improves_on_independent_sites(method):
    model = rbmjax.train(ROWS, method=method, num_updates=600, check=False, **QUIET).model()
    # Independent sites lose 3.2, and two of the methods do not learn for equilibrium.
    allowed = 3.0 if method in ("rdm", "tap") else 1.5
    assert rbmjax.evaluate(model, ROWS).log_likelihood > TRUTH - allowed


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["gaussian", "relu", "drelu"])
def test_two_unbounded_layers_stay_normalisable(kind):
    run = rbmjax.train(ROWS, hidden_units=kind, num_updates=1500, **QUIET)
    assert all(feedback(run.model(age)) < 1 for age in run.ages)
    assert rbmjax.evaluate(run, ROWS).log_likelihood > TRUTH - 1.2  # A normal law loses 0.8.


def test_simpler_models_are_scored_as_densities():
    data = rbmjax.load_data(ROWS, **REAL)
    found = baselines(data.units, data.visible, data.visible)
    independent = stats.norm.logpdf(ROWS, ROWS.mean(0), ROWS.std(0)).sum(1)
    assert_allclose(found.independent, independent, atol=1e-2)
    assert_allclose(found.mixture.mean(), TRUTH, atol=0.1)


def test_values_are_read_as_they_are(tmp_path):
    (tmp_path / "x.csv").write_text("id,height,mass\nann,1.5,60\nbo,,7e1\ncy,1.75,-80\n")
    filled = rbmjax.load_data(tmp_path / "x.csv", missing="fill", **REAL)
    assert_array_equal(filled.visible, [[1.5, 60], [1.625, 70], [1.75, -80]])
    grey = np.arange(48, dtype=np.uint8).reshape(3, 4, 4) * 5
    images = rbmjax.load_data(grey, **REAL)
    assert images.image_shape == (4, 4) and images.visible.max() == 235


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([[0.5, 1.5]], {}, "--visible-units gaussian for real numbers"),
        ([[np.inf, 1.5]], REAL, "row 1, column 1 holds inf"),
        ([[0, 1e9], [1, 1e9 + 1]], REAL, "column 2 varies by only 0.5 .* subtract its mean"),
        ([[0.5, 1]], {"threshold": 0.5, **REAL}, "--threshold would have no effect on real"),
        (["ACGT", "ACGA"], REAL, "--visible-units would have no effect"),
        ([[0.5, 1], [0.1, np.nan]], {"missing": "model", **REAL}, "missing model needs binary"),
        ([[0.5, 1], [0.1, 2]], {"local": True, **REAL}, "local needs binary"),
    ],
)
def test_what_cannot_work_is_refused(rows, options, message):
    with pytest.raises(InputError, match=message):
        (rbmjax.load_data if "threshold" in options else rbmjax.train)(rows, **options)

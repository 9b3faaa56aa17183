"""The library takes what it gave."""

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rbmjax
from rbmjax import InputError, analysis, report, training
from rbmjax.model import statistics
from tests.reference import Enumeration, random_model, two_modes


@pytest.fixture(scope="module")
def run(rows):
    data = rbmjax.load_data(rows, image_shape=(4, 6), labels=np.arange(300) < 210)
    return rbmjax.train(
        data, method="pcd", num_hidden=4, num_updates=200, check=False, progress=False
    )


def test_samples_and_sequences_are_data(rows):
    samples = analysis.Samples(rows, rbmjax.tether.Verdict(True, ()), rbmjax.Procedure())
    assert_array_equal(rbmjax.load_data(samples).visible, rows)
    for sequences in ["MKV-", "mRVL"], np.array(["MKV-", "MRVL"]):
        found = rbmjax.load_data(sequences)
        assert rbmjax.data.decode(found.visible, found.units.alphabet) == ["MKV-", "MRVL"]
    with pytest.raises(InputError, match="sequence_2"):
        rbmjax.load_data(["MKV", "MK", "MKL"])


def test_a_saved_profile_can_be_averaged_as_before(key, tmp_path):
    model = two_modes()[0]
    profile = rbmjax.profile(model, progress=False)
    rbmjax.save_profile(tmp_path / "p.npz", profile)
    loaded = rbmjax.load_profile(tmp_path / "p.npz")
    assert loaded.verdict == profile.verdict and loaded.details == profile.details
    assert_array_equal(loaded.potential_error, profile.potential_error)
    mean = jax.numpy.mean
    before, after = (analysis.average(key, model, x, mean, num_sweeps=4) for x in (profile, loaded))
    assert before.value == after.value
    np.savez(tmp_path / "bare.npz", centers=profile.centers)
    with pytest.raises(InputError, match="not its chains"):
        rbmjax.load_profile(tmp_path / "bare.npz")


def test_the_loss_takes_a_model_term():
    model, rows = random_model(), np.eye(6, dtype=np.uint8)
    found, slope = statistics(model, rows[:2]), jax.jit(jax.grad(training.likelihood_loss))
    own = slope(model, rows, training.ModelTerm(found, {}))
    assert_array_equal(own.weights, slope(model, rows, found).weights)


def test_the_likelihood_has_the_error_over_its_rows():
    model = random_model()
    exact = Enumeration(model)
    found = rbmjax.evaluate(model, exact.visible, progress=False)
    assert_allclose(found.row_error, np.log(exact.probability).std(ddof=1) / 8, rtol=1e-4)
    assert f"± {found.row_error:.3f}" in str(found)


QUICK = "plot_contacts", "plot_filters", "plot_metrics", "plot_regime", "plot_units"
SLOW = sorted(set(report.__all__) - {*QUICK, "plot_logos", "plot_scan"})


@pytest.mark.parametrize("name", [*QUICK, *(pytest.param(x, marks=pytest.mark.slow) for x in SLOW)])
def test_a_plot_takes_a_run(run, name):
    assert any(panel.has_data() for panel in getattr(report, name)(run).axes)


def test_a_silent_unit_whose_inputs_differ_by_rounding_is_drawn(run):
    reading = rbmjax.read_units(run)
    inputs = np.resize(np.float32([1, 1, 1 + 1e-7]), reading.inputs.shape)
    assert report.plot_units(reading._replace(inputs=inputs), [0]).axes[1].has_data()


def test_a_run_is_the_data_of_a_plot_and_wrong_plots_are_refused(run, rows):
    samples = analysis.Samples(rows, rbmjax.tether.Verdict(True, ()), rbmjax.Procedure())
    assert rbmjax.plot(samples, run).legends
    for draw in report.plot_logos, report.plot_scan:
        with pytest.raises(InputError):
            draw(run)

import json
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import bernoulli

import rbmjax
from rbmjax.data import clusters


@pytest.mark.long
def test_from_a_table_to_a_report(rbmjax_command, tmp_path, rows):
    np.savetxt("<b>[red].csv", 2.0 * rows - 1, "%d", ";")
    status, _, said = rbmjax_command("convert <b>[red].csv y.npy")
    assert status == 0
    assert said.startswith("<b>[red].csv: 300 rows x 24 binary columns")
    assert_array_equal(np.load("y.npy"), rows)

    line = "train <b>[red].csv --out run --hidden 4 --updates 600 --test x.npy --json"
    status, output, said = rbmjax_command(line)
    trained = json.loads(output)
    assert (status, trained["reliable"], trained["method"]) == (0, True, "steered")
    assert "auto chose method steered: it measures" in said
    for options, method in [("", "exact"), ("--no-exact", "annealing")]:
        result = json.loads(rbmjax_command(f"evaluate run --test x.npy --json {options}")[1])
        assert (result["method"], result["reliable"], result["reasons"]) == (method, True, [])
        assert abs(result["log_likelihood"] - trained["test_log_likelihood"]) < 0.1
        assert (result["log_likelihood_error"] > 0) == (method != "exact")
    assert rbmjax_command("export run out.npz")[0] == 0
    assert_array_equal(np.load("out.npz")["weights"], rbmjax.load_model("run").weights)

    status, output, _ = rbmjax_command("sample run -n 1500 --out s.npy --json")
    assert json.loads(output)["reliable"]
    assert set(np.load("s.npy").flat) == {-1, 1}  # As the table has them.
    assert abs((np.load("s.npy").sum(1) > 0).mean() - 0.7) < 0.06

    Path("kinds.txt").write_text("<b>[red] $\\wrong{$\n" * 210 + "=1+1\n" * 90)
    status, _, said = rbmjax_command("report run --labels kinds.txt --effort 0.01")
    assert status == 0 and "2 different labels" in said
    page = (tmp_path / "run/report.html").read_text()
    assert (
        page.count('src="data:image/png;base64,') == page.count("src=") == page.count("<img") == 10
    )
    assert "&lt;b&gt;[red].csv" in page
    assert "<b>[red]" not in page


def test_a_ladder_climbs_through_the_earlier_models_of_a_run(rbmjax_command, small_run):
    rbmjax_command(
        "train y.npy --out new --method rdm --hidden 4 --updates 3 --no-check --no-mixing"
    )
    exact, result = (
        json.loads(rbmjax_command(f"evaluate new --age 2 --test y.npy --json {options}")[1])
        for options in ("", "--method trajectory --levels 5")
    )
    assert (result["method"], result["reliable"], result["reasons"]) == ("trajectory", True, [])
    assert abs(result["log_z"] - exact["log_z"]) < 4 * result["log_likelihood_error"] < 0.1
    assert len(result["acceptances"]) == 4


def test_a_profile_has_the_promised_arrays(rbmjax_command):
    status, output, _ = rbmjax_command("profile m.npz --out p.npz --target-error 0.02 --json")
    assert status == 0
    assert json.loads(output).items() >= {"reliable": True, "reasons": []}.items()
    with np.load("p.npz") as p:
        count = len(p["probability"])
        assert (p["centers"].shape, p["stiffness"].shape) == ((count, 1), (1,))
        assert p["probability_error"].shape == (count,)
        assert_allclose(p["probability"].sum(), 1)
        assert_allclose(p["directions"], np.full((1, 120), 1 / 120), rtol=1e-5)


def test_an_unreliable_result_is_written_with_a_warning(rbmjax_command):
    line = "sample m.npz -n 10 --out s.npy --stiffness 30 --effort 0.01 --json"
    status, output, said = rbmjax_command(line)
    result = json.loads(output)
    assert (status, result["reliable"], np.load("s.npy").shape) == (0, False, (10, 120))
    assert result["reasons"][0] in said


def test_a_seed_fixes_the_samples_and_a_region_confines_them(rbmjax_command):
    for name, seed in [("a", 1), ("b", 1), ("c", 2)]:
        line = f"sample m.npz -n 50 --out {name}.npy --seed {seed} --lower -1 --upper 0.5"
        assert rbmjax_command(f"{line} --effort 0.01")[0] == 0
    a, b, c = (np.load(f"{name}.npy") for name in "abc")
    assert_array_equal(a, b)
    assert not np.array_equal(a, c)
    assert a.mean(1).max() < 0.5


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train bad.csv --out run", "line 2, column 2 holds 7"),
        ("convert bad.csv x.npy", "not binary"),
        ("convert x.npy x.npy", "also an input"),
        ("convert x.npy nowhere/y.npy", "does not exist"),
        ("train missing.npy --out run", "no such file"),
        ("train x.npy --out .", "already exists"),
        ("train x.npy --out . --resume", "not a run folder"),
        ("train x.npy --out run --updates 5 --minutes 1", "not both"),
        ("train x.npy --out run --hidden 0", "num_hidden must be a positive"),
        ("train x.npy --out run --rate nan", "learning_rate must be a positive"),
        ("train x.npy --out run --method magic", "magic"),
        ("train x.npy --out run --method pcd --dims 2", "means nothing to pcd"),
        ("train x.npy --out run --sample-weights x.npy", "300 numbers as sample weights"),
        ("train x.npy --out run --directions gone.npy", "gone.npy"),
        ("train x.npy", "--out"),
        ("train x.npy --out run --seed 99999999999999999999", "a seed is an integer"),
        ("profile m.npz --data x.npy --out p.npz", "120 visible units, but the data have 24"),
        ("profile m.npz --dims 2 --out p.npz", "rank of the weights is 1"),
        ("profile m.npz --stiffness 1e18 --out p.npz", "windows"),
        ("profile m.npz --out m.npz", "also an input"),
        ("profile x.npy --out p.npz", "not a run folder, an .h5 or a model"),
        ("sample m.npz -n 0 --out x.npy", "num_samples must be a positive"),
        ("sample m.npz -n 5 --out x.npy --dims 1 --lower 0 0", "for all 1 dims"),
        ("sample m.npz -n 5 --out x.npy --stiffness 9 --steps 9", "means nothing to the method"),
        ("sample m.npz -n 5 --out x.npy --method annealing --dims 1", "--dims means nothing"),
        ("sample m.npz -n 5 --out x.npy --method trajectory", "of a run folder"),
        ("sample m.npz -n 5 --out x.npy --levels 1000000000", "GB of memory"),
        ("train x.npy --out run --method pt --levels 1000000000", "lower the levels"),
        ("train x.npy --out run --method tethered --chains 1000000000", "lower the chains"),
        ("train x.npy --out run --validation 0.001", "cannot split 300 rows"),
        ("evaluate m.npz --test x.npy", "120 visible units, but the data have 24"),
        ("evaluate m.npz --test x.npy --method exact --steps 5", "--steps means nothing"),
        ("profile m.npz --grid-lower 0 --out p.npz", "both its lower and its upper"),
        ("export m.npz out.txt", "must end in .npz"),
        ("evaluate m.npz", "--test"),
        ("sample m.npz -n 5 --out x.npy --method replay", "can be replayed"),
        ("sample m.npz -n 5 --out x.npy --method static --sweeps 3", "means nothing"),
        ("sample m.npz -n 5 --out x.npy --start data", "needs the training set"),
        ("sample m.npz -n 5 --out x.npy --dynamics tap --damping 1", "damping is a share"),
        ("sample m.npz -n 5 --out x.npy --method clamped", "needs rows to clamp"),
        ("sample m.npz -n 5 --out y.npy --clamp x.npy", "the data have 24 columns. In a table"),
        ("sample m.npz -n 5 --out y.npy --clamp x.npy --dims 1", "--clamp means nothing"),
        ("train x.npy --out run --method rdm --chain-start data", "one of noise, means"),
        ("train x.npy --out run --method cd --damping 0.1", "means nothing to cd"),
        ("train x.npy --out run --initial m.npz", "120 visible units, but the data have 24"),
        ("train x.npy --out run --initial gone.npz", "no such model"),
        ("low-rank x.npy --out y.npz --dims 4", "up to 3 directions"),
        ("mixing m.npz --chains 5", "32 chains or more"),
        ("mixing m.npz --plot x.npy", "must end in .png"),
        ("score m.npz", "pass --data"),
        ("score m.npz --generated x.npy --times 3", "have no times"),
        ("spectrum m.npz", "pass --data"),
        ("report .", "not a run folder"),
        ("demo --out .", "already exists"),
    ],
)
def test_bad_input_gets_status_2_and_touches_nothing(rbmjax_command, tmp_path, line, message):
    (tmp_path / "bad.csv").write_text("0,1\n1,7\n")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, output, said = rbmjax_command(line)
    assert (status, output) == (2, "")
    assert message in said
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.long
def test_the_demo_scores_both_methods_and_reports(rbmjax_command, tmp_path, monkeypatch):
    """On the first 120 of its sites, with which it shares the programs of m.npz."""
    truth, job = clusters(1), import_module("rbmjax.jobs.demo")
    truth = truth._replace(patterns=truth.patterns[:, :120])
    for module in (job, import_module("rbmjax.data.sources")):
        monkeypatch.setattr(module, "clusters", lambda num_dims: truth)
    monkeypatch.setattr(job, "_NUM_HIDDEN", 8)
    monkeypatch.setattr("rbmjax.report.page._png", lambda figure: "")
    status, output, _ = rbmjax_command("demo --updates 400")
    gaps = {line.split()[0]: float(line.split()[2]) for line in output.splitlines()[1:4]}
    test = rbmjax.load_data("clusters1d-test").visible
    independent = bernoulli.logpmf(test, test.mean(0)).sum(1)
    assert status == 0
    assert gaps["truth"] == 0 < gaps["pcd"]
    assert 0 < gaps["tethered"] < (truth.log_probability(test) - independent).mean() / 2
    assert (tmp_path / "demo/tethered/report.html").is_file()


def test_the_commands_take_their_precision_from_the_environment(rbmjax_command, monkeypatch):
    monkeypatch.setenv("RBMJAX_PRECISION", "half")
    status, _, said = rbmjax_command("spectrum run")
    assert status == 2 and "bfloat16x3" in said

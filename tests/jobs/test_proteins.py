"""Scans, designs and the reading of units, on a family that is small enough to enumerate."""

import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax

import rbmjax
from rbmjax import AnnealingConfig, InputError
from rbmjax.cli.app import run as command
from rbmjax.data.sites import of_reference
from rbmjax.model import Gaussian, Potts, at_temperature, given_hidden
from tests.reference import THRESHOLD, Enumeration, random_model

MODEL = replace(random_model(4, 3, 5), units=Potts(5, "-ACGT"))
EXACT = Enumeration(MODEL)
SITES = of_reference("query/24-29", "tAC-gGt")  # A25, C26, a gap, and G28.


def log_p(sequence):
    return np.log(
        EXACT.probability[np.ravel_multi_index(["-ACGT".index(x) for x in sequence], [5] * 4)]
    )


@pytest.fixture
def family(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rbmjax.save_model("m.npz", MODEL, SITES)
    return "m.npz"


def read(path):
    with Path(path).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_a_scan_has_all_single_mutants_in_the_numbering_of_the_reference(family):
    found = rbmjax.scan(family)
    assert found.mutants == ["A25C", "A25G", "A25T", "C26A", "C26G", "C26T", "G28A", "G28C", "G28T"]
    assert_allclose(
        found.scores[[0, 8]], np.array([log_p("CC-G"), log_p("AC-T")]) - log_p("AC-G"), atol=1e-5
    )
    assert_allclose(found.singles[2], [*found.scores[6:8], 0, found.scores[8]], atol=1e-5)


def test_a_table_of_mutants_as_a_spreadsheet_saves_it(family, tmp_path):
    lines = (
        "id;mutant;fitness",
        "x;A25C;0,5",
        "y;a25t:G28A;-1",
        "z;G27A;2",
        "w;WT;1",
        "v;C26*;",
        "u;C26A;0",
    )
    (tmp_path / "t.csv").write_text("\r\n".join(lines), "utf-8-sig")
    assert command(["scan", family, "--mutants", "t.csv", "--out", "s.csv", "--plot", "s.png"]) == 0
    rows = read("s.csv")
    assert [bool(x["score"]) for x in rows] == [True, True, False, True, False, True]
    assert "outside" in rows[2]["note"] and float(rows[3]["score"]) == 0
    assert_allclose(float(rows[1]["score"]), log_p("TC-A") - log_p("AC-G"), atol=1e-3)
    ranks = np.argsort(np.argsort([log_p(x) for x in ("CC-G", "TC-A", "AC-G", "AA-G")]))
    wanted = np.corrcoef(ranks, [2, 0, 3, 1])[0, 1]
    assert rbmjax.scan(family, "t.csv").correlations == {"fitness": pytest.approx(wanted)}


def test_mutants_in_another_numbering_are_refused_with_the_shift(family):
    with pytest.raises(InputError, match=r"have A at 24, where the reference has T: .* \+1 added"):
        rbmjax.scan(family, ["A24C", "C25A", "G27T"])


def test_several_models_average_and_another_sequence_has_its_own_numbers(family):
    other = replace(MODEL, weights=2 * MODEL.weights)
    each = [rbmjax.scan(x, ["T3A"], sequence=["GGTC"]).scores for x in (MODEL, other)]
    assert_allclose(each[0], log_p("GGAC") - log_p("GGTC"), atol=1e-5)
    assert_allclose(rbmjax.scan([MODEL, other], ["T3A"], sequence=["GGTC"]).scores, np.mean(each))
    with pytest.raises(InputError, match="pass one as --sequence"):
        rbmjax.scan(MODEL)


def law(model):
    return softmax(-rbmjax.free_energies(model, EXACT.visible))


def test_held_units_and_temperatures_give_their_laws():
    mean, chosen = np.full((4, 5), 0.2), (EXACT.hidden[:, 0] == 1) & (EXACT.hidden[:, 2] == 0)
    joint = EXACT.joint[:, chosen].sum(1)
    assert_allclose(law(given_hidden(MODEL, {0: 1, 2: 0})), joint / joint.sum(), rtol=1e-4)
    assert_allclose(
        law(at_temperature(MODEL, 1 / 3, mean)), softmax(3 * np.log(EXACT.probability)), rtol=1e-3
    )
    hopfield = replace(MODEL, weights=MODEL.weights / 2, hidden_units=Gaussian())
    assert_allclose(
        law(at_temperature(hopfield, 0.7, mean)), softmax(np.log(law(hopfield)) / 0.7), rtol=1e-3
    )
    with pytest.raises(InputError, match=r"cannot be 0\.5"):
        given_hidden(MODEL, {0: 0.5})


def test_a_design_combines_all_three_and_its_headers_say_how_it_scores(family):
    clamp, natural = np.array([[np.nan, 2, np.nan, np.nan]]), ["ACGT", "TTTT"]
    options = {"clamp": clamp, "hold": {1: 1}, "progress": False}
    drawn = rbmjax.sample(family, 3000, natural, temperature=0.5, **options)
    wanted = EXACT.joint[:, EXACT.hidden[:, 1] == 1].sum(1) ** 2 * (EXACT.visible[:, 1] == 2)
    assert (
        drawn.verdict.reliable and EXACT.p_value(drawn.visible, wanted / wanted.sum()) > THRESHOLD
    )
    rbmjax.save_samples("d.fasta", drawn)
    with Path("d.fasta").open(encoding="utf-8") as file:
        (_, score, distance), sequence = file.readline().split(), file.readline().strip()
    assert_allclose(float(score.removeprefix("score=")) - EXACT.log_z, log_p(sequence), atol=0.01)
    assert distance == f"distance={min(sum(map(str.__ne__, sequence, x)) for x in natural)}"
    assert_array_equal(rbmjax.load_data(drawn).visible, drawn.visible)


def test_a_temperature_that_no_rbm_has_is_not_called_reliable():
    strong, config = replace(MODEL, weights=3 * MODEL.weights), AnnealingConfig(target_error=0.02)
    drawn = rbmjax.sample(strong, 200, temperature=2.5, config=config, progress=False)
    assert "no RBM has the law" in drawn.verdict.reasons[-1]


def test_importance_is_the_likelihood_that_a_frozen_unit_loses(family, tmp_path):
    rows = np.random.default_rng(0).choice(EXACT.visible, 40_000, p=EXACT.probability)
    found = rbmjax.read_units(family, rows)
    means, weights = EXACT.joint.sum(0) @ EXACT.hidden, np.asarray(MODEL.weights)
    for unit in range(3):
        others = np.delete(weights, unit, 2), np.delete(MODEL.hidden_bias, unit)
        bias = MODEL.visible_bias + means[unit] * weights[..., unit]
        frozen = Enumeration(rbmjax.RBM(others[0], bias, others[1], MODEL.units)).probability
        loss = EXACT.probability @ np.log(EXACT.probability / frozen)
        assert_allclose(found.importance[unit], loss, rtol=0.1)
    assert len({tuple(x) for x in rows[found.drivers(0)]}) == 5

    (tmp_path / "x.fasta").write_text(">=a\nACGT\n>b\nTT-A\n")
    line = "read-units m.npz --data x.fasta --out h.csv --table u.csv --plot u.png --show 2"
    assert command(line.split()) == 0
    first = read("h.csv")[0]
    wanted = MODEL.hidden_bias[1] + weights[range(4), [1, 2, 3, 4], 1].sum()
    assert first["name"] == "'=a" and float(first["input_2"]) == pytest.approx(
        float(wanted), abs=1e-3
    )
    assert sorted(x["unit"] for x in read("u.csv")) == ["1", "2", "3"]

"""A geneticist's job, from a VCF to artificial genomes, labels and dosages."""

import csv
import json
from dataclasses import replace
from pathlib import Path

import cyvcf2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rbmjax
from rbmjax.analysis import Samples
from rbmjax.core.verdict import Verdict
from rbmjax.data import Sites
from rbmjax.data.sites import of_variants
from rbmjax.model import Binary, Potts, exact
from rbmjax.storage import NamedSamples
from tests.jobs.test_train import SMALL
from tests.reference import random_model

SITES = of_variants(["chr7"] * 24, range(100, 2500, 100), ["A,G"] * 24)
MODEL = random_model(24, 4, scale=0.5)


def write(path, visible, sites=SITES, units=Binary()):  # noqa: B008
    samples = NamedSamples(np.asarray(visible, np.uint8), Verdict(True, ()), None)
    rbmjax.save_samples(path, samples._replace(sites=sites, units=units))


def some(sites):
    return of_variants(*(x[sites] for x in (SITES.chromosomes, SITES.positions, SITES.alleles)))


def table(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


@pytest.fixture
def named(rbmjax_command, rows):
    """Adds named.npz, and its rows as x.vcf and with their records reversed as back.vcf."""
    rbmjax.save_model("named.npz", MODEL, SITES)
    write("x.vcf", rows)
    lines = Path("x.vcf").read_text().splitlines(keepends=True)
    Path("back.vcf").write_text("".join(lines[:-24] + lines[:-25:-1]).replace("chr7", "7"))


@pytest.mark.parametrize("name", ["s.vcf", "s.vcf.gz", "s.csv", "s.hapt"])
def test_samples_are_read_back_with_their_names(tmp_path, rows, name):
    write(tmp_path / name, rows)
    back = rbmjax.load_data(tmp_path / name)
    assert_array_equal(back.visible, rows)
    assert back.names[:3].tolist() == ["sample_1_A", "sample_1_B", "sample_2_A"]
    assert name == "s.hapt" or back.sites.headings == SITES.headings


def test_a_vcf_is_sorted_and_in_blocks_and_holds_genotypes_too(tmp_path, rows):
    sites, counts = replace(some(slice(None, None, -1)), are_genotypes=True), rows + rows[::-1]
    write(path := tmp_path / "s.vcf.gz", counts, sites, Potts(3))
    assert path.read_bytes()[12:14] == b"BC"
    assert [x.POS for x in cyvcf2.VCF(str(path))] == SITES.positions.tolist()
    assert_array_equal(rbmjax.load_data(path, like=sites).visible, counts)


def test_spins_come_back_as_spins_and_headings_stay_text(tmp_path, rows):
    data = rbmjax.load_data(2 * rows[:, :2].astype(int) - 1, sites=["=1+1", 'a,"b"'])
    rbmjax.save_model(tmp_path / "m.npz", random_model(2), data.sites)
    for name in ("s.npy", "s.csv"):
        write(tmp_path / name, data.visible, rbmjax.load_sites(tmp_path / "m.npz"))
        back = rbmjax.load_data(tmp_path / name, like=data.sites)
        assert "±1" in str(back) and (back.visible == data.visible).all()
    assert list(table(tmp_path / "s.csv")[0]) == ["name", "'=1+1", 'a,"b"']
    rbmjax.save_samples(tmp_path / "plain.npy", Samples(rows, Verdict(True, ()), None))
    assert_array_equal(np.load(tmp_path / "plain.npy"), rows)


def test_the_order_of_the_records_changes_nothing(rbmjax_command, named, rows):
    _, output, said = rbmjax_command("evaluate named.npz --test back.vcf --json")
    expected = exact.log_likelihood(MODEL, rows).mean()
    assert_allclose(json.loads(output)["log_likelihood"], expected, atol=1e-3)
    assert "model's order" in said
    rbmjax.save_model("bare.npz", MODEL)
    assert "by position" in rbmjax_command("evaluate bare.npz --test back.vcf")[2]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("sample named.npz -n 5 --out s.vcf", "two rows make a person"),
        ("sample m.npz -n 4 --out s.vcf.gz", "needs the chromosome, position and alleles"),
        ("sample named.npz -n 4 --out s.npy --label AFR", "knows no labels"),
        ("classify named.npz x.vcf --out p.csv", "knows no labels"),
        ("impute named.npz x.vcf --out p.hapt", "must end in"),
        ("impute named.npz x.vcf --out p.npy --missing fill", "--missing would have no effect"),
        ("train x.vcf --out run --conditional", "needs labels"),
    ],
)
def test_what_cannot_be_done_is_refused_before_the_work(refusal, named, line, message):
    assert message in refusal(line)


def test_untyped_sites_get_calls_and_dosages(rbmjax_command, named, rows):
    write("typed.vcf", rows[::50, ::2], some(slice(None, None, 2)))
    for name in ("p.npy", "p.csv", "p.vcf.gz"):
        output = rbmjax_command(f"impute named.npz typed.vcf --out {name} --json")[1]
    assert json.loads(output)["reliable"] and json.loads(output)["missing"] == 6 * 12
    probability, records = np.load("p.npy"), list(cyvcf2.VCF("p.vcf.gz"))
    assert_array_equal(probability[:, ::2], rows[::50, ::2])
    dosages = np.hstack([x.format("DS") for x in records])
    assert_allclose(dosages, probability[::2] + probability[1::2], atol=1e-3)
    assert [bool(x.INFO.get("IMPUTED")) for x in records] == [False, True] * 12
    assert_array_equal(rbmjax.load_data("p.vcf.gz").visible, probability > 0.5)
    last = table("p.csv")[-1]
    assert last["name"] == "sample_3_B"
    assert_allclose(float(last["chr7:200:A:G"]), probability[-1, 1], atol=1e-5)


def test_contacts_and_mutants_go_by_the_residues_of_the_reference(rbmjax_command):
    Path("family.a2m").write_text(">query/24-33\nhpMKVaLAGT\n>A29W\nhpMKVwLAGT\n")
    family = rbmjax.load_data("family.a2m")
    model = replace(random_model(7, num_colours=21), units=family.units)
    rbmjax.save_model("family.npz", model, family.sites)
    rbmjax_command("couplings family.npz --out J.npz --table c.csv")
    (pair,) = table("c.csv")
    assert [pair[x] for x in ("i", "j", "name_i", "residue_j")] == ["1", "7", "M26", "33"]
    assert np.load("J.npz")["site_names"][3] == "L30"
    rbmjax_command("free-energy family.npz family.a2m --out f.csv")
    assert [x["outside_the_model"] for x in table("f.csv")] == ["", "A29W"]


def test_a_model_file_whose_sites_do_not_fit_is_refused(refusal):
    arrays = dict(np.load("m.npz")) | Sites(2, np.array(["a", "b"])).to_arrays()
    np.savez("odd.npz", **arrays)
    assert "120 sites need as many names" in refusal("export odd.npz out.npz")


@pytest.mark.long
def test_a_run_with_holes_and_few_labels_draws_and_tells_its_populations(
    rbmjax_command, refusal, named, rows
):
    holes = np.where(np.random.default_rng(1).random(rows.shape) < 0.2, np.nan, rows)
    np.save("holes.npy", holes)
    truth = np.where(np.arange(300) < 210, "north", "south")
    np.save("some.npy", np.where(np.arange(300) % 3, "", truth))
    np.save("all.npy", truth)
    line = "train holes.npy --out run --sites x.vcf --labels some.npy --missing model --no-mixing"
    options = f"--conditional --hidden {SMALL['num_hidden']} --test back.vcf --json"
    assert rbmjax_command(f"{line} {options} --updates 500 --no-check")[0] == 0
    facts = json.loads(rbmjax_command(f"{line} {options} --updates 1000 --resume")[1])
    best = np.logaddexp(
        *(np.log(w) + np.log(abs(1 - rows - p)).sum(1) for w, p in ((0.7, 0.85), (0.3, 0.15)))
    )
    assert facts["reliable"] and facts["test_log_likelihood"] > best.mean() - 0.4
    rbmjax.export("run", "shared.npz")
    assert_allclose(
        rbmjax.evaluate("shared.npz", "x.vcf").log_likelihood,
        facts["test_log_likelihood"],
        atol=0.05,
    )

    output = rbmjax_command("classify shared.npz back.vcf --labels all.npy --out p.csv --json")[1]
    assert json.loads(output)["accuracy"] == 1
    assert list(table("p.csv")[0]) == ["name", "north", "south"]
    rbmjax_command("sample run -n 400 --label south --out s.vcf.gz")
    assert (rbmjax.load_data("s.vcf.gz").visible.mean(1) < 0.5).mean() > 0.95
    assert "only north, south" in refusal("sample run -n 4 --label west --out s.npy")
    mixed = rbmjax.sample("run", 400, progress=False)
    assert ((mixed.visible.mean(1) < 0.5) == (mixed.labels == "south")).mean() > 0.95
    assert (
        "are copies of training rows"
        in rbmjax_command("score run --data x.vcf --generated back.vcf")[2]
    )

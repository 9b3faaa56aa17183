import csv
import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from scipy.stats import binomtest

import rbmjax
from rbmjax.data import decode
from tests.reference import Enumeration, random_model


def read_table(name):
    with Path(name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.long
def test_a_family_is_reweighted_learnt_read_sampled_and_reported(rbmjax_command):
    """Sites 2 and 11 pair as bases do. Half of the records are copies of one sequence."""
    rows = np.random.default_rng(0).integers(1, 5, size=(1200, 16))
    rows[:, 10] = 5 - rows[:, 1]
    rows[600:] = rows[0]
    rbmjax.save_sequences("family.fasta", rows, "rna")
    line = "train family.fasta --out run --hidden 8 --updates 2000 --no-mixing --test family.fasta"
    status, _, said = rbmjax_command(f"{line} --l2 0.0015")  # The default holds pairing at 0.91.
    assert (status, "alphabet rna" in said, "the rows count as 59" in said) == (0, True, True)

    line = "couplings run --out J.npz --table J.csv --plot J.png --sets 2,11,3 --json"
    facts, arrays = json.loads(rbmjax_command(line)[1]), np.load("J.npz")
    best, second, *_ = table = read_table("J.csv")
    assert (best["i"], best["j"]) == ("2", "11") == tuple(str(facts["best"][x][0]) for x in "ij")
    assert float(best["score"]) > 10 * float(second["score"])
    assert len(table) == 55  # Those with j − i > 5.
    assert arrays["pairs"][1, 10, 1:].argmax(1).tolist() == [4, 3, 2, 1]
    assert_allclose(arrays["contact_scores"][1, 10], float(best["score"]))
    assert (arrays["sites_3"].tolist(), arrays["couplings_3"].shape) == ([[1, 10, 2]], (1, 5, 5, 5))
    status, _, said = rbmjax_command(
        "couplings run --out K.npz --gauge frequencies --max-gigabytes 1e-6"
    )
    assert (status, "is left out" in said, "pairs" in np.load("K.npz")) == (0, True, False)
    assert np.load("K.npz")["contact_scores"].argmax() == 16 * 1 + 10

    assert rbmjax_command("export run model.npz")[0] == 0
    assert rbmjax_command("sample model.npz -n 1000 --out new.fasta")[0] == 0
    new = rbmjax.load_data("new.fasta")
    assert (new.units.alphabet, new.visible.shape) == ("-ACGU", (1000, 16))
    assert (new.visible[:, 1] + new.visible[:, 10] == 5).mean() > 0.9
    assert (new.visible == rows[0]).mean() < 0.3  # Without the weights it would be 0.62.

    paired, broken = "ACAAAAAAAAGAAAAA", "ACAAAAAAAATAAAAA"
    Path("two.fa").write_text(f">=1+1,é\n{paired}\n>b\n{broken}\n", encoding="utf-8")
    assert rbmjax_command("free-energy run two.fa --out F.csv")[0] == 0
    good, bad = read_table("F.csv")
    assert good["name"] == "'=1+1,é"
    assert float(good["free_energy"]) < float(bad["free_energy"]) - 2
    Path("hole.fa").write_text(f">a\n{paired.replace('G', 'N')}\n")
    assert rbmjax_command("sample run -n 200 --clamp hole.fa --out filled.npy")[0] == 0
    Path("all.fa").write_text("".join(f">{x}\n{paired.replace('G', x)}\n" for x in "G-ACU"))
    chance = softmax(-rbmjax.free_energies("run", "all.fa"))[0]
    count = decode(np.load("filled.npy"), "rna").count(paired)
    assert binomtest(count, 200, chance).pvalue > 1e-4

    scores = json.loads(rbmjax_command("score run --test family.fasta --times 50 --json")[1])
    assert scores["scores"]["means"][0] < 0.003
    assert rbmjax_command("spectrum run")[0] == rbmjax_command("report run --effort 0.01")[0] == 0
    page = Path("run/report.html").read_text(encoding="utf-8")
    assert all(f"<h2>{title}</h2>" in page for title in ("Hidden units", "Contacts"))


def test_a_binary_model_gives_ising_couplings_and_free_energies(rbmjax_command):
    model = random_model(6, 3)
    truth = Enumeration(model)
    rbmjax.save_model("b.npz", model)
    status, output, _ = rbmjax_command("couplings b.npz --out J.npz --order 3 --table J.csv")
    arrays, spins, logs = np.load("J.npz"), 2 * truth.visible - 1, np.log(truth.probability)
    assert (status, "gauge zero-sum" in output) == (0, True)
    assert_allclose(arrays["fields"], logs @ spins / 64, atol=1e-9)
    assert_allclose(arrays["pairs"], (spins.T * logs) @ spins / 64 * (1 - np.eye(6)), atol=1e-9)
    assert_allclose(
        arrays["couplings_3"], logs @ spins[:, arrays["sites_3"]].prod(2) / 64, atol=1e-9
    )
    assert_allclose(abs(float(read_table("J.csv")[0]["coupling"])), np.abs(arrays["pairs"]).max())
    assert_allclose(rbmjax.free_energies(model, truth.visible), -logs - truth.log_z, atol=1e-5)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("couplings m.npz --out m.npz", "also an input"),
        ("couplings m.npz --out J.npz --sets 0,1,2", "set 1 is not"),
        ("couplings m.npz --out J.npz --sets 1-2-3", "such as 3,7,12"),
        ("couplings m.npz --out J.npz --order 5", "choose some with --sets"),
        ("couplings m.npz --out J.npz --gauge frequencies", "pass --data"),
        ("couplings m.npz --out J.npz --table J.txt", "must end in .csv"),
        ("sample m.npz -n 1 --out s.fasta", "a letter for each of the model's 2 colours"),
        ("free-energy m.npz x.npy --out F.csv", "the data have 24 columns"),
        ("train x.npy --out run --identity 80", "identity is a share"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(rbmjax_command, line, message):
    status, _, said = rbmjax_command(line)
    assert (status, message in " ".join(said.split())) == (2, True)
    assert_array_equal(sorted(x.name for x in Path().iterdir()), ["m.npz", "x.npy"])

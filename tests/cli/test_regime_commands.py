import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rbmjax
from rbmjax import Procedure


@pytest.mark.long
def test_an_rdm_run_on_images_is_measured_replayed_and_reported(rbmjax_command, rows):
    def facts(line):
        status, output, _ = rbmjax_command(f"{line} --json")
        assert status == 0
        return json.loads(output)

    line = "train x.npy --image-shape 6 4 --out run --method rdm --sweeps 3 --chain-start means"
    status, output, said = rbmjax_command(f"{line} --hidden 4 --updates 600 --no-check --json")
    trained, run = json.loads(output), rbmjax.open_run("run")
    assert (status, trained["regime"], trained["sweeps"]) == (0, "out of equilibrium", 3)
    assert "--method replay" in said
    assert run.procedure == Procedure("gibbs", 3, "means")
    assert run.metrics["mixing_time"][0] < 3 < trained["mixing_time"]["value"]

    replayed = facts("sample run -n 2000 --out a.npy --method replay")
    assert replayed.items() >= {"reliable": True, "sweeps": 3, "start": "means"}.items()
    assert abs((np.load("a.npy").sum(1) > 12).mean() - 0.7) < 0.05
    assert facts("sample run -n 2000 --out b.npy --start means --sweeps 3")["reliable"]
    assert_array_equal(np.load("a.npy"), np.load("b.npy"))
    assert not facts("sample run -n 2000 --out c.npy --start noise --sweeps 3")["reliable"]

    scores = facts("score run --times 0 3 --plot scores.png")
    at_start, at_k = scores["scores"]["covariances"]
    assert at_start > 10 * at_k
    assert "power_spectrum" in scores["floor"]
    assert facts("score run --generated a.npy")["scores"]["covariances"][0] < at_start / 10
    assert (
        rbmjax_command("score run --times 1 --dynamics tap")[1].splitlines()[2].split()[0]
        == "floor"
    )

    young, old = (
        facts(f"mixing run --max-sweeps 256 {x}") for x in ("--age 1", "--plot mixing.png")
    )
    assert young["exponential_time"]["value"] < 1 < 10 < old["exponential_time"]["value"]
    hurried = facts("mixing run --max-sweeps 32")  # The model needs hundreds.
    assert hurried["mixing_time"].items() >= {"is_lower_bound": True, "error": None}.items()

    spectrum = facts("spectrum run --modes 2 --plot spectrum.png")
    assert spectrum["ages"] == run.ages
    assert spectrum["exit_ages"][0] < 100
    assert spectrum["overlaps"][-1][0][0] > 0.95
    assert all(
        Path(f"{x}.png").read_bytes()[1:4] == b"PNG" for x in ("scores", "mixing", "spectrum")
    )

    assert rbmjax_command("report run --effort 0.01")[0] == 0
    page = Path("run/report.html").read_text(encoding="utf-8")
    assert all(f"<h2>{title}</h2>" in page for title in ("Images", "Filters", "The regime"))
    assert "The run is out of equilibrium since update" in page


def test_a_low_rank_model_is_summed_sampled_and_trained_on(rbmjax_command):
    fitted = json.loads(rbmjax_command("low-rank x.npy --out r.npz --hidden 2 --json")[1])
    for method in ("exact", "static"):
        result = json.loads(
            rbmjax_command(f"evaluate r.npz --test x.npy --method {method} --json")[1]
        )
        assert_allclose(result["log_z"], fitted["log_z"], atol=0.005)
        assert_allclose(result["log_likelihood"], fitted["log_likelihood"], atol=0.005)
    assert rbmjax_command("sample r.npz -n 3000 --out s.npy --method static")[0] == 0
    assert abs((np.load("s.npy").sum(1) > 12).mean() - 0.7) < 0.04

    line = "train x.npy --method pcd --chains 53 --batch 32 --no-check --no-mixing --out"
    assert rbmjax_command(f"{line} a --initial r.npz --updates 1")[0] == 0
    assert rbmjax_command(f"{line} b --initial low-rank --hidden 2 --updates 1")[0] == 0
    assert rbmjax_command(f"{line} b --resume --updates 2")[0] == 0
    weights = rbmjax.load_model("r.npz").weights
    assert_array_equal(rbmjax.load_model("a", 0).weights, weights)
    assert_array_equal(rbmjax.open_run("b").initial.weights, weights)
    status, _, said = rbmjax_command(f"{line} b --resume --updates 3 --initial a")
    assert (status, "other initial parameters" in said) == (2, True)


def test_empty_cells_are_imputed(rbmjax_command):
    lines = [",".join([value] * 40 + [""] * 79 + ["NA"]) for value in "01"]
    Path("holes.csv").write_text("\n".join(lines))
    status, output, said = rbmjax_command(
        "sample m.npz -n 100 --clamp holes.csv --out s.npy --json"
    )
    assert json.loads(output).items() >= {"reliable": True, "method": "clamped"}.items()
    assert (status, "160 cells missing" in said) == (0, True)
    filled = np.load("s.npy").reshape(2, 100, 120)
    assert_array_equal(filled[..., :40].mean((1, 2)), [0, 1])
    assert_allclose(filled[..., 40:].mean((1, 2)), [0.2, 0.8], atol=0.02)

"""Sizes that no machine could work through, and numbers that float32 cannot hold."""

import json
from dataclasses import replace

import numpy as np
import pytest

import rbmjax
from tests.reference import random_model

SAMPLE, PROFILE = "sample run --out s.npy -n", "profile run --out p.npz"
TRAIN, HUGE = "train y.npy --out new", 10**11


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train tall.npy --out new --hidden 100000000", "lower the hidden units"),
        ("train tall.npy --out new --chains 100000000", "lower the chains"),
        (f"{TRAIN} --sweeps 99999999999", "num_sweeps can be"),
        (f"{TRAIN} --updates {10**20}", "num_updates can be"),
        (f"{TRAIN} --batch {HUGE}", "batch_size can be"),
        *((f"{TRAIN} --minutes {x}", "minutes") for x in ("1e308", "nan", "inf")),
        *((f"{TRAIN} --{x} 1e308", "at most") for x in ("spacing", "stiffness", "rate", "l2")),
        (f"{TRAIN} --spacing 1e-300", "need 1,000,000,000,000 windows or more"),
        ("sample tall.npz --out s.npy -n 5 --chains 100000000", "lower the levels or the chains"),
        ("mixing tall.npz --chains 100000000", "lower the chains"),
        (f"{SAMPLE} {HUGE}", "num_samples can be 1,000,000,000 at most"),
        ("sample tall.npz --out s.npy -n 1000000000", "draw fewer"),
        (f"{SAMPLE} 5 --sweeps {HUGE}", "num_sweeps can be"),
        (f"{SAMPLE} 5 --sweeps {HUGE} --start noise", "num_sweeps can be"),
        (f"{SAMPLE} 5 --sweeps {HUGE} --clamp holes.npy", "num_sweeps can be"),
        (f"{SAMPLE} 5 --chains {10**400}", "num_chains can be"),
        (f"{SAMPLE} 5 --levels 3 --effort 1e308", "effort can be"),
        ("sample tall.npz --out s.npy -n 5 --start noise --block-size 1000000000", "block size"),
        (f"evaluate run --test y.npy --steps {HUGE}", "num_steps can be"),
        (f"{PROFILE} --sweeps {HUGE}", "num_sweeps can be"),
        (f"{PROFILE} --dims {HUGE}", "use a few dims"),
        (f"{PROFILE} --spacing 1e308", "spacing can be"),
        (f"{PROFILE} --grid-lower nan --grid-upper 1", "lower can be"),
        (f"{PROFILE} --grid-lower 0 --grid-upper inf", "upper can be"),
        ("profile tall.npz --out p.npz --replicas 1000000000", "lower the replicas"),
        (f"report run --sweeps {HUGE}", "num_sweeps can be"),
        (f"mixing run --max-sweeps {HUGE}", "max_sweeps can be"),
        (f"score run --times 1 {HUGE}", "the times are from 0"),
        (f"spectrum run --modes {HUGE}", "num_modes can be"),
        (f"couplings run --out J.npz --separation {10**20}", "--separation is a number of sites"),
        ("low-rank y.npy --out r.npz --dims 1000000000", "up to 3 directions"),
        (f"demo --updates {10**20}", "num_updates can be"),
        ("convert y.npy z.npy --image-shape 2 4 --size 1000000000", "lower --size"),
    ],
)
def test_an_absurd_size_is_refused_before_anything_is_made(refusal, small_run, line, message):
    rbmjax.save_model("tall.npz", rbmjax.RBM(np.ones((10**4, 1)), np.zeros(10**4), np.zeros(1)))
    np.save("tall.npy", np.eye(4, 10**4, dtype=np.uint8))
    assert message in refusal(line)


def save_scaled(weight):
    model = random_model(8, 4)
    rbmjax.save_model("big.npz", replace(model, weights=np.full((8, 4), weight, "float32")))


@pytest.mark.parametrize(
    "line",
    [
        "evaluate big.npz --test y.npy --json",
        f"{TRAIN} --initial big.npz",
        "sample big.npz -n 5 --out s.npy",
        "profile big.npz --out p.npz",
        "mixing big.npz",
        "score big.npz --data y.npy",
        "spectrum big.npz --data y.npy",
        "couplings big.npz --out J.npz",
        "free-energy big.npz y.npy --out F.csv",
    ],
)
def test_weights_that_overflow_are_refused(refusal, small_run, line):
    save_scaled(1e38)
    assert "too large to compute with in float32" in refusal(line)


def test_energies_that_rounding_spoils_are_not_reliable(rbmjax_command, refusal, small_run):
    save_scaled(1e9)
    for line in ("evaluate big.npz --test y.npy", "sample big.npz -n 5 --out s.npy"):
        status, output, _ = rbmjax_command(f"{line} --json")
        result = json.loads(output)
        assert (status, result["reliable"]) == (0, False)
        assert "float32 rounds them" in result["reasons"][0]
    assert "NOT reliable" in rbmjax_command("free-energy big.npz y.npy --out F.csv")[2]
    for line in ("profile big.npz --out p.npz", "mixing big.npz", "score big.npz --data y.npy"):
        assert "float32 rounds them" in refusal(line)


def test_a_large_negative_parameter_only_forbids_states(rbmjax_command, small_run):
    save_scaled(-1e30)
    np.save("zeros.npy", np.zeros((5, 8)))
    assert json.loads(rbmjax_command("evaluate big.npz --test zeros.npy --json")[1])["reliable"]

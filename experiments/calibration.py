"""Is the verdict right? Profiles and annealing of random solvable models, against exact masses.

Seeds below 1,000 were used to tune the defaults, and the published figures use none of them.
"""

import json
import time
from typing import NamedTuple

import cyclopts
import jax
import numpy as np

from experiments.harness import RESULTS, record
from experiments.solvable import Solvable, random_solvable
from rbmjax import SurveyConfig, analysis
from rbmjax.tether import scale_directions

HIGH_BARRIER = 15.0
# Each 20 seeds make this many models of every kind.
KINDS = ["along"] * 6 + ["high"] * 6 + ["across"] * 4 + ["soft"] * 2 + ["wide"] * 2


class Case(NamedTuple):
    kind: str
    truth: Solvable
    options: dict


def make_case(seed: int) -> Case:
    """`high`, `across` and `soft` have high barriers. Only the last two get any option."""
    rng, kind = np.random.default_rng(seed), KINDS[seed % len(KINDS)]
    num_groups = 2 if kind == "across" else int(rng.choice([1, 2, 3], p=[0.4, 0.4, 0.2]))
    num_visible = 200 if num_groups == 3 else int(rng.choice([200, 400, 1000]))
    num_hidden = 200 if kind == "wide" else 16
    is_high = kind in ("high", "across", "soft")
    while True:
        barrier = rng.uniform(15, 45) if is_high else rng.uniform(4, 25)
        truth = random_solvable(rng, num_visible, num_hidden, num_groups, barrier)
        if (HIGH_BARRIER if is_high else 3) < truth.barrier < 80:
            break
    options: dict = {}
    if kind == "soft":
        options["config"] = SurveyConfig(stiffness=float(num_visible * rng.uniform(0.3, 3)))
    if kind == "across":  # At right angles to the line between the first two modes.
        across = (truth.peaks[0] - truth.peaks[1])[::-1] * [1, -1]
        options["directions"] = scale_directions(across[truth.group_of][None])
    return Case(kind, truth, options)


def measure(seed: int) -> None:
    kind, truth, options = make_case(seed)
    model, keys, start = truth.model, jax.random.split(jax.random.key(seed)), time.monotonic()
    profile = analysis.profile(keys[0], model, **options)
    seconds = time.monotonic() - start
    found, found_error = truth.weigh(profile)
    annealed = analysis.anneal(keys[1], model)
    masses, errors = annealed.mean(truth.modes(annealed.visible))
    record(
        "calibration",
        seed=seed,
        kind=kind,
        shape=model.weights.shape,
        groups=truth.mode_of.ndim,
        barrier=truth.barrier,
        exact=truth.masses.round(4),
        profile={
            "reliable": profile.verdict.reliable,
            "miss": (found - truth.masses).round(4),
            "error": found_error.round(4),
            "windows": profile.centers.shape,
            "stiffness": round(profile.stiffness.max() / model.num_visible),
            "checks": {name: round(x, 3) for name, x in profile.checks._asdict().items()},
            "seconds": round(seconds),
        },
        annealing={
            "reliable": annealed.verdict.reliable,
            "miss": (masses - truth.masses).round(4),
            "error": errors.round(4),
            "log_z_miss": round(annealed.log_z - truth.log_z, 3),
        },
    )


def summarize() -> None:
    """Print a table of all the models in results/calibration.jsonl."""
    rows = [json.loads(line) for line in (RESULTS / "calibration.jsonl").read_text().splitlines()]
    default = [row for row in rows if row["kind"] not in ("across", "soft")]
    classes = {
        "all": rows,
        "default settings": default,
        f"of these, barrier above {HIGH_BARRIER:.0f}": [
            r for r in default if r["barrier"] > HIGH_BARRIER
        ],
        "of these, 200 hidden units": [row for row in rows if row["kind"] == "wide"],
        "barrier across the directions": [row for row in rows if row["kind"] == "across"],
        "stiffness too low": [row for row in rows if row["kind"] == "soft"],
    }
    print(
        "| method | class | models | reliable | of these, within 0.05 | worst | masses within 2σ |"
    )
    for method, shown in (("profile", classes), ("annealing", {"all": rows})):
        for name, members in shown.items():
            trusted = [row[method] for row in members if row[method]["reliable"]]
            worst = np.array([np.abs(result["miss"]).max() for result in trusted])
            covered = [
                abs(miss) <= 2 * error
                for result in trusted
                for miss, error in zip(result["miss"], result["error"], strict=True)
            ]
            print(
                f"| {method} | {name} | {len(members)} | {len(trusted)} | {(worst <= 0.05).sum()} "
                f"| {worst.max(initial=0):.3f} | {sum(covered)} of {len(covered)} |"
            )


def main(first: int = 1000, count: int = 100, step: int = 1) -> None:
    for seed in range(first, first + count, step):
        measure(seed)
    summarize()


if __name__ == "__main__":
    cyclopts.run(main)

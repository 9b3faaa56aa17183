"""Are annealing's verdicts and error bars right, over solvable models of many kinds?

Every model is annealed with the defaults, and every seventh also with settings that should fail.
Seeds below 1,000 were used to tune the defaults, and the published figures use none of them.
"""

import json
import time
from collections.abc import Callable
from functools import partial

import cyclopts
import jax
import numpy as np

from experiments.harness import RESULTS, record
from experiments.solvable import Solvable, random_solvable
from experiments.wide.blocks import Product, random_product
from rbmjax import AnnealingConfig, analysis
from rbmjax.core.estimate import log_mean

WRONG_LOG_Z, WRONG_MASS = 0.3, 0.05
STARVED = AnnealingConfig(num_components=1, effort=0.05), AnnealingConfig(2, 10, effort=0.01)
SMALL = 16, 6


def _low_rank(rng: np.random.Generator, num_hidden: int) -> Solvable:
    return random_solvable(rng, 200, num_hidden, int(rng.integers(1, 3)), rng.uniform(5, 40))


def _blocks(count: int, *args: tuple[int, int], **options: object) -> Callable[..., Product]:
    return lambda rng: random_product(rng, count, *args, **options)


KINDS: dict[str, Callable[[np.random.Generator], Product | Solvable]] = {
    "low rank, 16 units": partial(_low_rank, num_hidden=16),
    "low rank, 200 units": partial(_low_rank, num_hidden=200),
    "one glassy block": _blocks(1, (60, 12), style="dense"),
    "8 blocks": _blocks(8, SMALL),
    "20 blocks": _blocks(20),
    "dense blocks": _blocks(8, SMALL, style="dense"),
    "three modes in a block": _blocks(8, SMALL, style="three modes"),
    "cross-talk": _blocks(8, SMALL, num_global=4, cross_talk=True),
    "global clusters": _blocks(8, SMALL, num_global=2),
    "Potts blocks": _blocks(8, (10, 6), colours=4),
    "Potts, global clusters": _blocks(8, (10, 6), colours=4, num_global=2),
}
SLOW = "20 blocks", "global clusters", "Potts, global clusters"
CYCLE = [*KINDS, *(kind for kind in KINDS if kind not in SLOW)]
DATA = {"exact": 0.0, "skewed": 2.0, "none": None}


def measure(seed: int) -> None:
    rng, kind = np.random.default_rng(seed), CYCLE[seed % len(CYCLE)]
    truth, data = KINDS[kind](rng), list(DATA)[seed % len(DATA)]
    if isinstance(truth, Solvable):
        data = "none"
    rows = None if data == "none" else truth.sample(rng, 4000, DATA[data])
    configs = {"default": AnnealingConfig()}
    if seed % 7 == 0:
        configs["starved"] = STARVED[seed // 7 % len(STARVED)]
    for settings, config in configs.items():
        start = time.monotonic()
        annealed = analysis.anneal(jax.random.key(seed), truth.model, rows, config)
        masses, errors = annealed.mean(truth.modes(annealed.visible))
        record(
            "coverage",
            seed=seed,
            kind=kind,
            data=data,
            settings=settings,
            reliable=annealed.verdict.reliable,
            log_z_miss=round(annealed.log_z - truth.log_z, 5),
            log_z_error=round(annealed.log_z_error, 5),
            scatter=round(log_mean(annealed.log_weights)[1], 5),
            miss=(masses - truth.masses).round(4),
            error=errors.round(4),
            details={name: round(x, 3) for name, x in annealed.details.items()},
            seconds=round(time.monotonic() - start, 1),
        )


def summarize() -> None:
    """Print a table of all the models in results/coverage.jsonl."""
    rows = [json.loads(line) for line in (RESULTS / "coverage.jsonl").read_text().splitlines()]
    default = [row for row in rows if row["settings"] == "default"]
    classes = {kind: [row for row in default if row["kind"] == kind] for kind in KINDS}
    classes["all of these"] = default
    classes["starved settings"] = [row for row in rows if row["settings"] == "starved"]
    classes["all that were not reliable"] = [row for row in rows if not row["reliable"]]
    print("| models | runs | reliable | of these, wrong | ln Z within 2σ | masses within 2σ |")
    for name, members in classes.items():
        trusted = [row for row in members if row["reliable"]]
        wrong = sum(
            abs(row["log_z_miss"]) > WRONG_LOG_Z or np.abs(row["miss"]).max() > WRONG_MASS
            for row in trusted
        )
        log_z = sum(abs(row["log_z_miss"]) <= 2 * row["log_z_error"] for row in members)
        masses = [
            abs(miss) <= 2 * error
            for row in members
            for miss, error in zip(row["miss"], row["error"], strict=True)
        ]
        print(
            f"| {name} | {len(members)} | {len(trusted)} | {wrong} | {log_z} "
            f"| {sum(masses)} of {len(masses)} |"
        )


def main(first: int = 1000, count: int = 200) -> None:
    for seed in range(first, first + count):
        measure(seed)
        if seed % 70 == 0:  # Each compiled program holds memory maps, of which Linux allows few.
            jax.clear_caches()
    summarize()


if __name__ == "__main__":
    cyclopts.run(main)

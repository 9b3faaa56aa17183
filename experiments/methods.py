"""Training methods at equal wall time or updates, with 16 hidden units, scored by exact sums.

All share the optimiser and the schedule. `pcd-10` is PCD with 10 sweeps per update.
"""

import json
import tempfile
from collections import defaultdict

import cyclopts
import jax
import numpy as np

import rbmjax
from experiments.harness import RESULTS, public_data, record
from rbmjax.model import exact
from rbmjax.modes.clusters import find_clusters

SETS = "clusters1d", "clusters2d", "clusters3d", "mnist01", "mnist", "nltcs", "dna", "mushrooms"
METHODS = "auto", "pcd-1", "pcd-10", "pcd-100"


def load(name: str) -> list[np.ndarray]:
    """The training and the test rows."""
    if name in ("nltcs", "dna", "mushrooms"):
        paths = (public_data(f"density/{name}.{part}.data") for part in ("train", "test"))
        return [rbmjax.load_data(path).visible for path in paths]
    name, only = ("mnist", (0, 1)) if name == "mnist01" else (name, None)
    return [rbmjax.load_data(name + part, only=only).visible for part in ("", "-test")]


def main(
    sets: tuple[str, ...] = SETS,
    methods: tuple[str, ...] = METHODS,
    seeds: tuple[int, ...] = (0, 1, 2),
    minutes: float = 0.4,
    updates: int | None = None,
) -> None:
    """`updates` replaces `minutes`, and makes the result independent of the machine's speed."""
    length = {"minutes": minutes} if updates is None else {"num_updates": updates}
    # Every method is compiled once beforehand, so that the time goes to updates.
    jax.config.update("jax_compilation_cache_dir", str(RESULTS / "compiled"))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    for name in sets:
        train, test = load(name)
        cells = find_clusters(train).cells
        for label in methods:
            method, _, sweeps = label.partition("-")
            settings = {"method": method, "num_sweeps": int(sweeps) if sweeps else None}
            settings |= {"num_hidden": 16, "progress": False, "check": False, "mixing": False}
            with tempfile.TemporaryDirectory() as out:
                rbmjax.train(train, out, num_updates=1, **settings)
            for seed in seeds:
                with tempfile.TemporaryDirectory() as out:
                    run = rbmjax.train(train, out, seed=seed, **length, **settings)
                    model, age = run.model(), run.ages[-1]
                key = jax.random.key(seed)
                samples = exact.sample(key, model, 20_000)
                masses = [cells.membership(x.astype(np.float32)).mean(0) for x in (samples, train)]
                record(
                    "methods",
                    data=name,
                    method=label,
                    seed=seed,
                    updates=age,
                    log_likelihood=round(float(exact.log_likelihood(model, test).mean()), 2),
                    distance=round(float(abs(masses[0] - masses[1]).sum() / 2), 2),
                    reliable=rbmjax.training.judge_training(
                        key, model, train[:10_000]
                    ).verdict.reliable,
                )
    summarize()


def summarize() -> None:
    """Print the log-likelihoods in results/methods.jsonl. A star marks an unreliable run."""
    table: dict = defaultdict(lambda: defaultdict(list))
    for row in map(json.loads, (RESULTS / "methods.jsonl").read_text().splitlines()):
        table[row["data"]][row["method"]].append(
            f"{row['log_likelihood']:.2f}" + "*" * (not row["reliable"])
        )
    for name, methods in table.items():
        print(
            f"| {name} |",
            " | ".join(f"{label}: {', '.join(x)}" for label, x in methods.items()),
            "|",
        )


if __name__ == "__main__":
    cyclopts.run(main)

"""`rbmjax profile` and `rbmjax sample` on a model with five modes, against its exact masses.

All rows of its weights are equal, so its law depends only on k = Σv and can be summed.
"""

import json
import tempfile
from pathlib import Path

import cyclopts
import numpy as np
from scipy import special, stats

from experiments.harness import public_data, record, run_command

CUTS = [315, 527, 788, 894]  # The values of k at the barriers.


def masses(k: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.bincount(np.searchsorted(CUTS, k), weights, len(CUTS) + 1) / weights.sum()


def exact_masses(path: Path) -> np.ndarray:
    with np.load(path) as model:
        k = np.arange(len(model["weights"]) + 1)
        hidden = np.logaddexp(0, k[:, None] * model["weights"][0] + model["hidden_bias"]).sum(1)
        entropy = stats.binom.logpmf(k, k[-1], 0.5)
        return masses(k, special.softmax(entropy + k * model["visible_bias"][0] + hidden))


def main(seeds: int = 3, samples: int = 10_000) -> None:
    model = public_data("models/five_modes.npz")
    truth = exact_masses(model)
    record("five_modes", exact=truth.round(4))
    jobs = [(seed, []) for seed in range(seeds)] + [(0, ["--stiffness", 3000])]
    with tempfile.TemporaryDirectory() as folder:
        for seed, options in jobs:
            for command, out in [(["profile"], "p.npz"), (["sample", "-n", samples], "x.npy")]:
                path = Path(folder, out)
                done = run_command(
                    *command, model, "--out", path, "--json", "--seed", seed, *options
                )
                result = np.load(path)
                if command == ["profile"]:
                    k = result["centers"][:, 0] / result["directions"].mean()
                    found = masses(k, result["probability"])
                else:
                    found = masses(result.sum(1), np.ones(samples))
                record(
                    "five_modes",
                    command=command[0],
                    options=options,
                    seed=seed,
                    worst_error=abs(found - truth).max().round(4),
                    reliable=json.loads(done.output)["reliable"],
                    seconds=round(done.seconds),
                )


if __name__ == "__main__":
    cyclopts.run(main)

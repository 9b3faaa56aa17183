"""`rbmjax evaluate` and `rbmjax sample` on three hard models, two of them exactly solvable."""

import json
import tempfile
from pathlib import Path

import cyclopts
import jax
import numpy as np

import rbmjax
from experiments.genomes import find_cells
from experiments.harness import public_data, record, run_command
from rbmjax.model import exact

MODELS = "five_modes", "genomes_14", "genomes_100"
OPTIONS = {
    "auto": [],
    "annealing": ["--no-exact"],
    "textbook": ["--components", 1],
    "tempering": ["--method", "tempering"],
}


def main(
    models: tuple[str, ...] = MODELS,
    methods: tuple[str, ...] = (*OPTIONS, "sample"),
    seeds: tuple[int, ...] = (0, 1, 2),
) -> None:
    train = public_data("genomes/snp805_train.npy")
    cells_of = find_cells(np.load(train))
    for name in models:
        path, is_genomes = public_data(f"models/{name}.npz"), name.startswith("genomes")
        with tempfile.TemporaryDirectory() as folder:
            out, test = Path(folder, "x.npy"), public_data("genomes/snp805_test.npy")
            model, data = rbmjax.load_model(path), ["--data", train] if is_genomes else []
            if not is_genomes:  # Rows that help no estimator: ln Z is all that is asked.
                np.save(
                    test := Path(folder, "test.npy"), np.zeros((2, model.num_visible), np.uint8)
                )
            if is_genomes and exact.is_enumerable(model):
                truth = cells_of(np.asarray(exact.sample(jax.random.key(0), model, 50_000)))
                record("known_models", model=name, exact_masses=truth.mean(0).round(3))
            for method, seed in ((method, seed) for method in methods for seed in seeds):
                if method == "sample" and not is_genomes:
                    continue
                job = ["sample", path, "-n", 5000, "--out", out]
                if method != "sample":
                    job = ["evaluate", path, "--test", test, *OPTIONS[method]]
                done = run_command(*job, *data, "--json", "--seed", seed)
                result = json.loads(done.output)
                if method == "sample":
                    result["masses"] = cells_of(np.load(out)).mean(0).round(3)
                about = {"model": name, "asked": method, "seed": seed}
                record("known_models", **about, seconds=round(done.seconds), **result)


if __name__ == "__main__":
    cyclopts.run(main)

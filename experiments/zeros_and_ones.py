"""The weights that each training method gives to MNIST's zeros and ones, by fresh samples.

`--data genomes` does the same for the populations of the 805 SNPs.
"""

import tempfile
import time
from pathlib import Path
from typing import Literal

import cyclopts
import jax
import numpy as np

import rbmjax
from experiments.harness import public_data, record
from rbmjax.modes.clusters import Cells, find_clusters
from rbmjax.training.checks.outcome import start_check
from rbmjax.training.config import OptimizerName


def load(data: str) -> tuple[np.ndarray, Cells]:
    """The training rows, and the cells whose weights are compared."""
    if data == "genomes":
        rows = np.load(public_data("genomes/snp805_train.npy"))
        return rows, find_clusters(rows).cells
    rows = rbmjax.load_data("mnist", only=(0, 1)).visible
    return rows, find_clusters(rows).partition(2)


def main(
    methods: tuple[str, ...] = ("auto", "tethered", "ptt", "pt"),
    data: Literal["digits", "genomes"] = "digits",
    hidden: int = 100,
    updates: int = 5000,
    optimizer: OptimizerName | None = None,
    seeds: tuple[int, ...] = (0,),
    effort: float = 0.5,
    out: Path | None = None,
) -> None:
    """`effort` is that of any annealing. The runs are kept if a folder `out` is given."""
    rows, cells = load(data)
    of_data = np.asarray(cells.membership(rows.astype(np.float32)).mean(0), float)
    settings = {"num_hidden": hidden, "num_updates": updates}
    settings |= {"optimizer": optimizer} if optimizer else {}
    for method in methods:
        for seed in seeds:
            start = time.process_time()
            with tempfile.TemporaryDirectory() as scratch:
                folder = (out or Path(scratch)) / f"{data}-{method}-{hidden}-{seed}"
                quiet = {"progress": False, "mixing": False}
                run = rbmjax.train(rows, folder, method=method, seed=seed, **settings, **quiet)
                model, verdict = run.model(), str(run.verdict)
            seconds = time.process_time() - start
            annealed = start_check(jax.random.key(seed), model, rows, effort).conclude()
            of_model, error = annealed.mean(
                np.asarray(cells.membership(annealed.visible.astype(np.float32)))
            )
            record(
                "zeros_and_ones",
                data=data,
                method=method,
                seed=seed,
                **settings,
                data_weights=of_data.round(3),
                model_weights=of_model.round(3),
                errors=error.round(3),
                distance=round(float(abs(of_model - of_data).sum() / 2), 3),
                log_likelihood=round(
                    -float(rbmjax.free_energies(model, rows).mean()) - annealed.log_z, 2
                ),
                verdict=verdict,
                cpu_seconds=round(seconds),
            )


if __name__ == "__main__":
    cyclopts.run(main)

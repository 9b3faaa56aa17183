"""Wide models of public data, trained by `rbmjax train` with its defaults, and scored afresh.

The likelihood and the shares come from a new annealing, which is that of `rbmjax evaluate`. The
clusters are k-means cells in the plane of the training set's first two principal components.
"""

import time
from typing import NamedTuple

import cyclopts
import jax
import numpy as np

import rbmjax
from experiments.genomes import find_cells
from experiments.harness import RESULTS, public_data, record, run_command
from rbmjax.analysis.equilibrium.likelihood import mean_free_energy


class Case(NamedTuple):
    train: str
    minutes: float
    published: float | None  # The held-out log-likelihood.
    hidden: int | None = None
    num_clusters: int = 4


CASES = {
    "mnist": Case("mnist/binarized_mnist.npz", 30, -86.34, 500, 6),
    "genomes": Case("genomes/snp805_gpc.npz", 10, -391.21, 500),
    "plants": Case("density/plants.train.data.gz", 3, -12.81),
    "accidents": Case("density/accidents.train.data.gz", 3, -27.91),
    "bbc": Case("density/bbc.train.data.gz", 3, -248.34),
    "dna": Case("density/dna.train.data", 3, -82.52),
    "mushrooms": Case("density/mushrooms.train.data", 3, None),
    "nltcs": Case("density/nltcs.train.data", 3, None),
}


def measure(name: str, seed: int, scoring: bool) -> None:
    case, out = CASES[name], RESULTS / f"wide-{name}-{seed}"
    path = public_data(case.train)
    options = ["--minutes", case.minutes, "--seed", seed, "--resume"]
    options += ["--hidden", case.hidden] if case.hidden else []
    if path.suffix == ".npz":
        test = rbmjax.load_data(path, array="test").visible
        options += ["--array", "train"]
    else:
        test = rbmjax.load_data(public_data(case.train.replace(".train.", ".test."))).visible
    run_command("train", path, "--out", out, *options)
    run = rbmjax.open_run(out)
    model, last = run.model(), run.log["metrics"][-1]
    record(
        "wide-training",
        data=name,
        seed=seed,
        hidden=model.num_hidden,
        updates=run.ages[-1],
        seconds=round(run.log["seconds"]),
        course={gauge: round(last[gauge], 3) for gauge in ("sweeps", "period", "rate_factor")},
        verdict=str(run.verdict),
    )
    if not scoring:
        return
    start = time.monotonic()
    annealed = rbmjax.analysis.anneal(jax.random.key(seed), model, run.data)
    cells_of = find_cells(run.data, case.num_clusters)
    excess = annealed.mean(cells_of(annealed.visible))[0] - cells_of(run.data).mean(0)
    record(
        "wide",
        data=name,
        seed=seed,
        log_likelihood=round(-mean_free_energy(model, test) - annealed.log_z, 2),
        error=round(annealed.log_z_error, 2),
        published=case.published,
        distance=(np.abs(excess).sum() / 2).round(3),
        verdict=str(annealed.verdict),
        seconds=round(time.monotonic() - start),
    )


def main(data: tuple[str, ...] = tuple(CASES), seed: int = 0, scoring: bool = True) -> None:
    """A run folder that is already finished is only scored."""
    for name in data:
        measure(name, seed, scoring)


if __name__ == "__main__":
    cyclopts.run(main)

"""Training methods on the 1000 Genomes haplotypes, at equal wall time or updates.

Clusters are four k-means cells in the plane of the first two principal components. Their masses
and ln Z come from a fresh annealing of the final model.
"""

from collections.abc import Callable

import cyclopts
import jax
import numpy as np
from scipy.cluster.vq import kmeans, vq

import rbmjax
from experiments.harness import RESULTS, public_data, record, run_command
from rbmjax.model import free_energy
from rbmjax.tether import order_parameters, principal_directions

METHODS = {
    "auto": [],
    "tethered": ["--method", "tethered"],
    "pcd": ["--method", "pcd"],
    "pcd-plain": ["--method", "pcd", "--optimizer", "sgd", "--settling", 0, "--l1", 0, "--l2", 0],
}


def find_cells(train: np.ndarray, count: int = 4) -> Callable[[np.ndarray], np.ndarray]:
    """A function from states to the one-hot code of their clusters."""
    directions = principal_directions(train, 2)
    centers = kmeans(order_parameters(directions, train), count, iter=30, seed=0)[0]
    centers = centers[np.argsort(centers[:, 0])]
    return lambda x: np.eye(count)[vq(order_parameters(directions, x), centers)[0]]


def main(
    minutes: float = 10.0,
    updates: int | None = None,
    seed: int = 0,
    methods: tuple[str, ...] = tuple(METHODS),
) -> None:
    """`updates` replaces `minutes`, and makes the result independent of the machine's speed."""
    length = ("--minutes", minutes) if updates is None else ("--updates", updates)
    path = public_data("genomes/snp805_train.npy")
    train, test = np.load(path), np.load(public_data("genomes/snp805_test.npy"))
    cells_of = find_cells(train)
    data_masses = cells_of(train).mean(0)
    record("genomes", data_masses=data_masses.round(3))
    key = jax.random.key(seed)
    for method in methods:
        out = RESULTS / f"genomes-{method}-{seed}"
        options = "--hidden", 100, *length, "--seed", seed, *METHODS[method]
        done = run_command("train", path, "--out", out, *options)
        run = rbmjax.open_run(out)
        annealed = rbmjax.analysis.anneal(key, run.model(), train)
        masses = annealed.mean(cells_of(annealed.visible))[0]
        log_likelihood = -free_energy(run.model(), test).mean() - annealed.log_z
        record(
            "genomes",
            method=method,
            seed=seed,
            updates=run.ages[-1],
            test_log_likelihood=round(float(log_likelihood), 1),
            masses=masses.round(3),
            distance=(abs(masses - data_masses).sum() / 2).round(3),
            training_reliable=run.verdict.reliable,
            score_reliable=annealed.verdict.reliable,
            seconds=round(done.seconds),
            peak_gigabytes=round(done.peak_gigabytes, 2),
        )


if __name__ == "__main__":
    cyclopts.run(main)

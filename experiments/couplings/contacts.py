"""Contacts of two protein families with the defaults, beside a published score of each."""

from pathlib import Path
from typing import Literal, NamedTuple

import cyclopts
import numpy as np

import rbmjax
from experiments.harness import RESULTS, public_data, record, run_command
from rbmjax.report import plot_contacts


class Family(NamedTuple):
    alignment: str
    published: str  # A table with a score in its third column.
    separation: int
    angstroms: float
    counts: tuple[int, int]  # Of the best pairs.


FAMILIES = {
    "PF00072": Family(
        "PF00072_train=0.6.fasta", "plmDCA_score_PF00072_train=0.6.txt", 5, 7.5, (112, 500)
    ),
    "PF00014": Family("PF00014.fasta.gz", "PF00014_struct.dat", 4, 8.0, (53, 106)),
}


def read_pairs(name: str, column: int) -> tuple[np.ndarray, np.ndarray]:
    table = np.loadtxt(public_data(f"proteins/{name}"))
    return np.sort(table[:, :2].astype(int) - 1), table[:, column]


def main(
    family: Literal["PF00072", "PF00014"] = "PF00072",
    minutes: float = 30,
    updates: int | None = None,
    seed: int = 0,
    out: Path | None = None,
) -> None:
    """`updates` replaces `minutes`. `out` is the run folder: a finished one is only scored."""
    alignment, published, separation, angstroms, counts = FAMILIES[family]
    out = out or RESULTS / family
    length = ("--minutes", minutes) if updates is None else ("--updates", updates)
    options = *length, "--seed", seed, "--resume"
    done = run_command("train", public_data(f"proteins/{alignment}"), "--out", out, *options)
    run = rbmjax.open_run(out)
    pairs, distances = read_pairs(f"{family}_struct.dat", 3)
    known = np.zeros((run.data.shape[1],) * 2, bool)
    known[tuple(pairs.T)] = distances < angstroms

    found = {gauge: rbmjax.couplings(run, gauge=gauge) for gauge in ("zero-sum", "frequencies")}
    rankings = {gauge: couplings.ranking(separation) for gauge, couplings in found.items()}
    pairs, scores = read_pairs(published, 2)
    ranked = pairs[np.argsort(-scores)]
    rankings["published"] = ranked[ranked[:, 1] - ranked[:, 0] > separation]
    precision = {
        name: [known[tuple(ranking[:count].T)].mean().round(3) for count in counts]
        for name, ranking in rankings.items()
    }
    facts = {"updates": run.ages[-1], "seconds": done.seconds, "gigabytes": done.peak_gigabytes}
    record("contacts", family=family, seed=seed, **precision, **facts, verdict=str(run.verdict))
    figure = plot_contacts(found["zero-sum"], separation, counts[1], known)
    figure.savefig(out / "contacts.png", dpi=90)


if __name__ == "__main__":
    cyclopts.run(main)

"""Contacts of the response regulator domain PF00072, beside those of plmDCA."""

from pathlib import Path

import cyclopts
import numpy as np

import rbmjax
from experiments.harness import RESULTS, public_data, record, run_command
from rbmjax.report import plot_contacts

NUM_SITES, SEPARATION, ANGSTROMS = 112, 5, 7.5


def read_pairs(name: str, column: int) -> tuple[np.ndarray, np.ndarray]:
    table = np.loadtxt(public_data(f"proteins/{name}"))
    return np.sort(table[:, :2].astype(int) - 1), table[:, column]


def main(
    minutes: float = 30, updates: int | None = None, seed: int = 0, out: Path = RESULTS / "PF00072"
) -> None:
    """`updates` replaces `minutes`. `out` is the run folder: a finished one is only scored."""
    length = ("--minutes", minutes) if updates is None else ("--updates", updates)
    family = public_data("proteins/PF00072_train=0.6.fasta")
    options = *length, "--seed", seed, "--resume"
    done = run_command("train", family, "--out", out, *options)
    run = rbmjax.open_run(out)
    pairs, distances = read_pairs("PF00072_struct.dat", 3)
    known = np.zeros((NUM_SITES, NUM_SITES), bool)
    known[tuple(pairs.T)] = distances < ANGSTROMS

    found = {gauge: rbmjax.couplings(run, gauge=gauge) for gauge in ("zero-sum", "frequencies")}
    rankings = {gauge: couplings.ranking(SEPARATION) for gauge, couplings in found.items()}
    pairs, scores = read_pairs("plmDCA_score_PF00072_train=0.6.txt", 2)
    ranked = pairs[np.argsort(-scores)]
    rankings["plmDCA"] = ranked[ranked[:, 1] - ranked[:, 0] > SEPARATION]
    precision = {
        name: [known[tuple(ranking[:count].T)].mean().round(3) for count in (NUM_SITES, 500)]
        for name, ranking in rankings.items()
    }
    facts = {"updates": run.ages[-1], "seconds": done.seconds, "gigabytes": done.peak_gigabytes}
    record("contacts", seed=seed, **precision, **facts, verdict=str(run.verdict))
    plot_contacts(found["zero-sum"], SEPARATION, 500, known).savefig(out / "contacts.png", dpi=90)


if __name__ == "__main__":
    cyclopts.run(main)

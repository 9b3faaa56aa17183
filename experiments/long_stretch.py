"""A local model of 10,000 consecutive SNPs: imputation, likelihood and samples."""

import time
from pathlib import Path

import cyclopts
import numpy as np

import rbmjax
from experiments.harness import mean_r2, public_data, record, run_command

_MINOR_COUNTS = 1, 5, 10, 20, 40, 200, np.inf  # In the training set.


def main(run: Path, minutes: float = 30) -> None:
    """Train into the folder `run`, unless it exists, and score it."""
    source = public_data("genomes/chr15_10k.npz")
    train, test = (np.load(source)[name] for name in ("train", "test"))
    if not run.exists():
        options = "--array", "train", "--local", "--minutes", minutes
        output, seconds, gigabytes = run_command("train", source, "--out", run, *options)
        record("long-training", output=output, seconds=seconds, gigabytes=gigabytes)
    minor = np.minimum(train.sum(0), len(train) - train.sum(0))
    ranges = np.digitize(minor, _MINOR_COUNTS)
    is_masked = np.arange(test.shape[1]) % 5 > 0
    for name, rows, scored in (
        ("leave one out", test, np.ones_like(is_masked)),
        ("four in five", np.where(is_masked, np.nan, test), is_masked),
    ):
        start = time.monotonic()
        found = rbmjax.impute(run, rows, leave_one_out=rows is test)
        groups = [scored, *(scored & (ranges == n) for n in range(1, len(_MINOR_COUNTS)))]
        r2 = [round(mean_r2(found.probability[:, x], test[:, x]), 3) for x in groups]
        about = {"seconds": round(time.monotonic() - start), "verdict": str(found.verdict)}
        record("long-impute", task=name, r2=r2[0], by_count=r2[1:], **about, **found.details)
    record("long-likelihood", held_out=repr(rbmjax.evaluate(run, test)))
    samples = rbmjax.sample(run, 512).visible
    record("long-samples", scores=str(rbmjax.score(run, test, samples=samples)))


if __name__ == "__main__":
    cyclopts.run(main)

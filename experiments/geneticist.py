"""A geneticist's job on public data: labels, missing cells, imputation, copies and a whole VCF."""

import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import cyclopts
import numpy as np
from scipy.spatial.distance import cdist

import rbmjax
from experiments.harness import mean_r2, public_data, record, run_command

Part = Literal["populations", "digits", "missing", "copies", "chromosome"]


def split_people() -> tuple[rbmjax.data.Dataset, rbmjax.data.Dataset]:
    """The 805 SNPs with their super-populations. A fifth of the people are held out."""
    data = rbmjax.load_data(
        public_data("genomes/805_SNP_1000G_real.hapt.zip"),
        labels=public_data("genomes/integrated_call_samples_v3.20130502.ALL.panel"),
        label_column="super_pop",
    )
    is_held_out = (np.random.default_rng(0).permutation(len(data.visible) // 2) % 5 == 0).repeat(2)
    return data.take(~is_held_out, "for training"), data.take(is_held_out, "held out")


def populations(updates: int) -> None:
    from sklearn.linear_model import LogisticRegression

    train, test = split_people()
    run = rbmjax.train(train, conditional=True, num_updates=updates, mixing=False)
    fits = (LogisticRegression(C=x, max_iter=2000) for x in (0.01, 0.1, 1))
    linear = max(x.fit(train.visible, train.labels).score(test.visible, test.labels) for x in fits)
    accuracy = rbmjax.classify(run, test).accuracy
    record("geneticist-classify", rbm=accuracy, logistic=linear, verdict=str(run.verdict))
    labels = run.sites.labels
    centroids = [train.visible[train.labels == label].mean(0) for label in labels]
    for number, label in enumerate(labels):
        drawn = rbmjax.sample(run, 1000, label=label)
        real, own = (
            (cdist(rows, centroids).argmin(1) == number).mean()
            for rows in (test.visible[test.labels == label], drawn.visible)
        )
        record("geneticist-draw", label=label, real=real, drawn=own, verdict=str(drawn.verdict))


def digits(updates: int) -> None:
    run = rbmjax.train(
        "mnist", conditional=True, num_hidden=500, num_updates=updates, mixing=False, check=False
    )
    record(
        "geneticist-digits", updates=updates, accuracy=rbmjax.classify(run, "mnist-test").accuracy
    )


def missing(updates: int) -> None:
    """A fifth of the training cells are removed. The last model then imputes held-out rows."""
    train, test = (np.load(public_data(f"genomes/snp805_{x}.npy")) for x in ("train", "test"))
    rng = np.random.default_rng(0)
    holes = np.where(rng.random(train.shape) < 0.2, np.nan, train)
    for rows, how in (holes, "fill"), (holes, "model"), (train, "refuse"):
        run = rbmjax.train(rows, missing=how, num_updates=updates, test=test, mixing=False)
        value = run.metrics["test_log_likelihood"][-1]
        record("geneticist-missing", missing=how, held_out=value, verdict=str(run.verdict))
    is_masked, start = np.arange(test.shape[1]) % 5 > 0, time.monotonic()
    found = rbmjax.impute(run, np.where(is_masked, np.nan, test))
    seconds, each = time.monotonic() - start, rbmjax.impute(run, test, leave_one_out=True)
    record(
        "geneticist-impute",
        four_in_five=mean_r2(found.probability[:, is_masked], test[:, is_masked]),
        leave_one_out=mean_r2(each.probability, test),
        seconds=round(seconds),
        verdict=str(found.verdict),
        **found.details,
    )


def copies(updates: int) -> None:
    train, test = (np.load(public_data(f"genomes/snp805_{x}.npy")) for x in ("train", "test"))
    model, rng = public_data("models/genomes_100.npz"), np.random.default_rng(0)
    sets = {f"{x:.0%} flipped": train[:500] ^ (rng.random((500, 805)) < x) for x in (0, 0.02, 0.1)}
    sets |= {"held out": test[:504], "the model's": rbmjax.sample(model, 500, train).visible}
    for name, rows in sets.items():
        table = rbmjax.score(model, test[504:], train, samples=rows, progress=False)
        record("geneticist-copies", samples=name, warnings=table.warnings)


def chromosome(updates: int) -> None:
    """From the commands alone. The samples are written twice, from one seed."""
    with TemporaryDirectory() as name:
        folder, source = Path(name), public_data("genomes/chr20_phased.vcf.gz")
        options = "--hidden", 16, "--updates", updates // 25, "--no-mixing", "--no-check"
        run_command("train", source, "--out", folder / "run", *options)
        for out in ("s.vcf.gz", "s.npy"):
            run_command(
                "sample", folder / "run", "-n", 200, "--start", "data", "--out", folder / out
            )
        back = rbmjax.load_data(folder / "s.vcf.gz", like=rbmjax.load_sites(folder / "run"))
        is_same = np.array_equal(back.visible, np.load(folder / "s.npy"))
    record("geneticist-chromosome", read=str(back), is_same=is_same)


PARTS: dict[Part, Callable[[int], None]] = {
    x.__name__: x for x in (populations, digits, missing, copies, chromosome)
}


def main(parts: tuple[Part, ...] = tuple(PARTS), updates: int = 5000) -> None:
    for part in parts:
        PARTS[part](updates)


if __name__ == "__main__":
    cyclopts.run(main)

"""Gaussian sites with the defaults: the weights of a mixture, and the grey Olivetti faces."""

from typing import Literal

import cyclopts
import numpy as np
from scipy.io import loadmat
from scipy.special import logsumexp
from scipy.stats import norm

import rbmjax
from experiments.harness import RESULTS, public_data, record

SHARES = np.array([0.5, 0.3, 0.15, 0.05])


def mixture(seed: int, separation: float) -> None:
    """In 100 dimensions. The centres scatter by `separation` times the width of a cluster."""
    rng = np.random.default_rng(seed)
    widths = rng.uniform(1, 5, 100)
    centers = 10 + separation * widths * rng.standard_normal((len(SHARES), 100))
    rows = rng.normal(centers[rng.choice(len(SHARES), 6000, p=SHARES)], widths)
    run = rbmjax.train(rows[:5000], visible_units="gaussian", seed=seed, mixing=False)

    def terms(x: np.ndarray) -> np.ndarray:
        return np.log(SHARES) + norm.logpdf(x[:, None], centers, widths).sum(2)

    samples = rbmjax.sample(run, 5000)
    record(
        "real-mixture",
        separation=separation,
        shares=np.bincount(terms(samples.visible).argmax(1), minlength=len(SHARES)) / 5000,
        held_out=repr(rbmjax.evaluate(run, rows[5000:])),
        truth=logsumexp(terms(rows[5000:]), 1).mean(),
        verdicts=[str(run.verdict), str(samples.verdict)],
    )


def faces(seed: int) -> None:
    """Every fifth person is held out."""
    images = loadmat(public_data("faces/olivettifaces.mat"))["faces"].reshape(64, 64, -1).T
    is_held = np.arange(len(images)) // 10 % 5 == 4
    train, test = images[~is_held], images[is_held]
    folder = RESULTS / f"grey-faces-{seed}"
    run = rbmjax.train(train, folder, visible_units="gaussian", seed=seed, resume=True)
    record(
        "real-faces",
        held_out=repr(rbmjax.evaluate(run, test)),
        diagonal=norm.logpdf(test, train.mean(0), train.std(0)).sum((1, 2)).mean(),
        verdict=str(run.verdict),
        seconds=round(run.log["seconds"]),
    )


def main(part: Literal["mixture", "faces"], seed: int = 0) -> None:
    if part == "faces":
        faces(seed)
    else:
        for separation in 0.3, 1, 3:
            mixture(seed, separation)


if __name__ == "__main__":
    cyclopts.run(main)

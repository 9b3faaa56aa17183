"""Hidden units that are not binary: planted Hopfield patterns, and readable motifs of a protein."""

from typing import Literal

import cyclopts
import jax
import numpy as np
from scipy.linalg import subspace_angles

import rbmjax
from experiments.harness import public_data, record
from rbmjax.model import Gaussian


def hopfield(updates: int) -> None:
    """Three patterns on 100 spins, in their ordered phase.

    W Wᵀ does not change when the units are rotated, so a pattern's overlap is that with the span of
    the learnt weights.
    """
    patterns = np.random.default_rng(0).choice([-1.0, 1.0], (100, 3))
    weights = 2 * np.sqrt(1.3 / 100) * patterns
    arrays = weights, np.zeros(100), -weights.sum(0) / 2
    planted = rbmjax.RBM(*map(jax.numpy.asarray, arrays), hidden_units=Gaussian())
    data = rbmjax.sample(planted, 5000)
    run = rbmjax.train(data, hidden_units="gaussian", num_hidden=3, num_updates=updates)
    learnt = np.asarray(run.model().weights)
    overlaps = [np.cos(subspace_angles(learnt, x[:, None]))[0] for x in patterns.T]
    record("kinds-hopfield", overlaps=overlaps, verdict=str(run.verdict))


def ww_domain(updates: int, kinds: tuple[str, ...], penalty: float) -> None:
    """A fifth of the distinct sequences is held out. Binary units also run with their defaults."""
    data = rbmjax.load_data(public_data("proteins/WW_domain_MSA.fasta"))
    distinct = np.random.default_rng(0).permutation(np.unique(data.visible, True, axis=0)[1])
    test, train = (data.take(x, "a part") for x in np.split(distinct, [len(distinct) // 5]))
    for kind in kinds:
        for l1_squared in (penalty, None) if kind == "binary" else (penalty,):
            settings = {"hidden_units": kind, "l1_squared": l1_squared, "num_hidden": 50}
            run = rbmjax.train(train, **settings, num_updates=updates, mixing=False)
            record(
                "kinds-ww",
                **settings,
                held_out=repr(rbmjax.evaluate(run, test)),
                median_sites=np.median(rbmjax.read_units(run).spread),
                verdict=str(run.verdict),
                seconds=round(run.log["seconds"]),
            )


def main(
    part: Literal["hopfield", "ww"],
    updates: int = 20_000,
    kinds: tuple[str, ...] = ("binary", "drelu"),
    penalty: float = 0.02,
) -> None:
    """The `kinds` and the `penalty` are those for the WW domain."""
    if part == "hopfield":
        hopfield(updates)
    else:
        ww_domain(updates, kinds, penalty)


if __name__ == "__main__":
    cyclopts.run(main)

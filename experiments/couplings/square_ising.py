"""The couplings of a periodic 4 x 4 Ising model from 20,000 exact samples, with error bars."""

import cyclopts
import numpy as np
from scipy.special import softmax

import rbmjax
from experiments.harness import record

STRENGTH = 0.3


def main(seed: int = 0, resamples: int = 8) -> None:
    spins, planted = 2 * (np.arange(2**16)[:, None] >> np.arange(16) & 1) - 1, np.zeros((16, 16))
    for i in range(16):
        for j in i // 4 * 4 + (i + 1) % 4, (i + 4) % 16:
            planted[i, j] = planted[j, i] = STRENGTH
    law = softmax((spins @ planted * spins).sum(1) / 2)
    rows, upper = np.random.default_rng(seed).choice(spins, 20_000, p=law), np.triu_indices(16, 1)
    runs = [
        rbmjax.train(rows, seed=number, resample=number > 0, mixing=False, progress=False)
        for number in range(resamples + 1)
    ]
    pairs, mean = rbmjax.couplings(runs[0]).pairs, rbmjax.couplings(runs[1:])
    bonds = pairs[planted > 0]
    record(
        "square_ising",
        bonds=[bonds.mean(), bonds.std(), bonds.min(), bonds.max()],
        largest_other=np.abs(pairs[planted == 0]).max(),
        typical_spread=np.median(mean.pairs_spread[upper]),
        covered=np.mean((np.abs(mean.pairs - planted) <= 2 * mean.pairs_spread)[upper]),
    )


if __name__ == "__main__":
    cyclopts.run(main)

"""What a profile costs in one to four directions, on solvable models with barriers in each."""

import time

import cyclopts
import jax
import numpy as np

from experiments.harness import record
from experiments.solvable import random_solvable
from rbmjax import analysis


def main(dims: tuple[int, ...] = (1, 2, 3, 4), num_visible: int = 128, seed: int = 0) -> None:
    for num_dims in dims:
        rng = np.random.default_rng(seed)
        while (
            len((truth := random_solvable(rng, num_visible, 16, num_dims, 12)).masses) <= num_dims
        ):
            pass
        start = time.monotonic()
        profile = analysis.profile(jax.random.key(seed), truth.model, num_dims=num_dims)
        record(
            "dimensions",
            dims=num_dims,
            modes=len(truth.masses),
            barrier=truth.barrier,
            seconds=round(time.monotonic() - start),
            windows=len(profile.centers),
            box=np.prod(np.ptp(profile.ensemble.windows.cells, axis=0) + 1),
            stiffness=round(profile.stiffness.max() / num_visible),
            worst=abs(truth.weigh(profile)[0] - truth.masses).max().round(3),
            **profile.verdict._asdict(),
        )


if __name__ == "__main__":
    cyclopts.run(main)

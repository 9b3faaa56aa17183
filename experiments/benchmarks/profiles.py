"""The time that each tethered kernel needs to bring a profile's masses to an error of 0.01."""

import time

import jax
import numpy as np

from experiments.benchmarks.timing import record
from experiments.harness import public_data
from rbmjax import SurveyConfig, load_data, load_model, tether
from rbmjax.analysis.equilibrium.pilot import set_up
from rbmjax.sampling import tethered
from rbmjax.training import fit_low_rank

KERNELS = {"by site": tethered.step_by_site, "by block": tethered.step_by_block}
CONFIG = SurveyConfig(target_error=0.01)


def measure(rounds: int) -> None:
    """Both kernels get the same directions and starts, and a few seeds."""
    clusters = load_data("clusters2d").visible
    for name, model, rows, num_dims in [
        ("five_modes", load_model(public_data("models/five_modes.npz")), None, 1),
        ("low rank, clusters2d", fit_low_rank(clusters, 2), clusters, 2),
    ]:
        directions, starts = set_up(jax.random.key(0), model, rows, None, num_dims, CONFIG, None)
        for kernel, step in KERNELS.items():
            brief = SurveyConfig(effort=1e-6)
            tether.survey(jax.random.key(0), step, model, directions, starts, brief)  # Compiles.
            found = []
            for seed in range(max(1, rounds // 5)):
                before = time.perf_counter()
                result = tether.survey(
                    jax.random.key(seed), step, model, directions, starts, CONFIG
                )
                spent = time.perf_counter() - before
                found.append((spent, result.checks.noise, result.verdict.reliable))
            spent, error, reliable = np.transpose(found)
            row = {"seconds": np.median(spent), "error": np.median(error)}
            record("profiles", model=name, kernel=kernel, **row, reliable=reliable.mean())

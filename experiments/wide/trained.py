"""Annealing of a trained model, against samplers that use no mixture, no route and no weights.

Long Gibbs chains from the data give the clusters' shares, if they mix: their two halves show that.
Parallel tempering gives the shares and ln Z.
"""

import time
from pathlib import Path

import cyclopts
import jax
import numpy as np

import rbmjax
from experiments.harness import record
from rbmjax import AnnealingConfig, TemperingConfig, analysis
from rbmjax.modes import find_clusters
from rbmjax.modes.rows import reference_rows
from rbmjax.sampling.chains import relax

_NUM_CHAINS, _NUM_LOOKS = 256, 40


def main(
    model: Path,
    data: Path,
    methods: tuple[str, ...] = ("annealing", "gibbs", "tempering"),
    sweeps: int = 20_000,
    effort: float = 1.0,
    seed: int = 0,
) -> None:
    """`sweeps` are those of each Gibbs chain, and `effort` is for the other two methods."""
    rbm = rbmjax.load_model(model)
    colours = rbm.units.num_colours if rbm.units.site_shape else None
    rows = reference_rows(rbmjax.load_data(data, num_colours=colours).visible)
    cells, key = find_clusters(rbm.units.embed(rows)).partition(6), jax.random.key(seed)

    def members(visible: np.ndarray) -> np.ndarray:
        return np.asarray(cells.membership(rbm.units.embed(visible)), float)

    def gibbs() -> dict[str, object]:
        chains, looks = np.random.default_rng(seed).choice(rows, _NUM_CHAINS), []
        for number in range(_NUM_LOOKS):
            chains = relax(jax.random.fold_in(key, number), rbm, chains, sweeps // _NUM_LOOKS)
            looks.append(members(chains))
        early, late = (x.mean(0) for x in np.split(np.array(looks), 2))
        return {
            "shares": late.mean(0).round(3),
            "errors": (late.std(0) / np.sqrt(_NUM_CHAINS)).round(3),
            "first_half": early.mean(0).round(3),
        }

    def weighted(found: analysis.Annealed | analysis.Tempered) -> dict[str, object]:
        return {
            "shares": (found.probability @ members(found.visible)).round(3),
            "log_z": round(found.log_z, 3),
            "log_z_error": round(found.log_z_error, 3),
            "reasons": found.verdict.reasons,
        }

    ways = {
        "annealing": lambda: weighted(
            analysis.anneal(key, rbm, rows, AnnealingConfig(effort=effort))
        ),
        "gibbs": gibbs,
        "tempering": lambda: weighted(
            analysis.temper(key, rbm, rows, config=TemperingConfig(effort=effort))
        ),
    }
    record("trained", model=model.name, method="data", shares=members(rows).mean(0).round(3))
    for method in methods:
        start = time.monotonic()
        found = ways[method]()
        seconds = round(time.monotonic() - start)
        record("trained", model=model.name, method=method, seconds=seconds, **found)


if __name__ == "__main__":
    cyclopts.run(main)

"""A CD model from noise and from the data, and a TAP model under three dynamics, on MNIST."""

from dataclasses import replace
from pathlib import Path

import cyclopts
import jax
import numpy as np

import rbmjax
from experiments.harness import RESULTS
from experiments.regimes.common import Claims, Experiment, Size
from rbmjax import Procedure, analysis
from rbmjax.report.dynamics import draw_score
from rbmjax.report.images import draw_images
from rbmjax.report.style import panels

K = 10
CASES = {
    "cd": {"from noise": Procedure(), "from the data": Procedure(start="data")},
    "tap": {
        "heat bath": Procedure(),
        "TAP": Procedure("tap"),
        "mean field": Procedure("mean-field"),
    },
}


def judge_cd(best_from_noise: float, from_data: float, moved: float) -> Claims:
    """Errors of the covariances: the best at any time from noise, and after k sweeps from data.

    `moved` is how far those k sweeps take a chain, as a share of the way to an unrelated row.
    """
    return {
        "CD from noise is ten times worse than from the data, at every time": (
            best_from_noise > 10 * from_data
        ),
        "CD from the data: after k sweeps a chain is under half way to another row": moved < 0.5,
    }


def judge_tap(best_heat_bath: float, own: float) -> Claims:
    """Errors of the covariances: the best after any Gibbs sweeps, and after k TAP iterations."""
    return {
        "TAP: its own dynamics at k beat the heat bath at every time, three times over": (
            3 * own < best_heat_bath
        )
    }


def share_moved(start: np.ndarray, end: np.ndarray) -> float:
    """The distance of chains from their own starts, over that from the starts of other chains."""
    return (end != start).mean() / (end != np.roll(start, 1, axis=0)).mean()


def main(size: Size = "cpu", out: Path = RESULTS) -> None:
    experiment, key = Experiment("other_dynamics", size, out), jax.random.key(0)
    data, test = experiment.mnist()
    times = [1, 2, 5, K, *experiment.pick([], [20, 50, 100, 300, 1000], [100, 1000, 10**4, 10**5])]
    count, updates = experiment.pick(300, 2000, 10_000), experiment.pick(32, 10_000, 100_000)
    figure, axes = panels(3, rows=2)
    runs, tables = {}, {}
    for row, (method, cases) in enumerate(CASES.items()):
        settings = experiment.textbook() | {"method": method, "num_sweeps": K}
        runs[method] = run = experiment.train(
            f"{method}-{K}", data, num_updates=updates, **settings
        )
        own = {
            label: rbmjax.score(run, test, times=times, procedure=procedure, num_samples=count)
            for label, procedure in cases.items()
        }
        tables |= own
        for panel, name in zip(axes[3 * row :], ("covariances", "adversarial"), strict=False):
            draw_score(panel, own, name)
            panel.set_title(f"{method.upper()}-{K}")
        axes[3 * row].legend(frameon=False)
        samples = [
            analysis.short_run(key, run.model(), replace(x, num_sweeps=K), 16, data.visible)
            for x in cases.values()
        ]
        draw_images(axes[3 * row + 2], np.concatenate(samples), data.image_shape, (6, 8))
        axes[3 * row + 2].set_title(f"after k sweeps: {', '.join(cases)}", fontsize="small")

    start, *later = analysis.snapshots(
        key, runs["cd"].model(), Procedure(start="data"), [0, *times], count, data.visible
    )
    moved = [share_moved(start, end) for end in later]
    at_k = {label: x.scores["covariances"][times.index(K)] for label, x in tables.items()}
    best = {label: x.scores["covariances"].min() for label, x in tables.items()}
    claims = judge_cd(best["from noise"], at_k["from the data"], moved[times.index(K)])
    claims |= judge_tap(best["heat bath"], at_k["TAP"])
    curves = {label: table._asdict() for label, table in tables.items()}
    experiment.finish(figure, claims, at_k=at_k, best=best, moved_from_start=moved, **curves)


if __name__ == "__main__":
    cyclopts.run(main)

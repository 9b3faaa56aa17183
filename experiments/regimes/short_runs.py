"""Rdm-10 and Rdm-100 on MNIST: are their samples best after about k sweeps from noise?"""

from pathlib import Path

import cyclopts
import numpy as np

import rbmjax
from experiments.harness import RESULTS
from experiments.regimes.common import Claims, Experiment, Size
from rbmjax.report.dynamics import draw_score
from rbmjax.report.style import panels

SHOWN = "covariances", "power_spectrum", "adversarial"


def judge(name: str, k: int, times: list[int], errors: np.ndarray) -> Claims:
    """`errors` are those of the covariances after each of the `times` from noise.

    On a plateau, noise decides which time is best. Only the second claim rules that out.
    """
    best = times[errors.argmin()]
    return {
        f"{name}: the covariances are best within a factor 2 of k": k / 2 <= best <= 2 * k,
        f"{name}: they end over twice as bad as their best": errors[-1] > 2 * errors.min(),
    }


def main(
    size: Size = "cpu",
    out: Path = RESULTS,
    most_sweeps: int | None = None,
    samples: int | None = None,
    longest: int | None = None,
) -> None:
    """The last three options shorten the experiment, and keep its model and its training.

    Args:
        size: Of the model and the data.
        out: The folder of the results.
        most_sweeps: Leave out the ages at which a chain has made more sweeps than this.
        samples: That are scored at each time.
        longest: The last of the times, in sweeps from noise.
    """
    experiment = Experiment("short_runs", size, out)
    data, test = experiment.mnist(side=14)
    all_ages = experiment.pick([10, 32], [316, 1000, 4217], [1000, 10_000, 100_000, 316_228])
    times = [step * 10**power for power in range(experiment.pick(1, 3, 5)) for step in (1, 2, 5)]
    times.append(2 * times[-1])
    times = [time for time in times if time <= (longest or time)]
    figure, axes = panels(len(SHOWN), rows=2, sharey="col")
    claims, numbers = {}, {}
    for row, k in enumerate([10, 100]):
        ages = [age for age in all_ages if k * age <= (most_sweeps or k * age)] or all_ages[:1]
        settings = experiment.textbook() | {"method": "rdm", "num_sweeps": k}
        run = experiment.train(f"rdm-{k}", data, num_updates=ages[-1], **settings)
        count = samples or experiment.pick(300, 2000, 10_000)
        tables = {
            f"age {age:,}": rbmjax.score(run, test, times=times, num_samples=count, age=age)
            for age in ages
        }
        for panel, name in zip(axes[row * len(SHOWN) :], SHOWN, strict=False):
            draw_score(panel, tables, name)
            panel.axvline(k, color="black", linewidth=0.5)
            panel.set_title(f"Rdm-{k}")
        for age, table in tables.items():
            best = {name: table.best_time(name) for name in table.names}
            errors = table.scores["covariances"]
            claims |= judge(f"Rdm-{k}, {age}", k, times, errors)
            numbers[f"Rdm-{k}, {age}"] = {
                "best_times": best,
                "last_over_best": errors[-1] / errors.min(),
                **table._asdict(),
            }
    axes[0].legend(frameon=False)
    experiment.finish(figure, claims, **numbers)


if __name__ == "__main__":
    cyclopts.run(main)

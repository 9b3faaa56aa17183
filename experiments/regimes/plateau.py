"""With k above the mixing time, does the quality of MNIST samples reach a plateau and stay?"""

from pathlib import Path

import cyclopts
import numpy as np

import rbmjax
from experiments.harness import RESULTS
from experiments.regimes.common import Claims, Experiment, Size
from rbmjax.report.dynamics import draw_regime, draw_score
from rbmjax.report.style import panels


def rise(k: int, times: list[int], errors: np.ndarray) -> float:
    """The worst error from k sweeps on, over the best at any time."""
    return errors[np.array(times) >= k].max() / errors.min()


def judge(name: str, k: int, times: list[int], errors: np.ndarray, mixing_time: float) -> Claims:
    """`errors` are those of the covariances after each of the `times` from noise."""
    return {
        f"{name}: k is above the mixing time": mixing_time <= k,
        f"{name}: from k to 10k, covariances stay within 1.5 of their best": (
            rise(k, times, errors) < 1.5
        ),
    }


def main(size: Size = "cpu", out: Path = RESULTS, short: bool = False) -> None:
    """With `short`, the papers' model gets 100 chains of 500 sweeps, which a CPU can afford."""
    experiment = Experiment("plateau", size, out)
    data, test = experiment.mnist(side=14)
    k, ages = experiment.pick(
        (10, [10, 32]), (500, [316, 1000, 1778]), (10_000, [1000, 10_000, 31_623])
    )
    k, ages = (500, [316, 1000]) if short else (k, ages)
    settings = experiment.textbook() | {"method": "rdm", "num_sweeps": k}
    settings["num_chains"] = 100 if short else experiment.pick(32, 100, 500)
    run = experiment.train(f"long-rdm-{k}", data, num_updates=ages[-1], mixing=True, **settings)
    times = sorted({1, 2, 5, *(max(1, round(k * x)) for x in (0.02, 0.05, 0.2, 0.5, 1, 2, 5, 10))})
    count, metrics = 1000 if short else experiment.pick(300, 2000, 10_000), run.metrics
    figure, axes = panels(3)
    draw_regime(axes[0], metrics)
    claims, numbers, tables = {}, {}, {}
    for age in ages:
        table = rbmjax.score(run, test, times=times, num_samples=count, age=age)
        tables[f"age {age:,}"], errors = table, table.scores["covariances"]
        mixing, is_bound = (
            metrics[name][metrics["age"] == age][0]
            for name in ("mixing_time", "mixing_time_is_bound")
        )
        claims |= judge(f"age {age:,}", k, times, errors, np.inf if is_bound else mixing)
        numbers[f"age {age:,}"] = {
            "mixing_time": mixing,
            "worst_over_best": rise(k, times, errors),
            **table._asdict(),
        }
    for panel, name in zip(axes[1:], ("covariances", "adversarial"), strict=True):
        draw_score(panel, tables, name)
        panel.axvline(k, color="black", linewidth=0.5)
    axes[1].legend(frameon=False)
    experiment.finish(figure, claims, regime=str(run.regime), **numbers)


if __name__ == "__main__":
    cyclopts.run(main)

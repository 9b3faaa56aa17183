"""The mixing time along training, on MNIST and the genomes: does it jump as modes emerge?"""

from pathlib import Path

import cyclopts
import numpy as np

import rbmjax
from experiments.harness import RESULTS
from experiments.regimes.common import Claims, Experiment, Size
from rbmjax.report.dynamics import draw_times
from rbmjax.report.spectra import draw_values
from rbmjax.report.style import panels

COLOURS = {"exponential": "C0", "integrated": "C2", "thermalisation": "C1"}


def age_of_tenfold_time(ages: list[int], times: np.ndarray) -> float:
    """The first age at which the time is ten times that of the first age, or NaN."""
    return np.append(np.array(ages)[times > 10 * times[0]], np.nan)[0]


def judge(name: str, ages: list[int], times: np.ndarray, exit_age: float) -> Claims:
    """`times` are the exponential ones, and mode 1 leaves the bulk at `exit_age`, or NaN."""
    risen = age_of_tenfold_time(ages, times)
    return {
        f"{name}: τ grows tenfold, but not before mode 1 leaves the bulk": exit_age <= risen,
        f"{name}: it has done so by 5 times that age": risen <= 5 * exit_age,
    }


def main(size: Size = "cpu", out: Path = RESULTS) -> None:
    experiment = Experiment("mixing_with_age", size, out)
    config = rbmjax.MixingConfig(experiment.pick(32, 2048, 2**18), target_error=0.15)
    figure, axes = panels(2, rows=2)
    claims, numbers = {}, {}
    for column, (name, (_, run)) in enumerate(experiment.slow_runs().items()):
        kept = [age for age in run.ages if age >= 10]
        ages = experiment.pick(kept[-1:], sorted({*kept[::2], *kept[4:12]}), kept)
        found = [rbmjax.mixing(run, config=config, age=age) for age in ages]
        spectrum = rbmjax.spectrum(run)
        top, bottom = axes[column], axes[2 + column]
        for kind, colour in COLOURS.items():
            draw_times(top, ages, [result.times[kind] for result in found], kind, colour)
        draw_values(bottom, spectrum)
        top.set_title(name)
        for panel in (top, bottom):
            panel.set(xscale="log", xlim=(kept[0] / 2, 1.3 * kept[-1]))
        times = np.array([result.autocorrelation.exponential.value for result in found])
        claims |= judge(name, ages, times, spectrum.exit_ages[0])
        numbers[name] = {
            "exit_ages": spectrum.exit_ages,
            "age_of_tenfold_time": age_of_tenfold_time(ages, times),
            "ages": ages,
            "in_equilibrium": [result.verdict.reliable for result in found],
            **{kind: [str(result.times[kind]) for result in found] for kind in COLOURS},
        }
    axes[0].legend(frameon=False)
    figure.set_figwidth(10)
    experiment.finish(figure, claims, **numbers)


if __name__ == "__main__":
    cyclopts.run(main)

"""Tethered training on four clustered sets, and how fast Gibbs chains relax on the result.

Textbook PCD-10, with as many hidden units and updates, stands beside it.
"""

from pathlib import Path

import cyclopts
import jax

import rbmjax
from experiments.harness import RESULTS
from experiments.regimes.common import Claims, Experiment, Size, cluster_distance
from rbmjax import analysis, tether
from rbmjax.analysis import Time
from rbmjax.analysis.dynamics.thermalisation import sweep_times
from rbmjax.report.style import ACCENT_COLOUR, MODEL_COLOUR, panels

COLOURS = {"tethered": MODEL_COLOUR, "pcd": ACCENT_COLOUR}


def judge_masses(name: str, misplaced: float) -> Claims:
    return {f"{name}: the tethered model misplaces under 0.1 of the mass": misplaced < 0.1}


def judge_relaxation(name: str, tethered: Time, pcd: Time) -> Claims:
    """From the thermalisation times of the two models."""
    return {
        f"{name}: Gibbs chains thermalise on it, and sooner than on the PCD model": (
            not tethered.is_lower_bound and tethered.value < pcd.value
        )
    }


def main(size: Size = "cpu", out: Path = RESULTS) -> None:
    experiment, key = Experiment("tethered", size, out), jax.random.key(0)
    sets = {
        "clusters1d": (experiment.clusters(1)[0], 1),
        "clusters2d": (experiment.clusters(2)[0], 2),
        "MNIST 0 and 1": (experiment.mnist(only=(0, 1))[0], 1),
        "genomes": (experiment.genomes(), 2),
    }
    sets = dict(list(sets.items())[: experiment.pick(1, None, None)])
    updates, sweeps = experiment.pick((32, 32), (3162, 2048), (100_000, 2**17))
    times = sweep_times(sweeps)
    annealing = rbmjax.AnnealingConfig(target_error=experiment.pick(0.1, 0.015, 0.015), effort=0.5)
    figure, axes = panels(len(sets), rows=3)
    claims, numbers = {}, {}
    for column, (name, (data, num_dims)) in enumerate(sets.items()):
        standard = experiment.textbook() | {"learning_rate": 0.01}
        own = {
            "num_hidden": standard["num_hidden"],
            "num_dims": experiment.pick(1, *[num_dims] * 2),
        }
        plane, relaxing = tether.principal_directions(data.visible, 2), axes[2 * len(sets) + column]
        numbers[name] = found = {}
        for row, (method, settings) in enumerate([("tethered", own), ("pcd", standard)]):
            label = f"{name.replace(' ', '-')}-{method}"
            run = experiment.train(label, data, method=method, num_updates=updates, **settings)
            model, panel = run.model(), axes[row * len(sets) + column]
            drawn = rbmjax.sample(run, experiment.pick(300, 3000, 3000), config=annealing)
            for rows, colour in [
                (data.visible[:3000], "#d5d5d5"),
                (drawn.visible, COLOURS[method]),
            ]:
                panel.scatter(*tether.order_parameters(plane, rows).T, s=3, lw=0, color=colour)
            panel.set(title=f"{name}: {method}", xlabel="$m_1$", ylabel="$m_2$")

            chains = analysis.snapshots(key, model, rbmjax.Procedure(), times, 512)
            distance, *from_noise = cluster_distance(data.visible, [drawn.visible, *chains])
            relaxing.plot(times, from_noise, ".-", color=COLOURS[method], label=method)
            relaxing.axhline(distance, color=COLOURS[method], linestyle="--", linewidth=0.8)
            decay = analysis.autocorrelation(key, model, drawn.visible[:256], sweeps, 0.15)
            found[method] = {
                "distance": distance,
                "samples_reliable": drawn.verdict.reliable,
                "distance_from_noise": from_noise[-1],
                "exponential_time": decay.exponential,
                "thermalisation_time": analysis.thermalisation(key, model, run.data, sweeps).time,
            }
        relaxing.set(xlabel="Gibbs sweeps from noise", xscale="log", ylim=(0, 1))
        relaxing.set_ylabel("misplaced mass (dashed: equilibrium)")
        claims |= judge_masses(name, found["tethered"]["distance"])
        claims |= judge_relaxation(name, *(found[x]["thermalisation_time"] for x in COLOURS))
    axes[2 * len(sets)].legend(frameon=False)
    experiment.finish(figure, claims, **numbers)


if __name__ == "__main__":
    cyclopts.run(main)

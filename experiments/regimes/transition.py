"""Is the emergence of the first mode a transition of second order?

Two symmetric clusters, and the genomes, are learnt with more and more sites, and a hidden unit for
every four. The susceptibility is the variance of u·v within a phase, for the first mode u. The
phases are the two sides of the best cut, so that for a symmetric model it is that of |u·v|. The
time is the integrated one of the same quantity: that between phases grows without bound.
"""

from pathlib import Path

import cyclopts
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax.tree_util import Partial
from scipy.cluster.vq import kmeans2

from experiments.harness import RESULTS
from experiments.regimes.common import QUICK_SITES, Claims, Experiment, Size
from rbmjax import RBM, Procedure, analysis, tether, training
from rbmjax.data import Clusters
from rbmjax.model import init_model
from rbmjax.report.spectra import draw_phases
from rbmjax.report.style import panels

KEY = jax.random.key(0)


def learn(rows: np.ndarray, num_updates: int) -> tuple[list[int], list[RBM]]:
    """PCD at a rate that takes the first mode past its transition, which few sites delay."""
    variance = tether.principal_components(rows, 1)[0][0]
    rate = (20 + 8000 / rows.shape[1]) / (num_updates * variance)
    optimizer = optax.inject_hyperparams(optax.sgd)(float(rate))  # One program for all rates.
    trainer = training.Trainer(training.pcd(100, 3), optimizer, rows, batch_size=100)
    state = trainer.init(KEY, init_model(KEY, rows, max(4, rows.shape[1] // 4 // 4 * 4)))
    chunks = trainer.chunks(state, training.make_plan(num_updates, settling=0))
    every = max(20, num_updates // 150 // 20 * 20)
    kept = [(chunk.age, chunk.model) for chunk in chunks if chunk.age % every == 0]
    return [age for age, _ in kept], [model for _, model in kept]


def fold(mode: jax.Array, centers: jax.Array, *state: jax.Array) -> jax.Array:
    """The deviation of u·v from the centre of its phase, outwards."""
    order = state[1] @ mode
    return jnp.maximum(order - centers.max(), centers.min() - order)


def fluctuations(model: RBM, rows: np.ndarray, count: int, sweeps: int) -> list[float]:
    """The susceptibility and the time, each with its error, from `count` chains."""
    mode = np.linalg.svd(np.asarray(model.matrix), full_matrices=False).U[:, 0]
    times = np.linspace(sweeps // 2, sweeps, 11, dtype=int).tolist()
    procedure = Procedure(start="data", block_size=count)
    states = np.array(list(analysis.snapshots(KEY, model, procedure, times, count, rows)))
    order = states @ mode
    centers = kmeans2(order.ravel(), np.array([order.min(), order.max()]), minit="matrix")[0]
    squares = (np.asarray(fold(mode, centers, model, states)) ** 2).mean(0)
    observable = Partial(fold, mode, centers)
    time = analysis.autocorrelation(KEY, model, states[-1], sweeps, 0.15, observable).integrated
    return [float(squares.mean()), float(squares.std() / count**0.5), time.value, time.error]


def two_clusters(num_sites: int, num_rows: int) -> np.ndarray:
    truth = Clusters(np.ones((1, num_sites)), np.array([[-0.5], [0.5]]), np.array([0.5, 0.5]))
    half = truth.sample(np.random.default_rng(0), num_rows // 2)
    return np.concatenate([half, 1 - half])


def find_peak(num_sites: int, coupling: np.ndarray, found: np.ndarray) -> dict[str, float]:
    """Where the `fluctuations` of models with a rising `coupling`, one column each, are largest."""
    top, slowest = found[0].argmax(), found[2].argmax()
    return {
        "sites": num_sites,
        "susceptibility": found[0, top],
        "at": coupling[top],
        "time": found[2, slowest],
        "time_at": coupling[slowest],
        "is_inside": bool(0 < top < len(coupling) - 1),
    }


def judge(name: str, peaks: list[dict[str, float]]) -> Claims:
    """`peaks` are those of `find_peak`, for more and more sites."""
    heights = [peak["susceptibility"] for peak in peaks]
    return {
        f"{name}: susceptibility and time peak within 10% of each other, at every size": all(
            peak["is_inside"] and abs(peak["at"] / peak["time_at"] - 1) < 0.1 for peak in peaks
        ),
        f"{name}: the peak grows with the sites": len(peaks) > 1 and all(np.diff(heights) > 0),
    }


def main(size: Size = "cpu", out: Path = RESULTS) -> None:
    experiment = Experiment("transition", size, out)
    sizes = experiment.pick([QUICK_SITES], [100, 200, 400, 800], [200, 400, 800, 1600, 3200])
    updates, num_models, count, sweeps = experiment.pick(
        (60, 2, 256, 32), (3000, 18, 128, 500), (30_000, 60, 2048, 5000)
    )
    genomes = experiment.genomes().visible
    sites = np.random.default_rng(0).permutation(genomes.shape[1])
    families = {
        "two clusters": [two_clusters(n, len(genomes)) for n in sizes],
        "genomes": [genomes[:, sites[:n]] for n in sizes if n <= len(sites)],
    }
    figure, axes = panels(3, rows=2)
    claims, numbers = {}, {}
    for row, (name, sets) in enumerate(families.items()):
        left, middle, right = axes[3 * row : 3 * row + 3]
        peaks = []
        for rows in sets:
            ages, models = learn(rows, updates)
            spectrum = analysis.spectrum(ages, models, rows, 1)
            wanted = 1 + 0.5 * np.sinh(np.linspace(-1.6, 1.8, num_models)) / np.sinh(1.6)
            chosen = np.unique(np.abs(spectrum.coupling[:, None] - wanted).argmin(0))
            coupling = spectrum.coupling[chosen]
            found = np.array([fluctuations(models[n], rows, count, sweeps) for n in chosen]).T
            left.errorbar(coupling, *found[:2], fmt=".-", label=f"{rows.shape[1]} sites")
            middle.errorbar(coupling, *found[2:], fmt=".-")
            peaks.append(find_peak(rows.shape[1], coupling, found))
        draw_phases(right, spectrum)
        left.set(xlabel="top singular value", ylabel="susceptibility", title=name)
        middle.set(xlabel="top singular value", ylabel="integrated time, sweeps")
        left.legend(frameon=False)
        claims |= judge(name, peaks)
        numbers[name] = {"peaks": peaks, "disorder": spectrum.disorder[[0, -1]]}
        if len(peaks) > 1:
            logs = np.log([[peak[x] for peak in peaks] for x in ("sites", "susceptibility")])
            numbers[name]["exponent"] = np.polyfit(*logs, 1)[0]
    experiment.finish(figure, claims, **numbers)


if __name__ == "__main__":
    cyclopts.run(main)

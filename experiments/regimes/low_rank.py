"""One-dimensional clusters: PCD against the low-rank model, and Gibbs against the tether on it."""

import itertools
import time
from pathlib import Path

import cyclopts
import jax
import numpy as np
from scipy.special import softmax

import rbmjax
from experiments.harness import RESULTS
from experiments.regimes.common import Claims, Experiment, Size
from rbmjax import RBM, analysis
from rbmjax.model import hidden_free_energy, visible_mean
from rbmjax.report.style import ACCENT_COLOUR, MODEL_COLOUR, panels
from rbmjax.tether import Profile


def exact_profile(model: RBM, pattern: np.ndarray, profile: Profile) -> np.ndarray:
    """p(m̂) in the profile's windows: every hidden state, with the sites added one by one."""
    hidden = np.array(list(itertools.product((0, 1), repeat=model.num_hidden)))
    on = np.asarray(visible_mean(model, hidden), float)
    law = np.zeros((len(hidden), len(pattern) + 1))  # Of how many sites agree with the pattern.
    law[:, 0] = softmax(-np.asarray(hidden_free_energy(model, hidden), float))
    for agrees in np.where(pattern > 0, on, 1 - on).T[:, :, None]:
        law = law * (1 - agrees) + np.roll(law, 1, axis=1) * agrees
    order = (np.arange(len(pattern) + 1) - (pattern < 0).sum()) / len(pattern)
    blurred = np.exp(-profile.stiffness * (profile.centers - order) ** 2 / 2) @ law.sum(0)
    return blurred / blurred.sum()


def judge_masses(weights: np.ndarray, standard: np.ndarray, low_rank: np.ndarray) -> Claims:
    """The clusters' true `weights`, against their masses in the two models."""
    return {
        "standard training misses a cluster's mass by over 0.1": (
            np.abs(standard - weights).max() > 0.1
        ),
        "the low-rank model has every mass within 0.02": np.abs(low_rank - weights).max() < 0.02,
    }


def judge_sampling(share_escaped: float, profile_distance: float) -> Claims:
    return {
        "under 1% of the Gibbs chains change cluster": share_escaped < 0.01,
        "the tethered profile is within 0.02 of the exact one": profile_distance < 0.02,
    }


def main(size: Size = "cpu", out: Path = RESULTS) -> None:
    experiment, key = Experiment("low_rank", size, out), jax.random.key(0)
    data, truth = experiment.clusters(1)
    (pattern,) = truth.patterns
    start = time.monotonic()
    model, static, _ = rbmjax.train_low_rank(data, 1, num_hidden=experiment.pick(4, 10, 10))
    seconds = time.monotonic() - start
    settings = experiment.textbook() | {"method": "pcd", "learning_rate": 0.01}
    settings["num_updates"] = experiment.pick(32, 3162, 100_000)
    run = experiment.train("clusters-pcd", data, **settings)
    standard = rbmjax.sample(run, experiment.pick(300, 10_000, 10_000))
    sets = {
        "low rank": static.draw(key, experiment.pick(300, 20_000, 20_000)),
        "PCD-10": standard.visible,
    }

    figure, (histograms, paths, potential) = panels(3)
    bins = np.linspace(-0.5, 0.5, 126)
    histograms.hist(data.visible @ pattern / len(pattern), bins, density=True, color="#c9c9c9")
    for (label, rows), colour in zip(sets.items(), (MODEL_COLOUR, ACCENT_COLOUR), strict=True):
        style = {"density": True, "histtype": "step", "color": colour, "label": label}
        histograms.hist(rows @ pattern / len(pattern), bins, **style)
    histograms.set(xlabel="m", ylabel="density", title="equilibrium samples over the data")
    histograms.legend(frameon=False)

    times = np.linspace(0, experiment.pick(20, 10_000, 10**6), 21, dtype=int).tolist()
    procedure = rbmjax.Procedure(start="data")
    states = np.array(list(analysis.snapshots(key, model, procedure, times, 512, data.visible)))
    x = (2.0 * states - 1) @ pattern / len(pattern)
    cluster = np.abs(x[..., None] - truth.centers[:, 0]).argmin(-1)
    escaped = int((cluster != cluster[0]).any(0).sum())
    paths.plot(times, x[:, :30] / 2, color=MODEL_COLOUR, linewidth=0.4)
    paths.set(xlabel="sweeps", ylabel="m", title="Gibbs chains on the low-rank model")

    config = rbmjax.SurveyConfig(effort=experiment.pick(0.01, 1.0, 10.0))
    profile = rbmjax.profile(model, data, directions=pattern, config=config)
    exact = exact_profile(model, pattern, profile)
    order = np.argsort(profile.centers[:, 0])
    centers = profile.centers[order, 0]
    potential.plot(centers, np.log(exact.max() / exact[order]), "#c9c9c9", lw=4, label="exact")
    potential.plot(centers, profile.potential[order], MODEL_COLOUR, lw=1, label="tethered")
    potential.set(xlabel="m̂", ylabel="−ln p(m̂), nats", title="its profile")
    potential.legend(frameon=False)

    masses = {label: truth.masses(rows) for label, rows in sets.items()}
    distance = np.abs(profile.probability - exact).sum() / 2
    claims = judge_masses(truth.weights, masses["PCD-10"], masses["low rank"])
    claims |= judge_sampling(escaped / states.shape[1], distance)
    experiment.finish(
        figure,
        claims,
        masses=masses,
        seconds_to_fit=seconds,
        chains_that_escaped=escaped,
        profile_distance=distance,
        worst_potential_error=np.abs(profile.log_probability - np.log(exact)).max(),
        reliable={"profile": profile.verdict.reliable, "PCD samples": standard.verdict.reliable},
    )


if __name__ == "__main__":
    cyclopts.run(main)

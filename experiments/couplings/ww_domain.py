"""The WW domain: its first two components, a profile over them, and generated sequences."""

from pathlib import Path

import cyclopts
import numpy as np

import rbmjax
from experiments.harness import RESULTS, public_data, record
from rbmjax import analysis, tether
from rbmjax.report.plots import draw_potential
from rbmjax.report.style import DATA_COLOUR, MODEL_COLOUR, panels


def correlations(rows: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """The connected ones of all letters at sites i < j."""
    one_hot = np.eye(21, dtype=np.float32)[rows].reshape(len(rows), -1)
    site = np.repeat(np.arange(rows.shape[1]), 21)
    return np.cov(one_hot.T, aweights=weights, ddof=0)[site[:, None] < site]


def split(family: rbmjax.data.Dataset, seed: int) -> list[np.ndarray]:
    """A fifth of the distinct sequences is held out, so that no copy lies on both sides."""
    which = np.unique(family.visible, axis=0, return_inverse=True)[1]
    is_held = (np.random.default_rng(seed).random(which.max() + 1) < 0.2)[which]
    return [family.visible[~is_held], family.visible[is_held]]


def main(
    minutes: float = 3, updates: int | None = None, seed: int = 0, out: Path = RESULTS / "WW"
) -> None:
    """`updates` replaces `minutes`. `out` is the run folder: a finished one is only scored."""
    length = {"minutes": minutes} if updates is None else {"num_updates": updates}
    family = rbmjax.load_data(public_data("proteins/WW_domain_MSA.fasta"))
    rows, test = split(family, seed)
    data = rbmjax.load_data(rows, alphabet="protein")
    run = rbmjax.train(data, out, identity=0.8, seed=seed, resume=True, **length)
    profile = rbmjax.profile(run, num_dims=2, seed=seed)
    samples = rbmjax.sample(run, 20_000, seed=seed)
    real = correlations(rows, analysis.sequence_weights(rows))
    generated = correlations(samples.visible)
    pearson = np.corrcoef(real, generated)[0, 1]
    nearest = {
        name: analysis.nearest_distances(x, rows)[0]
        for name, x in [("samples", samples.visible), ("held out", test)]
    }
    # Most held-out sequences have a close relative. Their own weights favour those that have none.
    shares = {"samples": None, "held out": analysis.sequence_weights(test)}

    figure, axes = panels(2, rows=2)
    plane, potential, pairs, distances = axes
    for name, x, colour in [
        ("data", run.data, DATA_COLOUR),
        ("samples", samples.visible, MODEL_COLOUR),
    ]:
        order = tether.order_parameters(profile.directions, data.units.embed(x[:2500]))
        plane.scatter(*order.T, s=3, linewidths=0, color=colour, label=name)
    plane.set(xlabel="$m_1$", ylabel="$m_2$", title="the first two components")
    plane.legend(frameon=False, markerscale=3, loc="lower left", handletextpad=0, borderpad=0)
    draw_potential(potential, profile)
    potential.set_title("the profile: " + "not " * (not profile.verdict.reliable) + "reliable")
    pairs.scatter(real, generated, s=2, linewidths=0, color=MODEL_COLOUR, rasterized=True)
    pairs.set(xlabel="weighted data", ylabel="samples", title=f"correlations, r = {pearson:.3f}")
    for (name, x), colour in zip(nearest.items(), (MODEL_COLOUR, DATA_COLOUR), strict=True):
        style = {"density": True, "histtype": "step", "color": colour, "label": name}
        distances.hist(x, np.arange(22) - 0.5, weights=shares[name], **style)
    distances.set(xlabel="sites from the nearest training sequence", ylabel="share")
    distances.legend(frameon=False, loc="upper right")
    figure.savefig(out / "ww.png", dpi=90)
    record(
        "ww_domain",
        seed=seed,
        updates=run.ages[-1],
        pearson=pearson,
        mean_distance={name: np.average(x, weights=shares[name]) for name, x in nearest.items()},
        copies={name: np.mean(x == 0) for name, x in nearest.items()},
        training=str(run.verdict),
        profile=str(profile.verdict),
        samples=str(samples.verdict),
    )


if __name__ == "__main__":
    cyclopts.run(main)

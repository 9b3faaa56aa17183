"""The top of the page: whether the model can be trusted, and what it has learnt."""

from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from rbmjax.analysis import UnitReading
from rbmjax.analysis.quality.baselines import baselines
from rbmjax.model import Units
from rbmjax.modes import find_clusters
from rbmjax.report.style import DATA_COLOUR, MODEL_COLOUR

_MOST_FEATURES, _MOST_POINTS = 200, 5000

Table = list[list[str]]


class Overview(NamedTuple):
    likelihood_caption: str
    likelihoods: Table
    clusters: Table
    learnt: str
    figure: Figure


def overview(
    reading: UnitReading,
    data: np.ndarray,
    samples: np.ndarray,
    held_out: np.ndarray | None,
    log_likelihoods: np.ndarray,
    log_z_error: float,
) -> Overview:
    """`log_likelihoods` are the model's, of the `held_out` rows or else of `data`."""
    units = reading.model.units
    simpler = baselines(units, data, data if held_out is None else held_out)
    what = "probability density" if units.is_real else "probability"
    caption = f"The log-likelihood is the natural logarithm of a row's {what}. Higher is better. "
    if held_out is None:
        caption += "These are training rows, which flatter it: pass --test for a fair figure."
    else:
        caption += "These rows were held out. ± is the standard error."
    rows = {
        "this RBM": _mean(log_likelihoods, log_z_error),
        f"a mixture of {simpler.num_components} simple clusters": _mean(simpler.mixture),
        "independent sites": _mean(simpler.independent),
    }
    cells = find_clusters(units.embed(data)).cells
    of_data, of_model = (
        np.asarray(cells.membership(units.embed(x))).mean(0) for x in (data, samples)
    )
    order = np.argsort(-of_data, kind="stable")
    clusters = [
        ["cluster", *map(str, range(1, len(order) + 1))],
        *(
            [name, *(f"{y:.0%}" for y in x[order])]
            for name, x in (("data", of_data), ("model", of_model))
        ),
    ]
    worth = reading.importance[reading.ranking].cumsum()
    count = 1 + int((worth < 0.9 * worth[-1]).sum())
    learnt = (
        f"Of its {len(worth):,} hidden units, {count:,} do nine tenths of the work, and a typical "
        f"one of those looks at {np.median(reading.spread[reading.ranking[:count]]):,.0f} of the "
        f"{data.shape[1]:,} sites. A site is a column of the data. Below, each dot compares "
        "the model's samples with the data, and lies on the line if they agree."
    )
    table = [["model", "log-likelihood"], *map(list, rows.items())]
    return Overview(caption, table, clusters, learnt, _plot_moments(units, data, samples))


def _mean(values: np.ndarray, other_error: float = 0.0) -> str:
    error = np.hypot(values.std() / np.sqrt(len(values)), other_error)
    return f"{values.mean():,.2f} ± {error:,.2f}".replace("-", "−")


def _plot_moments(units: Units, data: np.ndarray, samples: np.ndarray) -> Figure:
    """Frequencies, and the covariances of the most variable values at different sites."""
    flat = [np.asarray(units.embed(x)).reshape(len(x), -1) for x in (data, samples)]
    means, width = [x.mean(0) for x in flat], flat[0].shape[1] // data.shape[1]
    chosen = np.argsort(np.abs(means[0] - 0.5), kind="stable")[:_MOST_FEATURES]
    if units.is_real:
        chosen = np.arange(0, data.shape[1], -(-data.shape[1] // _MOST_FEATURES))
    is_pair = chosen[:, None] // width < chosen // width
    centred = [x[:, chosen] - mean[chosen] for x, mean in zip(flat, means, strict=True)]
    pairs = [(x.T @ x / len(x))[is_pair] for x in centred]
    figure = Figure(figsize=(5.4, 2.9), layout="constrained")
    shown = ("frequencies of values", means), ("covariances of pairs", pairs)
    if units.is_real:
        shown = ("means of sites", [data.mean(0), samples.mean(0)]), ("scaled covariances", pairs)
    for panel, (title, (x, y)) in zip(figure.subplots(1, 2), shown, strict=True):
        step = 1 + len(x) // _MOST_POINTS
        panel.axline((x[0], x[0]) if len(x) else (0, 0), slope=1, color=DATA_COLOUR, linewidth=0.7)
        panel.scatter(x[::step], y[::step], 5, MODEL_COLOUR, alpha=0.5, linewidths=0)
        if len(x) > 2 and np.ptp(x) > 0 < np.ptp(y):
            title += f"\ncorrelation {np.corrcoef(x, y)[0, 1]:.3f}"
        panel.set_title(title, fontsize="medium")
        panel.set(xlabel="data", ylabel="model")
        panel.spines[["top", "right"]].set_visible(False)
    return figure

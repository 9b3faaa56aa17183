"""Figures, each from one call. To see them in a notebook, run ``%matplotlib inline`` first."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rbmjax.core.estimate import jackknife_error
from rbmjax.report.groups import group_by_label
from rbmjax.report.of_runs import taking_runs
from rbmjax.report.style import ACCENT_COLOUR, DATA_COLOUR, MODEL_COLOUR, panels
from rbmjax.tether import Profile

_MOST_POINTS = 4000


@taking_runs
def plot_plane(
    data: np.ndarray, samples: Mapping[str, np.ndarray], labels: np.ndarray | None = None
) -> Figure:
    """The data by their labels, and each set of samples, from (count, 2) order parameters."""
    figure, axes = panels(1 + len(samples), sharex=True, sharey=True)
    style: dict = {"s": 4, "linewidths": 0, "rasterized": True}
    groups = group_by_label(labels, len(data), DATA_COLOUR)
    data, colours = _thin(data), np.array(groups.colours)[_thin(groups.of_rows)]
    axes[0].scatter(data[:, 0], data[:, 1], c=colours, alpha=0.6, **style)
    groups.add_legend(figure)
    axes[0].set(title="data", xlabel=_name(0), ylabel=_name(1))
    for panel, (title, points) in zip(axes[1:], samples.items(), strict=True):
        panel.scatter(*data.T, color="#e2e2e2", **style)
        panel.scatter(*_thin(points).T, color=MODEL_COLOUR, alpha=0.6, **style)
        panel.set_title(title, parse_math=False)
        panel.set_xlabel(_name(0))
    return figure


@taking_runs
def plot_profile(
    profile: Profile, data: np.ndarray | None = None, labels: np.ndarray | None = None
) -> Figure:
    """p(m̂) along each direction with two standard errors, over the data's order parameters."""
    windows = profile.ensemble.windows
    figure, axes = panels(len(windows.spacing))
    groups = group_by_label(labels, 0 if data is None else len(data), "#c9c9c9")
    for axis, panel in enumerate(axes):
        centers, group = np.unique(profile.centers[:, axis], return_inverse=True)
        rows = np.exp([profile.log_probability, *profile.jackknife])
        density = np.array([np.bincount(group, row) for row in rows]) / windows.spacing[axis]
        if data is not None:
            parts = [data[groups.of_rows == n, axis] for n in range(len(groups.colours))]
            look: dict = {"alpha": 0.6} if groups.names else {"label": "data"}
            panel.hist(parts, 70, density=True, stacked=True, color=groups.colours, **look)
        _band(panel, centers, density[0], jackknife_error(density[1:]), label="model, p(m̂)")
        panel.set(xlabel=_name(axis), ylabel="density", ylim=(0, None))
    axes[0].legend(frameon=False)
    groups.add_legend(figure)
    return figure


@taking_runs
def plot_potential(profile: Profile) -> Figure:
    """αΩ(m̂) in nats. Directions after the second are summed out."""
    figure, (panel,) = panels(1)
    draw_potential(panel, profile)
    return figure


def draw_potential(panel: Axes, profile: Profile) -> None:
    """`plot_potential`, into a panel of your own."""
    label = "αΩ = −ln p(m̂), nats"
    if profile.centers.shape[1] == 1:
        _band(panel, profile.centers[:, 0], profile.potential, profile.potential_error)
        panel.set(xlabel=_name(0), ylabel=label)
        return
    windows = profile.ensemble.windows
    first = windows.cells[:, :2].min(0)
    cells = windows.cells[:, :2] - first
    log_probability = np.full(cells.max(0) + 1, -np.inf)
    np.logaddexp.at(log_probability, tuple(cells.T), profile.log_probability)
    potential = np.ma.masked_invalid(log_probability.max() - log_probability)
    x, y = (
        windows.origin[k] + windows.spacing[k] * (first[k] + np.arange(count))
        for k, count in enumerate(potential.shape)
    )
    top = np.quantile(potential.compressed(), 0.95)
    mesh = panel.pcolormesh(x, y, potential.T, cmap="viridis_r", vmin=0, vmax=top)
    panel.figure.colorbar(mesh, label=label, extend="max")
    panel.set(xlabel=_name(0), ylabel=_name(1))


@taking_runs
def plot_metrics(metrics: Mapping[str, np.ndarray]) -> Figure:
    """The logged quantities against the age of the model."""
    labels = {
        "gradient_norm": "gradient norm",
        "effective_chains": "effective number of chains",
        "acceptance": "acceptance",
        "change": "last change of the TAP means",
    }
    shown = [name for name in labels if name in metrics]
    is_followed = np.isfinite(metrics.get("log_likelihood", [])).sum() > 1
    figure, axes = panels(len(shown) + is_followed)
    for panel, name in zip(axes, shown, strict=False):
        panel.plot(metrics["age"], metrics[name], color=MODEL_COLOUR, linewidth=1)
        panel.set(xlabel="updates", ylabel=labels[name], xscale="log")
    if is_followed:
        _plot_likelihoods(axes[-1], metrics)
    return figure


def _plot_likelihoods(panel: Axes, metrics: Mapping[str, np.ndarray]) -> None:
    """Not from the start: the first steep rise would flatten all the rest."""
    ages, colours = (
        metrics["age"],
        {"": DATA_COLOUR, "validation_": ACCENT_COLOUR, "test_": MODEL_COLOUR},
    )
    for prefix, colour in colours.items():
        if (values := metrics.get(f"{prefix}log_likelihood")) is not None:
            shown = np.isfinite(values) & (ages >= ages[-1] / 30)
            panel.plot(ages[shown], values[shown], color=colour, label=prefix[:-1] or "training")
    panel.set(xlabel="updates", ylabel="log-likelihood, nats", xscale="log")
    panel.legend(frameon=False)


def _band(panel: Axes, x: np.ndarray, y: np.ndarray, error: np.ndarray, label: str = "") -> None:
    panel.fill_between(x, y - 2 * error, y + 2 * error, color=MODEL_COLOUR, alpha=0.3, linewidth=0)
    panel.plot(x, y, color=MODEL_COLOUR, linewidth=1.2, label=label)


def _thin(points: np.ndarray) -> np.ndarray:
    return points[:: -(-len(points) // _MOST_POINTS)]


def _name(axis: int) -> str:
    return f"$m_{axis + 1}$"

"""Figures of mixing times, and of scores against sampling time."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rbmjax.analysis import Mixing, ScoreTable, Time
from rbmjax.core.errors import InputError
from rbmjax.report.of_runs import taking_runs
from rbmjax.report.style import (
    ACCENT_COLOUR,
    DATA_COLOUR,
    MODEL_COLOUR,
    log_axis_from_zero,
    panels,
)


@taking_runs
def plot_mixing(mixing: Mixing) -> Figure:
    """The autocorrelation with two standard errors, and the approach of the two starts."""
    figure, (decay, energy, gaps) = panels(3)
    lags, values, errors, exponential, *_ = mixing.autocorrelation
    decay.fill_between(lags, values - 2 * errors, values + 2 * errors, alpha=0.3, linewidth=0)
    decay.plot(lags, values, color=MODEL_COLOUR)
    decay.axhline(0, color=DATA_COLOUR, linewidth=0.5)
    decay.set(ylabel="C(t) / C(0)", title=f"τ: {exponential}")
    log_axis_from_zero(decay, "lag, sweeps", lags[-1])
    starts = mixing.thermalisation
    energy.plot(starts.sweeps, starts.free_energy[:, 0], color=MODEL_COLOUR, label="from noise")
    energy.plot(starts.sweeps, starts.free_energy[:, 1], color=DATA_COLOUR, label="from the data")
    energy.set(ylabel="mean free energy", title="two starts")
    gaps.plot(starts.sweeps, starts.gap, color=MODEL_COLOUR, label="between the starts")
    gaps.plot(starts.sweeps, starts.drift, color=ACCENT_COLOUR, label="between t and 2t")
    gaps.axhline(starts.tolerance, color=DATA_COLOUR, linestyle="--", label="tolerance")
    gaps.set(ylabel="worst gap, deviations", yscale="log", title=f"alike: {starts.time}")
    for panel in (energy, gaps):
        panel.set(xlabel="sweeps", xscale="log")
        panel.legend(frameon=False)
    return figure


@taking_runs
def plot_regime(metrics: Mapping[str, np.ndarray]) -> Figure:
    """The mixing time that a run logged, beside its sweeps per update."""
    figure, (panel,) = panels(1)
    draw_regime(panel, metrics)
    return figure


def draw_regime(panel: Axes, metrics: Mapping[str, np.ndarray]) -> None:
    """`plot_regime`, into a panel of your own."""
    if "mixing_time" not in metrics:
        raise InputError("this run logged no mixing time")
    names = "age", "mixing_time", "mixing_time_is_bound", "sweeps"
    ages, values, bounds, k = (metrics[x][np.isfinite(metrics["mixing_time"])] for x in names)
    times = [Time(value, 0, bool(bound)) for value, bound in zip(values, bounds, strict=True)]
    draw_times(panel, ages, times, "mixing time", MODEL_COLOUR)
    panel.plot(ages, k, color=DATA_COLOUR, linestyle="--", label="k, sweeps per update")
    panel.legend(frameon=False)


def draw_times(
    panel: Axes, ages: Sequence[int] | np.ndarray, times: Sequence[Time], label: str, colour: str
) -> None:
    """Times against ages. A lower bound is a triangle that points up."""
    ages, (values, errors, bounds) = np.asarray(ages), np.array(times, float).T
    known = bounds == 0
    panel.plot(ages, values, color=colour, linewidth=0.8, label=label)
    panel.errorbar(ages[known], values[known], errors[known], fmt=".", color=colour)
    panel.plot(ages[~known], values[~known], "^", color=colour, markerfacecolor="white")
    panel.set(xlabel="updates", ylabel="sweeps (△ at least)", xscale="log", yscale="log")


@taking_runs
def plot_scores(tables: ScoreTable | Mapping[str, ScoreTable]) -> Figure:
    """Every score against sampling time, over the floor. Several tables share the panels."""
    tables = {"": tables} if isinstance(tables, ScoreTable) else tables
    names = next(iter(tables.values())).names
    figure, axes = panels(-(-len(names) // 2), rows=2)
    for panel, name in zip(axes, names, strict=False):
        draw_score(panel, tables, name)
    for panel in axes[len(names) :]:
        panel.set_visible(False)
    for text in axes[0].legend(frameon=False).get_texts():
        text.set_parse_math(False)
    return figure


def draw_score(panel: Axes, tables: Mapping[str, ScoreTable], name: str) -> None:
    """One panel of `plot_scores`, into one of your own. The floor is that of the last table."""
    for label, table in tables.items():
        if table.times is None:
            raise InputError("samples that were scored at one time give no curve")
        panel.plot(table.times, table.scores[name], ".-", linewidth=1, label=label)
        last = table.times[-1]
    panel.axhline(table.floor[name], color=DATA_COLOUR, linestyle="--", label="floor")
    panel.set(ylabel=name.replace("_", " "), yscale="linear" if name == "gzip" else "log")
    log_axis_from_zero(panel, "sampling time, sweeps", last)

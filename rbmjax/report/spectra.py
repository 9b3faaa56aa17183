"""Figures of the singular values and vectors of W along training."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rbmjax.analysis import Spectrum
from rbmjax.analysis.structure.spectrum import critical_coupling
from rbmjax.report.of_runs import taking_runs
from rbmjax.report.style import DATA_COLOUR, MODEL_COLOUR, log_axis_from_zero, panels

_MOST_VALUES, _MOST_COLOURED = 40, 5


@taking_runs
def plot_spectrum(spectrum: Spectrum) -> Figure:
    """The singular values, the modes' overlaps with principal components, and the data's m."""
    figure, (values, overlaps, order) = panels(3)
    draw_values(values, spectrum)
    ages = spectrum.ages
    for mode in range(min(len(spectrum.vectors), _MOST_COLOURED)):
        mean, spread = spectrum.magnetisation[:, mode], spectrum.spread[:, mode]
        overlaps.plot(ages, spectrum.overlaps[:, mode].max(1, initial=0), ".-", markersize=3)
        order.plot(ages, spread, ".-", markersize=3, color=f"C{mode}")
        order.plot(ages, np.abs(mean), ":", color=f"C{mode}")
    overlaps.set(ylabel="best overlap with a principal component", ylim=(0, 1.02))
    order.set(ylabel="the data's m: deviation, and |mean| (dotted)", ylim=(0, None))
    for panel in (overlaps, order):
        log_axis_from_zero(panel, "updates", ages[-1])
    return figure


def draw_values(panel: Axes, spectrum: Spectrum) -> None:
    """The singular values over the bulk, with a ring where each leading one leaves it."""
    ages, values = spectrum.ages, spectrum.values
    panel.fill_between(ages, values[:, -1], spectrum.edge, color="#e2e2e2", label="bulk")
    panel.plot(ages, values[:, _MOST_COLOURED:_MOST_VALUES], color=DATA_COLOUR, linewidth=0.4)
    for mode, age in enumerate(spectrum.exit_ages[:_MOST_COLOURED]):
        style: dict = {"color": f"C{mode}", "markerfacecolor": "white", "markersize": 5}
        marked = np.flatnonzero(ages == age).tolist()
        panel.plot(ages, values[:, mode], "o-", markevery=marked, label=f"mode {mode + 1}", **style)
    panel.set(
        ylabel="singular values of W", yscale="log", ylim=(spectrum.edge.min() / 2 or None, None)
    )
    log_axis_from_zero(panel, "updates", ages[-1])
    panel.legend(frameon=False, fontsize="small")


@taking_runs
def plot_phases(spectrum: Spectrum) -> Figure:
    """The path of training through the mean-field phases."""
    figure, (panel,) = panels(1)
    draw_phases(panel, spectrum)
    return figure


def draw_phases(panel: Axes, spectrum: Spectrum) -> None:
    """`plot_phases`, into a panel of your own."""
    disorder = np.geomspace(min(max(spectrum.disorder.min(), 1e-3), 0.1) / 1.5, 1, 100)
    line = critical_coupling(disorder, spectrum.shape)
    panel.plot(disorder, line, color=DATA_COLOUR)
    panel.plot([1, 1], [spectrum.coupling.min() / 1.5, line[-1]], color=DATA_COLOUR, linestyle="--")
    panel.plot(spectrum.disorder, spectrum.coupling, ".-", color=MODEL_COLOUR)
    for text, height, side in [("ferromagnetic", 1.3, "bottom"), ("paramagnetic", 0.9, "top")]:
        panel.text(disorder[25], height * line[25], text, color=DATA_COLOUR, va=side)
    panel.text(1.05, line[-1] / 3, "glass", color=DATA_COLOUR, rotation=90)
    panel.set(xlabel="width of the bulk", ylabel="top singular value", xscale="log", yscale="log")
    panel.set_xlim(disorder[0], max(1.6, 1.2 * spectrum.disorder.max()))

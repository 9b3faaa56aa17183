"""Hidden units, one in each row: its weights, its inputs, and the rows that drive it most."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rbmjax.analysis import UnitReading
from rbmjax.model import as_dense, change_gauge
from rbmjax.report.groups import Groups, group_by_label, shorten
from rbmjax.report.images import draw_images
from rbmjax.report.logos import draw_logo
from rbmjax.report.of_runs import taking_runs
from rbmjax.report.style import MODEL_COLOUR

_NUM_UNITS, _MOST_LETTERS, _MOST_NAMES = 6, 50, 3
_POSITIVE, _NEGATIVE = "#b2182b", "#2166ac"


@taking_runs
def plot_units(reading: UnitReading, hidden: Sequence[int] | None = None) -> Figure:
    """A row for each of the `hidden` units, by default the six most important.

    The histogram is that of the unit's input b + vW, by label. The line is its mean at that input.
    """
    chosen = reading.ranking[:_NUM_UNITS].tolist() if hidden is None else list(hidden)
    weights = np.asarray(change_gauge(as_dense(reading.model)).weights)
    widths = (1, 1.5, 2.4) if reading.image_shape else (3.4, 1.5, 1.1)
    figure = Figure(figsize=(1.8 * sum(widths), 1.5 * len(chosen) + 0.6), layout="constrained")
    axes = figure.subplots(len(chosen), 3, squeeze=False, width_ratios=widths)
    groups = group_by_label(reading.labels, len(reading.rows), "#b5b5b5")
    for (left, middle, right), unit in zip(axes, chosen, strict=True):
        _draw_weights(left, reading, weights[..., unit])
        title = f"unit {unit + 1}, worth {reading.importance[unit]:.2g} nats"
        left.set_title(title, loc="left", fontsize="medium")
        _draw_inputs(middle, reading, unit, groups)
        _draw_drivers(right, reading, unit)
    axes[-1, 1].set_xlabel("input")
    axes[0, 2].set_title("rows that drive it most", loc="left", fontsize="medium")
    groups.add_legend(figure)
    return figure


def _draw_weights(panel: Axes, reading: UnitReading, weights: np.ndarray) -> None:
    if (shape := reading.image_shape) is not None:
        draw_images(panel, weights[None, : shape[0] * shape[1]], shape, (1, 1), is_signed=True)
        return
    sizes = (weights**2).reshape(len(weights), -1).sum(1)
    if weights.ndim > 1:
        # Of a long sequence, the sites that weigh most.
        sites = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_LETTERS])
        draw_logo(panel, weights[sites], 0, reading.model.units.alphabet)
        names = sites + 1 if reading.site_names is None else reading.site_names[sites]
        panel.set_xticks(
            range(len(sites)), map(str, names), rotation=90, fontsize=6, parse_math=False
        )
        return
    places = np.arange(1, len(weights) + 1)
    colours = np.where(weights > 0, _POSITIVE, _NEGATIVE).tolist()
    panel.vlines(places, 0, weights, colours, linewidth=np.clip(200 / len(weights), 0.5, 6))
    panel.spines[["top", "right"]].set_visible(False)
    panel.set(ylabel="weight", xlabel="site")
    panel.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    if reading.site_names is not None:
        listed = ", ".join(map(shorten, reading.site_names[np.argsort(-sizes)[:_MOST_NAMES]]))
        panel.set_xlabel(f"site. The strongest: {listed}", fontsize="small", parse_math=False)


def _draw_inputs(panel: Axes, reading: UnitReading, unit: int, groups: Groups) -> None:
    # The inputs of a silent unit differ by rounding only, which float32 cannot divide into bins.
    inputs, means = reading.inputs[:, unit].astype(float), reading.means[:, unit]
    parts = [inputs[groups.of_rows == n] for n in range(len(groups.colours))]
    panel.hist(parts, 40, stacked=True, color=groups.colours)
    panel.set_yticks([])
    twin, order = panel.twinx(), np.argsort(inputs)
    twin.plot(inputs[order], means[order], color=MODEL_COLOUR, linewidth=1.2)
    twin.set_ylabel("mean", color=MODEL_COLOUR)
    for own in (panel, twin):
        own.spines[["top", "left"]].set_visible(False)


def _draw_drivers(panel: Axes, reading: UnitReading, unit: int) -> None:
    drivers = reading.drivers(unit)
    if (shape := reading.image_shape) is not None:
        draw_images(panel, reading.rows[drivers, : shape[0] * shape[1]], shape, (1, 5))
        return
    lines = [f"row {n + 1}" if reading.names is None else str(reading.names[n]) for n in drivers]
    if reading.labels is not None:
        lines = [f"{x} ({reading.labels[n]})" for x, n in zip(lines, drivers, strict=True)]
    panel.text(0, 0.95, "\n".join(map(shorten, lines)), va="top", fontsize=8, parse_math=False)
    panel.set_axis_off()

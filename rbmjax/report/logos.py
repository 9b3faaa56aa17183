"""The weights of hidden units over Potts sites, as sequence logos."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.transforms import Bbox, BboxTransform

from rbmjax.core.errors import InputError
from rbmjax.data import ALPHABETS
from rbmjax.model import RBM, change_gauge
from rbmjax.report.of_runs import taking_runs

_NUM_UNITS = 6
_MOST_SITES = 120
_GAP_COLOUR = "#9a9a9a"
_CHEMISTRY = {
    "AILMV": "#222222",
    "FWY": "#c77700",
    "KRH": "#1f6fb4",
    "DE": "#c62828",
    "NQST": "#7b3fa0",
    "CGP": "#2a7f3f",
}


@taking_runs
def plot_logos(model: RBM, hidden: Sequence[int] | None = None) -> Figure:
    """A row for each of the `hidden` units, by default those with the largest weights on letters.

    A letter's height is its weight in the zero-sum gauge. Above the axis, it switches the unit on.
    Of a long sequence, each row shows the 120 consecutive sites that weigh most.
    """
    if not model.units.site_shape:
        raise InputError("logos are for Potts units")
    weights, alphabet = np.asarray(change_gauge(model).weights), model.units.alphabet
    if hidden is None:
        letters_only = weights[:, 1:] if alphabet else weights
        hidden = np.argsort(-(letters_only**2).sum((0, 1)))[:_NUM_UNITS].tolist()
    width = min(model.num_visible, _MOST_SITES)
    size = np.clip(width / 5, 5.6, 11), 1.5 * len(hidden) + 0.3
    figure = Figure(figsize=size, layout="constrained")
    axes = figure.subplots(len(hidden), squeeze=False)[:, 0]
    for panel, unit in zip(axes, hidden, strict=True):
        own = weights[..., unit]
        first = int(np.convolve((own**2).sum(1), np.ones(width), "valid").argmax())
        draw_logo(panel, own[first : first + width], first + 1, alphabet)
        panel.set_ylabel(f"unit {unit + 1}")
    axes[-1].set_xlabel("site")
    return figure


def draw_logo(panel: Axes, weights: np.ndarray, first: int, alphabet: str | None) -> None:
    names = alphabet or [str(colour) for colour in range(weights.shape[1])]
    tallest = max(np.abs(weights).sum(1).max() / 2, 1e-6)
    paths, colours = [], []
    for site, column in enumerate(weights, first):
        ends = {True: 0.0, False: 0.0}
        for colour in np.argsort(np.abs(column)):
            weight = float(column[colour])
            low, high = sorted([ends[weight > 0], ends[weight > 0] + weight])
            ends[weight > 0] += weight
            if high - low > tallest / 200:
                glyph, box = _glyph(names[colour])
                place = Bbox.from_extents(site - 0.45, low, site + 0.45, high)
                paths.append(glyph.transformed(BboxTransform(box, place)))
                colours.append(_colour(colour, alphabet))
    panel.add_collection(PathCollection(paths, facecolors=colours, linewidths=0))
    panel.axhline(0, color="black", linewidth=0.5)
    panel.set(xlim=(first - 1, first + len(weights)), ylim=(-1.03 * tallest, 1.03 * tallest))
    panel.spines[["top", "right"]].set_visible(False)


@cache
def _glyph(name: str) -> tuple[Path, Bbox]:
    """A dash would fill its whole box, so the gap is a boxed one."""
    font = FontProperties(family="DejaVu Sans Mono", weight="bold")
    path = TextPath((0, 0), "⊟" if name == "-" else name, prop=font)
    return path, path.get_extents()


def _colour(colour: int, alphabet: str | None) -> str | tuple:
    if alphabet and colour == 0:
        return _GAP_COLOUR
    if alphabet == ALPHABETS["protein"]:
        return next(x for letters, x in _CHEMISTRY.items() if alphabet[colour] in letters)
    return colormaps["tab10"](colour % 10)

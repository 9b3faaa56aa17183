"""Samples beside real rows: their allele frequencies, linkage and nearest neighbours."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from rbmjax.analysis.quality.genetics import RARE, Genetics
from rbmjax.analysis.quality.privacy import Copies
from rbmjax.report.style import ACCENT_COLOUR, DATA_COLOUR, MODEL_COLOUR, panels

_COLOURS = MODEL_COLOUR, ACCENT_COLOUR


def plot_genetics(
    genetics: Genetics, real: np.ndarray, sets: Mapping[str, np.ndarray], unit: str
) -> Figure:
    """One or two `sets` against the `real` rows. `unit` is that of the distances."""
    figure, (common, rare, linkage) = panels(3)
    is_major = genetics.frequencies > 0.5
    linkage.plot(
        genetics.distances, genetics.decay(real), color=DATA_COLOUR, lw=3, label="training"
    )
    for order, ((title, rows), colour) in enumerate(zip(sets.items(), _COLOURS, strict=False)):
        both = np.array([genetics.frequencies, genetics.frequencies_of(rows)])
        dots: dict = {"s": 5, "color": colour, "alpha": 0.5, "linewidths": 0, "zorder": 3 - order}
        common.scatter(*both[:, genetics.is_common], **dots)
        rare.scatter(*np.where(is_major, 1 - both, both)[:, genetics.is_rare], **dots)
        linkage.plot(genetics.distances, genetics.decay(rows), ".-", color=colour, label=title)
    for panel, top, kind in (common, 1, "common alleles"), (rare, RARE, "rare alleles"):
        panel.plot([0, top], [0, top], color=DATA_COLOUR, lw=1, zorder=1)
        panel.set(title=kind, xlabel="frequency in the training rows", ylabel="in the other set")
    linkage.set(title="linkage", xlabel=f"distance in {unit}", ylabel="mean r²", ylim=(0, None))
    if len(genetics.distances):
        linkage.set_xscale("log")
    linkage.legend(frameon=False)
    return figure


def plot_copies(copies: Copies, samples: np.ndarray, real: str) -> Figure:
    """`real` says what the samples are compared with."""
    figure, (panel,) = panels(1)
    own = copies.distances(samples)
    top = max(own.max(), copies.usual.max()) + 1
    bins = np.arange(0, top + 1 + top // 50, 1 + top // 50) - 0.5
    panel.hist(copies.usual, list(bins), density=True, color=DATA_COLOUR, alpha=0.5, label=real)
    panel.hist(own, list(bins), density=True, histtype="step", color=MODEL_COLOUR, label="samples")
    panel.axvline(copies.near, color=ACCENT_COLOUR, linestyle="--", label="limit of a near copy")
    panel.set(xlabel="sites that differ from the nearest training row", ylabel="density")
    figure.legend(frameon=False, loc="outside upper center", ncols=3, fontsize="small")
    return figure

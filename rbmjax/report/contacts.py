"""The map of the pairs of sites."""

import numpy as np
from matplotlib.figure import Figure

from rbmjax.analysis import Couplings
from rbmjax.data import Sites
from rbmjax.report.of_runs import taking_runs
from rbmjax.report.style import ACCENT_COLOUR, MODEL_COLOUR


@taking_runs
def plot_contacts(
    couplings: Couplings,
    separation: int = 0,
    count: int | None = None,
    known: np.ndarray | None = None,
    sites: Sites | None = None,
) -> Figure:
    """All scores below the diagonal, and the best `count` pairs above it: by default one per site.

    `known` is a (sites, sites) mask of true contacts. They are shaded, and wrong pairs are orange.
    With the `sites` of an alignment, the axes give the residues of its reference.
    """
    scores, ranking = couplings.scores, couplings.ranking(separation)
    size = len(scores)
    figure = Figure(figsize=(6.4, 5.4), layout="constrained")
    panel = figure.subplots()
    below = np.tri(size, k=-1, dtype=bool)
    layout: dict = {"extent": (0.5, size + 0.5, size + 0.5, 0.5), "interpolation": "nearest"}
    i, j = ranking[: count or size].T
    top = max(np.quantile(scores[i, j], 0.9) if len(i) else 1, 1e-12)
    image = panel.imshow(np.where(below, scores, np.nan), "Greys", vmin=0, vmax=top, **layout)
    label = "contact score" if couplings.fields.ndim > 1 else "|J|"
    figure.colorbar(image, label=f"{label}, gauge {couplings.gauge}", extend="max", shrink=0.8)
    is_right = np.ones(len(i), bool) if known is None else known[i, j]
    if known is not None:
        shade = np.where(known & below.T, 0.25, np.nan)
        panel.imshow(shade, "Greys", vmin=0, vmax=1, **layout)
    colours = np.where(is_right, MODEL_COLOUR, ACCENT_COLOUR)
    panel.scatter(j + 1, i + 1, s=max(280 / size, 1.5) ** 2, c=colours, linewidths=0)
    title = f"the best {len(i):,} pairs" + f" with j − i > {separation}" * (separation > 0)
    panel.set(xlabel="site", ylabel="site", title=title)
    if sites is not None and sites.reference is not None and sites.positions is not None:
        places = np.flatnonzero(sites.positions)
        ticks = places[:: max(len(places) // 8, 1)]
        for axis in (panel.xaxis, panel.yaxis):
            axis.set_ticks(ticks + 1, sites.positions[ticks].astype(str))
            axis.set_label_text("residue")
    return figure

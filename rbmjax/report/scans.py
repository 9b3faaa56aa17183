"""The heat map of a mutational scan."""

import numpy as np
from matplotlib.figure import Figure

from rbmjax.analysis import Scan
from rbmjax.report.of_runs import taking_runs
from rbmjax.report.style import MODEL_COLOUR

_PER_ROW = 100  # Residues.


@taking_runs
def plot_scan(scan: Scan) -> Figure:
    """All single substitutions, with a dot at the reference. Below, any measurements against it."""
    reference, singles, correlations = scan.reference, scan.singles, scan.correlations
    numbers, letters = list(reference.places), reference.alphabet[1:]
    own = reference.state[list(reference.places.values())].astype(int) - 1
    parts = np.array_split(np.arange(len(numbers)), -(-len(numbers) // _PER_ROW))
    heights = [len(parts) * (0.7 + 0.12 * len(letters)), *[2.8] * bool(correlations)]
    figure = Figure(figsize=(max(6, 1.8 + 0.1 * len(parts[0])), sum(heights)), layout="constrained")
    above, *below = figure.subfigures(len(heights), height_ratios=heights, squeeze=False)[:, 0]
    top = max(np.quantile(np.abs(singles), 0.98), 1e-6)
    axes = above.subplots(len(parts), squeeze=False)[:, 0]
    for panel, part in zip(axes, parts, strict=True):
        image = panel.imshow(singles[part].T, "RdBu", vmin=-top, vmax=top, aspect="auto")
        panel.plot(np.where(own[part] < 0, np.nan, own[part]), ".", color="black", markersize=3)
        ticks = range(0, len(part), 1 if len(part) < 16 else 10)
        panel.set_xticks(ticks, [str(numbers[part[tick]]) for tick in ticks])
        panel.set_yticks(range(len(letters)), list(letters), fontsize=7, parse_math=False)
    axes[-1].set_xlabel("residue")
    above.colorbar(image, ax=axes, label="ln p(mutant) − ln p(reference)", extend="both", aspect=40)
    for space in below:
        shown = list(correlations.items())[:3]
        for panel, (name, value) in zip(
            space.subplots(1, len(shown), squeeze=False)[0], shown, strict=True
        ):
            panel.scatter(
                scan.scores, scan.measured[name], 5, MODEL_COLOUR, alpha=0.5, linewidths=0
            )
            panel.set(xlabel="score", title=f"Spearman's correlation {value:.2f}", box_aspect=0.8)
            panel.set_ylabel(name, parse_math=False)
    return figure

"""Colours for the labels of rows."""

from typing import NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.patches import Patch

# The strong colours first. Blue is the model's and grey is that of the others, so both come last.
_PALETTE = [to_hex(colormaps["tab20"](n)) for n in (2, 4, 6, 8, 10, 12, 16, 18)]
_PALETTE += [to_hex(colormaps["tab20"](n)) for n in (3, 5, 7, 9, 11, 13, 17, 19, 1, 0)]
_PER_COLUMN = 13


class Groups(NamedTuple):
    of_rows: np.ndarray  # The number of each row's group.
    colours: list[str]
    names: list[str]  # Empty without labels.

    def add_legend(self, figure: Figure) -> None:
        """At the right, for which the figure widens. The names stay text."""
        if not self.names:
            return
        columns = -(-len(self.names) // _PER_COLUMN)
        patches = [Patch(color=colour) for colour in self.colours]
        style: dict = {"frameon": False, "ncols": columns, "fontsize": "small"}
        legend = figure.legend(patches, ["-"] * len(patches), loc="outside right upper", **style)
        for text, name in zip(legend.get_texts(), self.names, strict=True):
            text.set(text=name, parse_math=False)
        longest = max(map(len, self.names))
        figure.set_figwidth(figure.get_figwidth() + columns * (0.5 + 0.07 * longest))


def group_by_label(labels: np.ndarray | None, count: int, plain: str) -> Groups:
    """A colour for each of the commonest labels. The others, or all `count` rows, are `plain`."""
    if labels is None:
        return Groups(np.zeros(count, int), [plain], [])
    names, of_rows, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    shown = np.sort(np.argsort(-sizes, kind="stable")[: len(_PALETTE)])
    number = np.full(len(names), len(shown))
    number[shown] = np.arange(len(shown))
    texts = [shorten(str(name)) for name in names[shown]]
    if rest := len(names) - len(shown):
        return Groups(number[of_rows], [*_PALETTE, plain], [*texts, f"{rest:,} others"])
    return Groups(number[of_rows], _PALETTE[: len(shown)], texts)


def shorten(name: str) -> str:
    return name if len(name) <= 28 else f"{name[:27]}…"

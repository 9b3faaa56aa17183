"""Grids of images: samples, and the weights of hidden units."""

from collections.abc import Mapping

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rbmjax.model import RBM
from rbmjax.report.of_runs import taking_runs


@taking_runs
def plot_images(
    sets: Mapping[str, np.ndarray], image_shape: tuple[int, int], grid: tuple[int, int] = (6, 6)
) -> Figure:
    """The first rows of each set of images, in a `grid` of (rows, columns) under its title."""
    height = 3.7 * (grid[0] * image_shape[0]) / (grid[1] * image_shape[1])
    figure = Figure(figsize=(3.7 * len(sets), min(height, 7) + 0.3), layout="constrained")
    for panel, (title, rows) in zip(
        figure.subplots(1, len(sets), squeeze=False)[0], sets.items(), strict=True
    ):
        draw_images(panel, rows, image_shape, grid)
        panel.set_title(title, parse_math=False)
    return figure


@taking_runs
def plot_filters(
    model: RBM, image_shape: tuple[int, int], grid: tuple[int, int] = (5, 12)
) -> Figure:
    """The weights of the strongest hidden units. Red is positive, and each has its own scale."""
    filters = np.asarray(model.matrix).T
    figure = Figure(figsize=(9, 9 * min(-(-len(filters) // grid[1]), grid[0]) / grid[1]))
    strongest = filters[np.argsort(-np.linalg.norm(filters, axis=1))]
    draw_images(figure.add_axes((0, 0, 1, 1)), strongest, image_shape, grid, is_signed=True)
    return figure


def draw_images(
    panel: Axes,
    rows: np.ndarray,
    image_shape: tuple[int, int],
    grid: tuple[int, int],
    is_signed: bool = False,
) -> None:
    """A grid of images, into a panel of your own."""
    images = np.asarray(rows[: grid[0] * grid[1]], float).reshape(-1, *image_shape)
    if is_signed:
        images = 0.5 + images / (2 * np.abs(images).max((1, 2), keepdims=True) + 1e-30)
    elif images.min() < 0 or images.max() > 1:  # Grey levels in the data's own units.
        black, white = np.quantile(images, [0.001, 0.999])
        images = (images - black) / (white - black + 1e-30)
    columns = min(grid[1], len(images))
    padding = (0, -len(images) % columns), (0, 1), (0, 1)
    tiles = np.pad(images, padding, constant_values=np.nan)
    mosaic = np.block([list(line) for line in tiles.reshape(-1, columns, *tiles.shape[1:])])
    colours = colormaps["RdBu_r" if is_signed else "gray"].with_extremes(bad="#b8c4d0")
    panel.imshow(mosaic[:-1, :-1], cmap=colours, vmin=0, vmax=1, interpolation="nearest")
    panel.set_axis_off()

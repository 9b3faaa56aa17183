"""Plots and the HTML page. Importing this loads Matplotlib."""

from rbmjax.report.plots import (
    plot_metrics,
    plot_plane,
    plot_potential,
    plot_profile,
    plot_spectrum,
)

__all__ = ["plot_metrics", "plot_plane", "plot_potential", "plot_profile", "plot_spectrum"]

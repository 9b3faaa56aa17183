"""Plots and the HTML page. Importing this loads Matplotlib.

Every plot also takes a `Run` in place of its result, and then measures that with the defaults.
"""

from rbmjax.report.contacts import plot_contacts
from rbmjax.report.dynamics import plot_mixing, plot_regime, plot_scores
from rbmjax.report.images import plot_filters, plot_images
from rbmjax.report.logos import plot_logos
from rbmjax.report.plots import plot_metrics, plot_plane, plot_potential, plot_profile
from rbmjax.report.scans import plot_scan
from rbmjax.report.spectra import plot_phases, plot_spectrum
from rbmjax.report.units import plot_units

__all__ = [
    "plot_contacts",
    "plot_filters",
    "plot_images",
    "plot_logos",
    "plot_metrics",
    "plot_mixing",
    "plot_phases",
    "plot_plane",
    "plot_potential",
    "plot_profile",
    "plot_regime",
    "plot_scan",
    "plot_scores",
    "plot_spectrum",
    "plot_units",
]

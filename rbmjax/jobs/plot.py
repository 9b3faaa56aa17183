"""The figure of any result in one call."""

from typing import TYPE_CHECKING, Any

from rbmjax.analysis import Couplings, Mixing, Samples, Scan, ScoreTable, Spectrum, UnitReading
from rbmjax.core.errors import InputError
from rbmjax.data import Dataset, DataSource
from rbmjax.runs.subject import read_data
from rbmjax.runs.terminal import console
from rbmjax.storage import NamedSamples, Run
from rbmjax.tether import Profile, order_parameters, principal_directions

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Result = (
    Profile
    | Samples
    | Dataset
    | Run
    | Mixing
    | ScoreTable
    | Spectrum
    | Couplings
    | Scan
    | UnitReading
)


def plot(result: Result, data: DataSource | Run | None = None) -> "Figure":
    """Draw a result. In a notebook, run ``%matplotlib inline`` first; in a script, `savefig`.

    A profile is drawn over the histogram of `data`, if given. Samples need `data`: they are drawn
    over its first two principal components, as a data set itself is. Labels give the colours. A run
    as `data` gives its training rows.
    `rbmjax.report` has these figures with more options, and others.
    """
    # Matplotlib is slow to import, so `import rbmjax` leaves it out.
    from rbmjax import report

    if data is not None and not isinstance(result, Profile | Samples):
        console.print(f"warning: data has no effect on the figure of a {type(result).__name__}")
    given = result if isinstance(result, Dataset) else None
    if given is None and isinstance(data, Run):
        labels = data.rows["labels"][data.rows["index"]] if "labels" in data.rows else None
        rows = (
            data.data[:, : data.sites.count]
            if data.sites and isinstance(result, Samples)
            else data.data
        )
        given = Dataset(rows, data.model(compact=True).units, "the run", (), labels=labels)
    elif given is None and data is not None and not isinstance(data, Run):
        sites = result.sites if isinstance(result, NamedSamples) else None
        given = read_data(data, like=sites if sites and sites.names is not None else None)
    if isinstance(result, Profile):
        if given is None:
            return report.plot_profile(result)
        if (embedded := given.units.embed(given.visible)).shape[1:] != result.directions.shape[1:]:
            raise InputError(f"{given.name} has other sites or colours than the profile")
        return report.plot_profile(
            result, order_parameters(result.directions, embedded), given.labels
        )
    if isinstance(result, Samples | Dataset):
        if given is None or given.visible.shape[1] != result.visible.shape[1]:
            raise InputError("samples are drawn over data with the same sites: pass those too")
        plane = principal_directions(given.units.embed(given.visible), 2)
        own, other = (
            order_parameters(plane, given.units.embed(x.visible)) for x in (given, result)
        )
        return report.plot_plane(own, {} if result is given else {"samples": other}, given.labels)
    drawers: dict[type, Any] = {
        Run: report.plot_metrics,
        Scan: report.plot_scan,
        UnitReading: report.plot_units,
        Mixing: report.plot_mixing,
        ScoreTable: report.plot_scores,
        Spectrum: report.plot_spectrum,
        Couplings: lambda found: report.plot_contacts(found, found.separation),
    }
    for kind, draw in drawers.items():
        if isinstance(result, kind):
            return draw(result)
    raise InputError(f"there is no figure of {type(result).__name__}: print it instead")

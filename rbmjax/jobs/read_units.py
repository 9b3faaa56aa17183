"""The hidden units of a model, a file or a run, on rows of data."""

from rbmjax.analysis.structure import hidden_layer
from rbmjax.analysis.structure.hidden_layer import UnitReading
from rbmjax.core.errors import InputError
from rbmjax.core.rounding import require_precision
from rbmjax.data import DataSource
from rbmjax.runs.subject import ModelSource, open_subject


def read_units(
    model: ModelSource, data: DataSource | None = None, *, age: int | None = None
) -> UnitReading:
    """Each row's hidden inputs and means, and the units' importance.

    Without `data`, the rows are those that a run remembers of its training set.
    """
    subject = open_subject(model, age)
    require_precision(subject.model)
    run = subject.run
    image_shape = None if run is None else run.image_shape
    if data is not None:
        data = subject.load(data)
        rows, names, labels = subject.states(data), data.names, data.labels
        image_shape = data.image_shape or image_shape
    elif run is not None:
        rows, about = run.data, run.rows
        names, labels = (
            about[x][about["index"]] if x in about else None for x in ("names", "labels")
        )
    else:
        raise InputError("the units of a bare model are read on rows: pass --data")
    sites = subject.sites_with(data)
    site_names = None if sites.names is None else sites.unit_names
    found = hidden_layer.read_units(subject.model, rows)
    return found._replace(
        names=names, labels=labels, site_names=site_names, image_shape=image_shape
    )

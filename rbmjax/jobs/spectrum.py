"""The singular values of the weights along training."""

from rbmjax import analysis
from rbmjax.analysis import Spectrum
from rbmjax.core.errors import InputError, require_count
from rbmjax.core.rounding import require_range
from rbmjax.data import DataSource
from rbmjax.runs.subject import ModelSource, open_subject


def spectrum(
    model: ModelSource, data: DataSource | None = None, *, num_modes: int = 10
) -> Spectrum:
    """`rbmjax.analysis.spectrum` of the models of a run folder or an .h5, or of a single one."""
    require_count(num_modes=num_modes)
    subject = open_subject(model)
    require_range(subject.model)
    rows, history = subject.training_rows(data), subject.history
    if rows is None:
        raise InputError("the spectrum of a bare model needs its training set: pass --data")
    if history is None:
        return analysis.spectrum([0], [subject.model], rows, num_modes)
    ages = history.lineage(subject.age)
    return analysis.spectrum(ages, map(history.model, ages), rows, num_modes)

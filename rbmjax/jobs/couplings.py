"""The fields and couplings of a model, a file or a run."""

from collections.abc import Iterable, Sequence
from typing import Literal

from rbmjax import analysis
from rbmjax.analysis import Couplings
from rbmjax.analysis.quality import summaries
from rbmjax.analysis.structure.couplings import DEFAULT_GIGABYTES, Gauge, average_couplings
from rbmjax.core.errors import InputError
from rbmjax.core.rounding import require_range
from rbmjax.data import DataSource
from rbmjax.model import Potts, require_discrete_sites
from rbmjax.runs.subject import ModelSource, open_subjects
from rbmjax.runs.terminal import console, progress_bar

_PSEUDOCOUNT = 0.01  # The share of uniform colours in the frequencies of a gauge.


def couplings(
    model: ModelSource | Sequence[ModelSource],
    data: DataSource | None = None,
    *,
    gauge: Gauge | Literal["frequencies"] = "zero-sum",
    sets: Iterable[Sequence[int]] = (),
    max_gigabytes: float = DEFAULT_GIGABYTES,
    age: int | None = None,
    progress: bool = True,
) -> Couplings:
    """`rbmjax.analysis.couplings` of a model, a file or a run.

    Several in a list give their mean, with the spread among them, as `MeanCouplings`.
    The gauge `frequencies` averages over those of `data`, or of a run folder's own rows.
    """
    subject, *others = subjects = open_subjects(model, age)
    for own in subjects:
        require_range(own.model)
        is_alike = own.model.visible_bias.shape == subject.model.visible_bias.shape
        is_named = own.sites.names is not None and subject.sites.names is not None
        if not is_alike or (is_named and own.sites.headings != subject.sites.headings):
            raise InputError("the couplings of models with different sites cannot be averaged")
    if isinstance(gauge, str) and gauge == "frequencies":
        require_discrete_sites(subject.model.units, "the gauge frequencies")
        if (rows := subject.training_rows(data)) is None:
            raise InputError("the frequencies of a bare model need its training set: pass --data")
        count = subject.model.units.num_colours
        gauge = (1 - _PSEUDOCOUNT) * summaries.means(Potts(count), rows) + _PSEUDOCOUNT / count
    elif data is not None:
        raise InputError("only the gauge frequencies depends on data")
    with progress_bar(progress) as show:
        show("computing the couplings", None)
        sets, allowed = list(sets), max_gigabytes / len(subjects)
        each = [analysis.couplings(x.model, gauge, sets, allowed) for x in subjects]
        found = average_couplings(each) if others else each[0]
    if found.pairs is None and progress:
        console.print(
            f"note: the table of all pairs would take more than {max_gigabytes:g} GB, and is left "
            "out. Their scores are complete. Raise --max-gigabytes, or choose pairs with --sets"
        )
    return found

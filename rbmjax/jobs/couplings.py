"""The fields and couplings of a model, a file or a run."""

from collections.abc import Iterable, Sequence
from typing import Literal

from rbmjax import analysis
from rbmjax.analysis import Couplings
from rbmjax.analysis.quality import summaries
from rbmjax.analysis.structure.couplings import DEFAULT_GIGABYTES, Gauge
from rbmjax.core.errors import InputError
from rbmjax.core.rounding import require_range
from rbmjax.data import DataSource
from rbmjax.model import Potts
from rbmjax.runs.subject import ModelSource, open_subject
from rbmjax.runs.terminal import console, progress_bar

_PSEUDOCOUNT = 0.01  # The share of uniform colours in the frequencies of a gauge.


def couplings(
    model: ModelSource,
    data: DataSource | None = None,
    *,
    gauge: Gauge | Literal["frequencies"] = "zero-sum",
    sets: Iterable[Sequence[int]] = (),
    max_gigabytes: float = DEFAULT_GIGABYTES,
    age: int | None = None,
    progress: bool = True,
) -> Couplings:
    """`rbmjax.analysis.couplings` of a model, a file or a run.

    The gauge `frequencies` averages over those of `data`, or of a run folder's own rows.
    """
    subject = open_subject(model, age)
    require_range(subject.model)
    if isinstance(gauge, str) and gauge == "frequencies":
        if (rows := subject.training_rows(data)) is None:
            raise InputError("the frequencies of a bare model need its training set: pass --data")
        count = subject.model.units.num_colours
        gauge = (1 - _PSEUDOCOUNT) * summaries.means(Potts(count), rows) + _PSEUDOCOUNT / count
    elif data is not None:
        raise InputError("only the gauge frequencies depends on data")
    with progress_bar(progress) as show:
        show("computing the couplings", None)
        found = analysis.couplings(subject.model, gauge, sets, max_gigabytes)
    if found.pairs is None and progress:
        console.print(
            f"note: the table of all pairs would take more than {max_gigabytes:g} GB, and is left "
            "out. Their scores are complete. Raise --max-gigabytes, or choose pairs with --sets"
        )
    return found

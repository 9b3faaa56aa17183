"""The mixing time of a model, a file or a run."""

from rbmjax import analysis
from rbmjax.analysis import Mixing, MixingConfig
from rbmjax.analysis.limits import check_config
from rbmjax.core.rounding import require_precision
from rbmjax.data import DataSource
from rbmjax.runs.settings import keys_of
from rbmjax.runs.subject import ModelSource, open_subject
from rbmjax.runs.terminal import progress_bar


def mixing(
    model: ModelSource,
    data: DataSource | None = None,
    *,
    config: MixingConfig | None = None,
    age: int | None = None,
    seed: int = 0,
    progress: bool = True,
) -> Mixing:
    """The times of Gibbs chains, as `rbmjax.analysis.mixing` gives them."""
    key, subject = keys_of(seed)[0], open_subject(model, age)
    require_precision(subject.model)
    check_config(subject.model, config)
    rows = subject.training_rows(data)
    with progress_bar(progress) as show:
        show("measuring the mixing time", None)
        return analysis.mixing(key, subject.model, rows, config)

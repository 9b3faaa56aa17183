"""The quality of a model's samples against sampling time."""

from collections.abc import Sequence

from rbmjax import analysis
from rbmjax.analysis import Procedure, ScoreTable
from rbmjax.analysis.limits import check_config
from rbmjax.analysis.quality.scores import DEFAULT_SAMPLES, tabulate
from rbmjax.core.errors import LARGEST_COUNT, InputError, require_count
from rbmjax.core.rounding import require_precision
from rbmjax.data import DataSource
from rbmjax.model import require_discrete_sites
from rbmjax.runs.scoring import make_scorer, unseen_rows
from rbmjax.runs.settings import keys_of
from rbmjax.runs.subject import ModelSource, open_subject, usual_missing, with_guesses
from rbmjax.runs.terminal import console, progress_bar


def score(
    model: ModelSource,
    test: DataSource | None = None,
    data: DataSource | None = None,
    *,
    times: Sequence[int] | None = None,
    procedure: Procedure | None = None,
    samples: DataSource | None = None,
    num_samples: int = DEFAULT_SAMPLES,
    age: int | None = None,
    seed: int = 0,
    progress: bool = True,
) -> ScoreTable:
    """The scores of `rbmjax.analysis.Scorer` against sampling time, each with its floor.

    Args:
        model: An RBM, a model file or a run folder.
        test: Held-out data for the floor. Without them, the training set is split in two.
        data: The training set. A run folder has its own.
        times: Numbers of sweeps. By default the powers of two up to 1,024, and the procedure's k.
        procedure: The dynamics and the start. By default those that the run was trained for, or
            Gibbs sweeps from noise.
        samples: Score these rows instead, however they were made.
        num_samples: Of every set, or as many as the smallest has.
        age: Of one of a run folder's earlier models.
        seed: Of all random numbers.
        progress: Show that work goes on, and the table's `warnings` of copies.
    """
    if samples is not None and (times is not None or procedure is not None):
        raise InputError("samples that are given have no times, dynamics or start")
    key, subject = keys_of(seed)[0], open_subject(model, age)
    require_discrete_sites(subject.model.units, "score")
    procedure = procedure or subject.procedure or Procedure()
    if times is None:
        times = sorted({procedure.num_sweeps, *(2**power for power in range(11))})
    require_count(num_samples=num_samples)
    if not all(0 <= time <= LARGEST_COUNT for time in times):
        raise InputError(f"the times are from 0 to {LARGEST_COUNT:,} sweeps, not {list(times)}")
    if samples is None:
        require_precision(subject.model)
        check_config(subject.model, procedure)
    units, image_shape = subject.model.units, subject.run.image_shape if subject.run else None
    training = None
    if data is not None:
        data = with_guesses(subject.load(data, usual_missing(data)))._replace(known=None)
        image_shape, training = data.image_shape or image_shape, data.visible
    rows = subject.training_rows(data)
    if rows is None:
        raise InputError("scores of a bare model need its training set: pass --data")
    if training is None and (note := unseen_rows(subject.run)):
        console.print(f"note: {note}. Pass the training set as --data to compare with all")
    held_out = None if test is None else subject.weighted_rows(test)
    given = None if samples is None else subject.load(samples).visible
    count = num_samples if given is None else min(num_samples, len(given))
    with progress_bar(progress) as show:
        show("scoring", None)
        sites = subject.sites_with(data)
        scorer = make_scorer(units, sites, rows, held_out, count, image_shape, training)
        if given is not None:
            table = tabulate(scorer, [scorer.score(given)])
        else:
            table = analysis.scores_in_time(key, subject.model, scorer, times, procedure, rows)
    for warning in table.warnings if progress else []:
        console.print(f"warning: {warning}")
    return table

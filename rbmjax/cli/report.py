"""rbmjax report."""

from pathlib import Path

from rbmjax.cli.options.effects import refuse
from rbmjax.cli.options.inputs import Reading
from rbmjax.cli.options.methods import Surveying, Work, survey_config
from rbmjax.cli.options.results import announce
from rbmjax.jobs import write_report
from rbmjax.runs.subject import open_subject


def command(
    run: Path,
    /,
    *,
    out: Path | None = None,
    labels: Path | None = None,
    label_column: str | None = None,
    test: str | None = None,
    test_array: str | None = None,
    seed: int = 0,
    work: Work = Work(),
    surveying: Surveying = Surveying(),
) -> None:
    """Measure a run's model, and write RUN/report.html.

    Example: `rbmjax report run --labels people.tsv --label-column population`

    Args:
        run: A run folder.
        out: Write this .html file instead.
        labels: Of the training rows, to colour them by. By default those that training was given.
        label_column: Of a table of labels: its heading, or its number from 1.
        test: Held-out rows, to compare the samples with. They give the privacy loss.
        test_array: Which array of that file.
        seed: Of all random numbers.
    """
    held_out, subject = None, open_subject(run)
    if test is not None:
        held_out = Reading(array=test_array).load(test, subject.reading)
    else:
        refuse("without --test: name the held-out file", test_array=test_array)
    report = write_report(
        run,
        out=out,
        labels=labels,
        label_column=label_column,
        test=held_out,
        num_dims=surveying.dims,
        config=survey_config(work, surveying, subject.model),
        seed=seed,
    )
    announce(f"Wrote {report.path}", report.verdict)

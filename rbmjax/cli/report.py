"""rbmjax report."""

from pathlib import Path

from rbmjax.cli.options.methods import Surveying, Work, survey_config
from rbmjax.cli.options.results import announce
from rbmjax.jobs import write_report


def command(
    run: Path,
    /,
    *,
    out: Path | None = None,
    labels: Path | None = None,
    label_column: str | None = None,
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
        seed: Of all random numbers.
    """
    report = write_report(
        run,
        out=out,
        labels=labels,
        label_column=label_column,
        num_dims=surveying.dims,
        config=survey_config(work, surveying),
        seed=seed,
    )
    announce(f"Wrote {report.path}", report.verdict)

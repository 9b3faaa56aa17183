"""rbmjax report."""

from pathlib import Path

from rbmjax.cli.options import Surveying
from rbmjax.cli.results import announce
from rbmjax.runs import write_report


def command(run: Path, /, *, seed: int = 0, surveying: Surveying = Surveying()) -> None:
    """Measure a run's model, and write RUN/report.html.

    Example: `rbmjax report run`

    Args:
        run: A run folder.
        seed: Of all random numbers.
    """
    announce(*write_report(run, seed=seed, **surveying.keywords()))

"""rbmjax report."""

from pathlib import Path

from rbmjax.cli.methods import Surveying, Work, given, make_config
from rbmjax.cli.results import announce
from rbmjax.runs import write_report


def command(
    run: Path, /, *, seed: int = 0, work: Work = Work(), surveying: Surveying = Surveying()
) -> None:
    """Measure a run's model, and write RUN/report.html.

    Example: `rbmjax report run`

    Args:
        run: A run folder.
        seed: Of all random numbers.
    """
    config = make_config("tethered", given(work, surveying))
    report = write_report(run, num_dims=surveying.dims, config=config, seed=seed)
    announce(f"Wrote {report.path}", report.verdict)

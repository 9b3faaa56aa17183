"""rbmjax spectrum."""

from pathlib import Path

from rbmjax import jobs
from rbmjax.cli.options.inputs import Reading, Source
from rbmjax.cli.options.results import Plot, print_json


def command(
    model: Path,
    /,
    *,
    modes: int = 10,
    json: bool = False,
    plot: Plot = Plot(),
    source: Source = Source(),
    reading: Reading = Reading(),
) -> None:
    """Follow the singular values and vectors of W along training.

    Example: `rbmjax spectrum run --plot spectrum.png`

    Args:
        model: A run folder, or a model .npz with --data.
        modes: How many of the leading ones to set against the data.
        json: Print every age's values, overlaps and magnetisations as one JSON object.
    """
    plot.check(source.data)
    subject = source.open(model)
    result = jobs.spectrum(subject, source.read(subject, reading), num_modes=modes)
    plot.save(lambda report: report.plot_spectrum(result))
    if json:
        by_age = {k: x for k, x in result._asdict().items() if k not in ("vectors", "components")}
        print_json(**by_age, exit_ages=result.exit_ages)
    else:
        print(result)

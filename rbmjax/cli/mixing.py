"""rbmjax mixing."""

from pathlib import Path

from rbmjax import jobs
from rbmjax.analysis import MixingConfig
from rbmjax.cli.options.inputs import Reading, Source
from rbmjax.cli.options.results import Plot, announce


def command(
    model: Path,
    /,
    *,
    max_sweeps: int = MixingConfig.max_sweeps,
    chains: int = MixingConfig.num_chains,
    target_error: float = MixingConfig.target_error,
    json: bool = False,
    seed: int = 0,
    plot: Plot = Plot(),
    source: Source = Source(),
    reading: Reading = Reading(),
) -> None:
    """Measure how many sweeps Gibbs chains need: in equilibrium, and from noise and the data.

    Example: `rbmjax mixing run --age 1000 --plot mixing.png`

    Args:
        model: A run folder, a model .npz or an .h5 of rbms.
        max_sweeps: For each of the two measures. A longer time is given as a lower bound.
        chains: For the autocorrelation, and from each start.
        target_error: Of the exponential time, as a share of its value.
        json: Print the times and the autocorrelation function as one JSON object.
        seed: Of all random numbers.
    """
    plot.check(source.data)
    config = MixingConfig(max_sweeps, chains, target_error)
    subject = source.open(model)
    result = jobs.mixing(subject, source.read(subject, reading), config=config, seed=seed)
    plot.save(lambda report: report.plot_mixing(result))
    decay = result.autocorrelation
    announce(
        f"{result}\nThe chains' equilibrium",
        result.verdict,
        json,
        **{f"{name}_time": time._asdict() for name, time in result.times.items()},
        lags=decay.lags,
        autocorrelation=decay.values,
        autocorrelation_error=decay.errors,
    )

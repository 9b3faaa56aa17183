"""rbmjax score."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from rbmjax import jobs
from rbmjax.analysis import Procedure
from rbmjax.analysis.quality.scores import DEFAULT_SAMPLES
from rbmjax.cli.options.inputs import HeldOut, Reading, Source
from rbmjax.cli.options.methods import ShortRun, Work, given
from rbmjax.cli.options.results import Plot, print_json
from rbmjax.core.errors import InputError


def command(
    model: Path,
    /,
    *,
    times: Annotated[tuple[int, ...] | None, Parameter(consume_multiple=True)] = None,
    samples: Annotated[int, Parameter(alias="-n")] = DEFAULT_SAMPLES,
    generated: str | None = None,
    block_size: int | None = None,
    json: bool = False,
    seed: int = 0,
    plot: Plot = Plot(),
    held_out: HeldOut = HeldOut(),
    source: Source = Source(),
    short_run: ShortRun = ShortRun(),
    reading: Reading = Reading(),
) -> None:
    """Score samples against sampling time, each beside its floor.

    Example: `rbmjax score run --test held-out.npy --start data --plot scores.png`

    Args:
        model: A run folder, a model .npz or an .h5 of rbms.
        times: Numbers of sweeps. By default the powers of two up to 1,024, and the run's k.
        samples: In every set, or as many as the smallest has.
        generated: Score the samples in this file instead.
        block_size: Chains that run at a time. 512 by default. Raise it on an accelerator.
        json: Print the scores as one JSON object.
        seed: Of all random numbers.
    """
    plot.check(source.data, held_out.test)
    if generated is not None and plot.plot is not None:
        raise InputError("--plot shows scores against time, and --generated samples have none")
    subject, data = source.open(model, reading)
    options = given(short_run, Work(block_size=block_size))
    table = jobs.score(
        subject,
        held_out.load(reading, subject.model),
        data,
        times=times,
        procedure=replace(subject.procedure or Procedure(), **options) if options else None,
        samples=None if generated is None else Reading().load(generated, subject.model),
        num_samples=samples,
        seed=seed,
    )
    plot.save(lambda report: report.plot_scores(table))
    if json:
        print_json(
            times=table.times, scores=table.scores, floor=table.floor, samples=table.num_samples
        )
    else:
        print(f"{table}\nSets of {table.num_samples:,} rows. The floor is the score of real rows.")

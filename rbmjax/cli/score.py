"""rbmjax score."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from rbmjax import jobs
from rbmjax.analysis import Procedure
from rbmjax.analysis.quality.privacy import NO_GUARANTEE
from rbmjax.analysis.quality.scores import DEFAULT_SAMPLES
from rbmjax.cli.options.effects import excuse, given, refuse
from rbmjax.cli.options.inputs import HeldOut, Reading, Source
from rbmjax.cli.options.methods import ShortRun
from rbmjax.cli.options.results import Plot, print_json


def command(
    model: Path,
    /,
    *,
    times: Annotated[tuple[int, ...] | None, Parameter(consume_multiple=True)] = None,
    samples: Annotated[int, Parameter(alias="-n")] = DEFAULT_SAMPLES,
    generated: str | None = None,
    block_size: int | None = None,
    json: bool = False,
    seed: int | None = None,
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
        generated: Score the samples in this file instead. The options for reading apply to it if
            neither --data nor --test is given.
        block_size: Chains that run at a time. 512 by default. Raise it on an accelerator.
        json: Print the scores as one JSON object.
        seed: Of all random numbers. 0 by default.
    """
    plot.check(source.data, held_out.test)
    if generated is not None:
        situation = "on --generated samples, which have no times or chains"
        refuse(f"{situation}: pass one of the two", short_run, plot, times=times)
        excuse(situation, block_size=block_size, seed=seed, age=source.age)
    subject, options = source.open(model), given(short_run, block_size=block_size)
    procedure = replace(subject.procedure or Procedure(), **options)
    short_run.check(procedure)
    test = held_out.load(reading, subject.reading, source.data)
    data = scored = None
    if generated is not None and source.data is None and test is None:
        reading.excuse_labels()
        scored = reading.load(generated, subject.reading)
    else:
        data = source.read(subject, reading, held_out.test, held_out.withheld)
        scored = None if generated is None else Reading().load(generated, subject.reading)
    table = jobs.score(
        subject,
        test,
        data,
        times=times,
        procedure=procedure if scored is None else None,
        samples=scored,
        num_samples=samples,
        seed=seed or 0,
    )
    plot.save(lambda report: report.plot_scores(table))
    if json:
        print_json(
            times=table.times,
            scores=table.scores,
            floor=table.floor,
            samples=table.num_samples,
            warnings=table.warnings,
        )
    else:
        print(f"{table}\nSets of {table.num_samples:,} rows. The floor is the score of real rows.")
        print(NO_GUARANTEE)

"""rbmjax evaluate."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from rbmjax import jobs
from rbmjax.analysis.equilibrium.likelihood import LogZMethod
from rbmjax.cli.options.inputs import HeldOut, Reading, Source
from rbmjax.cli.options.machines import Machine
from rbmjax.cli.options.methods import Heating, Work, given, make_config, method_for
from rbmjax.cli.options.results import announce
from rbmjax.core.errors import InputError


def command(
    model: Path,
    /,
    *,
    method: LogZMethod = "auto",
    exact: Annotated[bool, Parameter(negative="--no-exact")] = True,
    json: bool = False,
    seed: int = 0,
    held_out: HeldOut = HeldOut(),
    source: Source = Source(),
    work: Work = Work(),
    heating: Heating = Heating(),
    machine: Machine = Machine(),
    reading: Reading = Reading(),
) -> None:
    """Measure ln Z and the log-likelihood of held-out data, with an error and a verdict.

    Example: `rbmjax evaluate model.npz --test held-out.npy --data train.npy`

    Args:
        model: A run folder, a model .npz or an .h5 of rbms.
        method: auto sums exactly where that takes seconds, and anneals otherwise.
            static is for weights of a rank up to 3.
        exact: With --no-exact, auto uses Monte Carlo for every model.
        json: Print the result as one JSON object.
        seed: Of all random numbers.
    """
    options = given(work, heating)
    if method == "exact" and (options or not exact):
        raise InputError("an exact sum takes no option of the Monte Carlo methods")
    config = None
    if options or not exact:
        config = make_config(method_for(options) if method == "auto" else method, options)
    subject, data = source.open(model, reading)
    if (test := held_out.load(reading, subject.model)) is None:
        raise InputError("pass the data to score with --test")
    result = jobs.evaluate(
        subject, test, data, method=method, config=config, devices=machine.devices, seed=seed
    )
    announce(
        str(result),
        result.verdict,
        json,
        log_likelihood=result.log_likelihood,
        log_likelihood_error=result.log_z.error,
        log_z=result.log_z.value,
        method=result.log_z.method,
        **result.log_z.details,
    )

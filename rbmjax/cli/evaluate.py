"""rbmjax evaluate."""

from pathlib import Path
from typing import Annotated, Literal, TypeAlias

from cyclopts import Parameter

from rbmjax import jobs
from rbmjax.analysis.equilibrium.methods import METHODS, choices
from rbmjax.cli.options.effects import excuse, given, refuse
from rbmjax.cli.options.inputs import HeldOut, Reading, Source
from rbmjax.cli.options.machines import Cluster
from rbmjax.cli.options.methods import Heating, Work, choose
from rbmjax.cli.options.results import announce
from rbmjax.core.errors import InputError
from rbmjax.model.exact import is_enumerable
from rbmjax.runs.hosts import is_leader

MethodName: TypeAlias = Literal[choices("ln Z")]  # type: ignore[valid-type]


def command(
    model: Path,
    /,
    *,
    method: MethodName = "auto",
    exact: Annotated[bool | None, Parameter(negative="--no-exact")] = None,
    json: bool = False,
    seed: int | None = None,
    held_out: HeldOut = HeldOut(),
    source: Source = Source(),
    work: Work = Work(),
    heating: Heating = Heating(),
    cluster: Cluster = Cluster(),
    reading: Reading = Reading(),
) -> None:
    """Measure ln Z and the log-likelihood of held-out data, with an error and a verdict.

    Example: `rbmjax evaluate model.npz --test held-out.npy --data train.npy`

    Args:
        model: A run folder, a model .npz or an .h5 of rbms.
        method: auto sums exactly where that takes seconds, and anneals otherwise: a long local
            model by plain-annealing. static is for weights of a rank up to 3.
        exact: Make auto sum exactly wherever it can, however long that takes. With --no-exact,
            it uses Monte Carlo for every model.
        json: Print the result as one JSON object.
        seed: Of all random numbers. 0 by default.
    """
    if held_out.test is None:
        raise InputError("pass the data to score with --test")
    if method == "exact":
        refuse("beside --method exact: pass one of the two", no_exact=exact is False)
    devices = cluster.join()
    subject = source.open(model)
    options = given(work, heating, no_exact=exact is False and method == "auto")
    if exact and method == "auto" and not options and is_enumerable(subject.model):
        method = "exact"
    name, config = choose(method, "ln Z", subject.model, options)
    if name != "exact":
        excuse(f"here: the model is too large, or other options ask for {name}", exact=exact)
    if not METHODS[name].is_random:
        excuse(f"on the method {name}, which draws no random numbers", seed=seed)
    test = held_out.load(reading, subject.reading, source.data)
    assert test is not None
    data = source.read(subject, reading, held_out.test, held_out.withheld)
    source.warn_of_selection(reading)
    result = jobs.evaluate(
        subject,
        test,
        data,
        method=name,
        config=config,
        devices=devices,
        across_hosts=True,
        seed=seed or 0,
    )
    if not is_leader():
        return
    announce(
        str(result),
        result.verdict,
        json,
        log_likelihood=result.log_likelihood,
        log_likelihood_error=result.log_z.error,
        row_error=result.row_error,
        log_z=result.log_z.value,
        method=result.log_z.method,
        **result.log_z.details,
    )

"""rbmjax sample."""

from pathlib import Path
from typing import Annotated, Literal, TypeAlias

from cyclopts import Parameter

from rbmjax import jobs
from rbmjax.analysis.equilibrium.methods import METHODS, choices
from rbmjax.cli.options.effects import given, refuse
from rbmjax.cli.options.inputs import Order, Reading, Source, refuse_overwriting
from rbmjax.cli.options.machines import Cluster
from rbmjax.cli.options.methods import Heating, ShortRun, Surveying, Work, choose
from rbmjax.cli.options.results import announce
from rbmjax.core.errors import InputError, require_count
from rbmjax.data.alphabets import letters_of
from rbmjax.jobs.sample import names_of_completions
from rbmjax.model import RBM, Potts
from rbmjax.runs.hosts import is_leader
from rbmjax.runs.terminal import console
from rbmjax.storage.atomic import check_output
from rbmjax.storage.rows import OF_SAMPLES, check_destination, save_samples
from rbmjax.storage.text import FASTA_SUFFIXES

MethodName: TypeAlias = Literal[choices("samples")]  # type: ignore[valid-type]

_NOT_FOR_CLAMP = "size", "labels", "label_column", "only", "missing"


def command(
    model: Path,
    /,
    *,
    samples: Annotated[int, Parameter(alias="-n")],
    out: Path,
    method: MethodName = "auto",
    clamp: str | None = None,
    label: str | None = None,
    temperature: float | None = None,
    hold: Annotated[tuple[str, ...], Parameter(consume_multiple=True)] = (),
    json: bool = False,
    seed: int = 0,
    source: Source = Source(),
    order: Order = Order(),
    work: Work = Work(),
    surveying: Surveying = Surveying(),
    heating: Heating = Heating(),
    short_run: ShortRun = ShortRun(),
    cluster: Cluster = Cluster(),
    reading: Reading = Reading(),
) -> None:
    """Draw samples, each from a chain of its own, with a verdict on their equilibrium.

    Example: `rbmjax sample run -n 5000 --out samples.npy`

    Args:
        model: A run folder, a model .npz or an .h5 of rbms.
        samples: How many, or how many for each row of --clamp.
        out: The file to write: .npy, .csv, .hapt, .vcf, .vcf.gz or .fasta.
        method: auto anneals, unless an option of another method is given. static is for weights of
            low rank. replay samples as a run of rdm, tap or cd did in training. For a long local
            model, auto takes matched, which holds the sites at the data's frequencies.
        clamp: A data file with NaN, empty cells or X at the sites to sample. The rest is kept.
        label: Draw rows of this label, from a model that was trained with --conditional.
        temperature: Draw from p^(1/T). It is exact at 0.5, 0.25 and so on, and checked otherwise.
        hold: Hidden units and their values, such as 3=1 12=0. Units count from 1.
        json: Print the verdict as one JSON object.
        seed: Of all random numbers.
    """
    is_fasta = out.suffix in FASTA_SUFFIXES
    check_output(out, *OF_SAMPLES)
    refuse_overwriting(
        out, model, source.data, order.directions, clamp, reading.labels, reading.sites
    )
    require_count(num_samples=samples)
    devices = cluster.join()
    subject = source.open(model)
    options = given(order, surveying, work, heating, short_run, clamp=clamp)
    name, config = choose(method, "samples", subject.model, options)
    procedure = subject.procedure_of(name, config)
    if procedure is not None:
        short_run.check(procedure)
    if clamp is not None and source.data is None:
        situation = "on the rows of --clamp, which are all taken, with their empty cells"
        refuse(situation, **{name: vars(reading)[name] for name in _NOT_FOR_CLAMP})
    letters = _alphabet(subject.model, reading.alphabet) if is_fasta else None
    if is_fasta and source.data is None and clamp is None:
        reading = reading.without(["alphabet"])  # It has named the letters to write.
    data = source.read(subject, reading, clamp)
    if procedure is None or procedure.start == "noise":
        if "directions" not in METHODS[name].inputs:
            source.refuse_selection(subject, reading, data)
        source.warn_of_selection(reading)
    partial = None
    if clamp is not None:
        as_given = reading.without(_NOT_FOR_CLAMP)
        partial = as_given.load(clamp, subject.reading, beside=source.data, keep_missing=True)
    if subject.procedure and method == "auto" and procedure is None:
        console.print(f"note: the model was trained for {subject.procedure}: see --method replay")
    count = samples * (1 if partial is None else len(partial.visible))
    about = subject.sites_with(data, partial), subject.model.units, count
    check_destination(out, OF_SAMPLES, *about, names_of_completions(partial, samples))
    drawn = jobs.sample(
        subject,
        samples,
        data,
        method=name,
        config=config,
        clamp=partial,
        label=label,
        temperature=temperature,
        hold=_held(hold),
        devices=devices,
        across_hosts=True,
        seed=seed,
        **order.keywords(surveying.dims),
    )
    if not is_leader():
        return
    save_samples(out, drawn._replace(units=Potts(len(letters), letters)) if letters else drawn)
    facts = {"out": str(out), "samples": len(drawn.visible), "method": name, **drawn.source.details}
    announce(f"Wrote {out}, by {name}", drawn.verdict, json, **facts)


def _held(texts: tuple[str, ...]) -> dict[int, float]:
    try:
        held = {int(unit) - 1: float(value) for unit, value in (x.split("=") for x in texts)}
    except ValueError as error:
        raise InputError(
            f"--hold takes units and values such as 3=1, not {' '.join(texts)}"
        ) from error
    if len(held) < len(texts):
        raise InputError("--hold names a unit twice")
    return held


def _alphabet(model: RBM, named: str | None) -> str:
    """A bare model of 21 colours is taken for one of proteins."""
    letters = letters_of(named or model.units.alphabet or "protein")
    if len(letters) != model.units.num_colours:
        raise InputError(
            f"FASTA needs a letter for each of the model's {model.units.num_colours} colours: "
            "pass an --alphabet that has as many, or write .npy"
        )
    return letters

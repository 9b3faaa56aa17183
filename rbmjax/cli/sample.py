"""rbmjax sample."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from rbmjax import runs
from rbmjax.cli.methods import Heating, Surveying, Work, given, make_config, method_for
from rbmjax.cli.options import Order, Reading, Source, refuse_overwriting
from rbmjax.cli.results import announce
from rbmjax.runs.equilibrium import SampleMethod
from rbmjax.storage.arrays import save_array
from rbmjax.storage.atomic import check_output


def command(
    model: Path,
    /,
    *,
    samples: Annotated[int, Parameter(alias="-n")],
    out: Path,
    method: SampleMethod = "auto",
    json: bool = False,
    seed: int = 0,
    source: Source = Source(),
    order: Order = Order(),
    work: Work = Work(),
    surveying: Surveying = Surveying(),
    heating: Heating = Heating(),
    reading: Reading = Reading(),
) -> None:
    """Draw equilibrium samples, each from a chain of its own, with a verdict.

    Example: `rbmjax sample run -n 5000 --out samples.npy`

    Args:
        model: A run folder or a model .npz.
        samples: How many.
        out: The .npy file to write.
        method: auto anneals, unless an option of another method is given.
        json: Print the verdict as one JSON object.
        seed: Of all random numbers.
    """
    check_output(out, ".npy")
    refuse_overwriting(out, model, source.data, order.directions)
    tether, options = (
        order.keywords(surveying.dims),
        given(work, surveying, heating),
    )
    name: str = method
    if method == "auto":
        name = method_for(options) if all(x is None for x in tether.values()) else "tethered"
    config = make_config(name, options)
    subject, data = source.open(model, reading)
    drawn = runs.sample(subject, samples, data, method=method, config=config, seed=seed, **tether)
    save_array(out, drawn.visible)
    facts = {"out": str(out), "samples": samples, "method": name, **drawn.source.details}
    announce(f"Wrote {out}, by {name}", drawn.verdict, json, **facts)

"""rbmjax sample."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from rbmjax import runs
from rbmjax.cli.options import Reading, Subject, Surveying, refuse_overwriting
from rbmjax.cli.results import announce, warn_if_unfinished
from rbmjax.storage import load_model
from rbmjax.storage.arrays import save_array
from rbmjax.storage.atomic import check_output


def command(
    model: Path,
    /,
    *,
    samples: Annotated[int, Parameter(alias="-n")],
    out: Path,
    json: bool = False,
    seed: int = 0,
    subject: Subject = Subject(),
    surveying: Surveying = Surveying(),
    reading: Reading = Reading(),
) -> None:
    """Draw equilibrium samples, each from a chain of its own, with a verdict.

    Example: `rbmjax sample run -n 5000 --out samples.npy`

    Args:
        model: A run folder or a model .npz.
        samples: How many.
        out: The .npy file to write.
        json: Print the verdict as one JSON object.
        seed: Of all random numbers.
    """
    check_output(out, ".npy")
    refuse_overwriting(out, model, subject.data, subject.directions)
    keywords = subject.keywords(load_model(model, subject.age), reading) | surveying.keywords()
    warn_if_unfinished(model, subject.age)
    visible, verdict = runs.sample(model, samples, seed=seed, **keywords)
    save_array(out, visible)
    announce(out, verdict, json, samples=samples)

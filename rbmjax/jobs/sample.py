"""Samples of a model, a file or a run in one call, by any method."""

from rbmjax.analysis import Clamp, Samples
from rbmjax.analysis.equilibrium import methods
from rbmjax.core.devices import Devices, use_devices
from rbmjax.data import DataSource
from rbmjax.jobs.profile import describe_round
from rbmjax.modes.directions import Directions
from rbmjax.runs.settings import keys_of
from rbmjax.runs.subject import ModelSource, open_subject, warn_of_idle_aids
from rbmjax.runs.terminal import progress_bar
from rbmjax.tether import Region


def sample(
    model: ModelSource,
    num_samples: int,
    data: DataSource | None = None,
    *,
    method: str = "auto",
    config: object = None,
    clamp: Clamp | DataSource | None = None,
    directions: Directions | None = None,
    num_dims: int | None = None,
    region: Region | None = None,
    devices: Devices = None,
    age: int | None = None,
    seed: int = 0,
    progress: bool = True,
) -> Samples:
    """Draw samples, each from a chain of its own, with a verdict on their equilibrium.

    Args:
        model: An RBM, a model file or a run folder.
        num_samples: How many, or how many for each row of `clamp`.
        data: The training set, which helps to find the modes. A run folder has its own.
        method: `auto` anneals, unless another argument belongs to another method. `static` is for
            weights of low rank. Two do not aim at equilibrium: `short-run` follows the `Procedure`
            in `config`, and `replay` that with which a run of `rdm`, `tap` or `cd` was trained.
        config: Of the method, such as an `AnnealingConfig`.
        clamp: Rows with NaN, or empty cells, at the sites to sample. The others keep their values.
        directions: Of the method `tethered`, as in `profile`.
        num_dims: Their number.
        region: Sample only where m̂ is in it.
        devices: Split each block of chains among so many devices of this machine, or ``"all"``.
        age: Of one of a run folder's earlier models.
        seed: Of all random numbers.
        progress: Show that work goes on.
    """
    keys, subject = keys_of(seed), open_subject(model, age)
    chosen = {"directions": directions, "num_dims": num_dims, "region": region, "clamp": clamp}
    given = {what: what for what, value in chosen.items() if value is not None}
    name = methods.resolve(method, "samples", subject.model, given, config)
    warn_of_idle_aids(name, subject.procedure_of(name, config), data, devices)
    inputs = subject.inputs(name, data, clamp, directions, num_dims)
    with progress_bar(progress) as show, use_devices(devices, local=True):
        show(f"sampling by {name}", None)
        inputs |= {"region": region, "on_round": lambda x: show(describe_round(x), None)}
        return methods.draw(keys, subject.model, name, num_samples, config, **inputs)

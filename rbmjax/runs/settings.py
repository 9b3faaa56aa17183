"""What a run is to do: the caller's settings, checked against those of the run that is resumed."""

import hashlib
from dataclasses import asdict, fields, replace
from typing import Any

import jax
import numpy as np
from jax.flatten_util import ravel_pytree

from rbmjax.core.errors import InputError
from rbmjax.data import Dataset
from rbmjax.model import RBM
from rbmjax.storage import Run, open_run
from rbmjax.storage.atomic import PathName
from rbmjax.storage.run_folder import is_vacant
from rbmjax.training import TrainConfig

_BUDGET = "num_updates", "minutes"


def find_earlier_run(out: PathName, resume: bool) -> Run | None:
    """The run to go on with, or None if `out` is free for a new one."""
    if is_vacant(out):
        return None
    if not resume:
        raise InputError(
            f"{out} already exists: pass --resume to go on with a run, or choose another folder"
        )
    return open_run(out)


def choose_config(settings: dict[str, Any], earlier: Run | None) -> TrainConfig:
    """Settings that are left out, or None, are those of the earlier run or the defaults."""
    known = [field.name for field in fields(TrainConfig)]
    if unknown := [name for name in settings if name not in known]:
        raise InputError(f"there is no setting {unknown[0]!r}. These exist: {', '.join(known)}")
    given = {
        name: value.item() if isinstance(value, np.generic) else value
        for name, value in settings.items()
        if value is not None
    }
    if earlier is None:
        return TrainConfig(**given)
    stored = TrainConfig(**earlier.description["settings"])
    for name, value in given.items():
        if name not in _BUDGET and value != (old := getattr(stored, name)):
            was = "its default" if old is None else old
            raise InputError(
                f"the run was started with {name} at {was}, not {value}: "
                "only its updates or minutes can change when it is resumed"
            )
    if any(name in given for name in _BUDGET):
        stored = replace(stored, num_updates=None, minutes=None)
    return replace(stored, **given)


def describe(
    config: TrainConfig,
    data: Dataset,
    sample_weights: np.ndarray | None,
    directions: np.ndarray | None,
    initial: RBM | None,
    earlier: Run | None,
) -> dict[str, Any]:
    """The description to store. It refuses inputs other than those of the earlier run."""
    digests = {
        "data": _digest(data.visible) + f"/{data.units.num_colours}",
        "sample weights": None if sample_weights is None else _digest(sample_weights),
        "directions": None if directions is None else _digest(directions),
        "initial parameters": initial and _digest(np.asarray(ravel_pytree(initial)[0])),
    }
    stored = digests if earlier is None else earlier.description["digests"]
    for name, digest in digests.items():
        if digest != stored[name]:
            raise InputError(f"the run was started with other {name}, and needs the same to resume")
    about = {"name": data.name, "shape": data.visible.shape, "colours": data.units.num_colours}
    about["image_shape"] = data.image_shape
    return {"settings": asdict(config), "data": about, "digests": digests}


def keys_of(seed: int) -> jax.Array:
    """The keys of a job's two stages."""
    if not 0 <= seed < 2**32:  # JAX would drop the higher bits, unless float64 is switched on.
        raise InputError(f"a seed is an integer from 0 to {2**32 - 1}, not {seed}")
    return jax.random.split(jax.random.key(seed))


def _digest(array: np.ndarray) -> str:
    content = hashlib.sha256(np.ascontiguousarray(array).data).hexdigest()
    return f"{'x'.join(map(str, array.shape))}/{content}"

"""What a run is to do: the caller's settings, checked against those of the run that is resumed."""

import hashlib
from collections.abc import Callable
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

import jax
import numpy as np
import optax
from jax.flatten_util import ravel_pytree

from rbmjax.core.errors import InputError
from rbmjax.data import Dataset
from rbmjax.model import RBM
from rbmjax.storage import Run, open_run
from rbmjax.storage.atomic import PathName
from rbmjax.storage.run_folder import is_vacant
from rbmjax.training import Estimator, TrainConfig
from rbmjax.training.methods import CUSTOM

_BUDGET = "num_updates", "minutes"


def find_earlier_run(out: PathName | None, resume: bool) -> Run | None:
    """The run to go on with, or None if `out` is free for a new one."""
    if out is None and resume:
        raise InputError("only a run with a folder can be resumed: pass its folder as `out`")
    if out is None or is_vacant(out):
        return None
    if not resume:
        raise InputError(
            f"{out} already exists: pass --resume to go on with a run, or choose another folder"
        )
    return open_run(out)


@dataclass(frozen=True)
class Objects:
    """The settings that are not plain values. A run folder keeps the first two."""

    directions: np.ndarray | None = None
    initial: RBM | None = None
    estimator: Estimator | None = None
    kernel: Callable[..., Any] | None = None
    optimizer: optax.GradientTransformation | None = None

    @property
    def of_method(self) -> dict[str, Any]:
        return {"directions": self.directions, "kernel": self.kernel}


def gather_settings(
    config: TrainConfig | None, keywords: dict[str, Any]
) -> tuple[dict[str, Any], Objects]:
    """The plain settings that were given, and the objects among them. Keywords beat the config."""
    if not isinstance(config, TrainConfig | None):
        raise InputError(f"the config of training is a TrainConfig, not {type(config).__name__}")
    given = {name: value for name, value in keywords.items() if value is not None}
    directions, kernel = given.pop("directions", None), given.pop("kernel", None)
    if not (kernel is None or callable(kernel)):
        raise InputError("a kernel is a function (key, model, state) -> (state, info)")
    own = {}
    for name, kind in (("method", Estimator), ("optimizer", optax.GradientTransformation)):
        if isinstance(given.get(name), kind):
            own[name], given[name] = given[name], CUSTOM
        elif not isinstance(given.get(name, ""), str):
            raise InputError(
                f"{name} is a name or an instance of {kind.__name__}, not {given[name]!r}"
            )
    of_config = {} if config is None else asdict(config)
    replaced = _BUDGET if any(name in given for name in _BUDGET) else ()
    settings = {k: x for k, x in of_config.items() if x is not None and k not in replaced} | given
    directions = None if directions is None else np.asarray(directions)
    return settings, Objects(directions, None, own.get("method"), kernel, own.get("optimizer"))


def choose_config(settings: dict[str, Any], earlier: Run | None) -> TrainConfig:
    """Settings that are left out are those of the earlier run or the defaults."""
    known = [field.name for field in fields(TrainConfig)]
    if unknown := [name for name in settings if name not in known]:
        raise InputError(f"there is no setting {unknown[0]!r}. These exist: {', '.join(known)}")
    given = {
        name: value.item() if isinstance(value, np.generic) else value
        for name, value in settings.items()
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
    dataset: Dataset,
    objects: Objects,
    earlier: Run | None,
) -> dict[str, Any]:
    """The description to store. It refuses inputs other than those of the earlier run."""
    directions, initial = objects.directions, objects.initial
    colours = None if dataset.units.is_real else dataset.units.num_colours
    # The guesses at missing cells may differ between machines.
    cells = dataset.visible
    if dataset.known is not None and dataset.has_missing:
        cells = np.where(dataset.known, cells, np.int16(-1))
    digests = {
        "data": _digest(cells) + f"/{colours}",
        "sample weights": None if dataset.weights is None else _digest(dataset.weights),
        "directions": None if directions is None else _digest(directions),
        "initial parameters": initial and _digest(np.asarray(ravel_pytree(initial)[0])),
    }
    stored = digests if earlier is None else earlier.description["digests"]
    for name, digest in digests.items():
        if digest != stored[name]:
            raise InputError(f"the run was started with other {name}, and needs the same to resume")
    has_kernel = objects.kernel is not None
    if earlier is not None and has_kernel != earlier.description.get("own_kernel", False):
        which = "without a kernel" if has_kernel else "with a kernel"
        raise InputError(f"the run was started {which} of your own, and needs the same to resume")
    about = {"name": dataset.name, "shape": dataset.visible.shape, "colours": colours}
    about["image_shape"] = dataset.image_shape
    description = {"settings": asdict(config), "data": about, "digests": digests}
    return description | ({"own_kernel": True} if has_kernel else {})


def keys_of(seed: int) -> jax.Array:
    """The keys of a job's two stages."""
    if not 0 <= seed < 2**32:  # JAX would drop the higher bits, unless float64 is switched on.
        raise InputError(f"a seed is an integer from 0 to {2**32 - 1}, not {seed}")
    return _two_keys(np.uint32(seed))


@jax.jit
def _two_keys(seed: np.uint32) -> jax.Array:
    return jax.random.split(jax.random.key(seed))


def _digest(array: np.ndarray) -> str:
    content = hashlib.sha256(np.ascontiguousarray(array).data).hexdigest()
    return f"{'x'.join(map(str, array.shape))}/{content}"

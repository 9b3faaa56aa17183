"""The sizes of a Monte Carlo job: those that suit the device, and those that it cannot do."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any, TypeVar

import numpy as np

from rbmjax.analysis.equilibrium.annealing import AnnealingConfig
from rbmjax.core import devices
from rbmjax.core.blocks import BLOCK_SIZE
from rbmjax.core.errors import LARGEST_COUNT, InputError, require_count
from rbmjax.core.memory import require_memory
from rbmjax.model import RBM
from rbmjax.tether import SurveyConfig

ConfigT = TypeVar("ConfigT")

_COUNTS = "num_", "max_", "block_size"  # How their names begin.
_SCALES = "effort", "spacing", "lower", "upper"
_AT_A_TIME = {"block_size": "the block size", "num_replicas": "the replicas"}
_WIDEST, _MOST_CELLS = 8, 2**25  # Times the usual block, and its chains times their units.


def config_for(kind: Callable[..., ConfigT], model: RBM, /, **given: Any) -> ConfigT:
    """A method's settings: the `given` ones, and defaults that grow on an accelerator.

    A larger block takes hardly longer there. The effort grows with it, or pilots would use it up.
    """
    if kind not in (AnnealingConfig, SurveyConfig) or not devices.is_accelerated():
        return kind(**given)
    fitting = _MOST_CELLS // (BLOCK_SIZE * (model.visible_bias.size + model.num_hidden))
    factor = int(np.clip(fitting, 1, _WIDEST))
    sizes: dict[str, Any] = {"block_size": factor * BLOCK_SIZE, "effort": float(factor)}
    return kind(**sizes | given)


def check_config(model: RBM, config: Any) -> None:
    """For the dataclass of any method's settings, or None."""
    settings = {} if config is None else {x.name: getattr(config, x.name) for x in fields(config)}
    require_count(**{name: x for name, x in settings.items() if name.startswith(_COUNTS)})
    for name in _SCALES:
        if (value := settings.get(name)) is not None and not np.abs(value).max() <= LARGEST_COUNT:
            raise InputError(f"{name} can be {LARGEST_COUNT:,} in size at most, not {value}")
    for name, words in _AT_A_TIME.items():
        if count := settings.get(name):
            size = 40 * int(count) * (model.visible_bias.size + model.num_hidden)
            require_memory(size, f"{count:,} chains at a time", f"lower {words}", InputError)


def check_samples(model: RBM, num_samples: int, num_rows: int = 1) -> None:
    """For as many samples of each of `num_rows` clamped rows."""
    require_count(num_samples=num_samples)
    count = int(num_samples) * num_rows
    # The blocks, their concatenation, and a few indices for each sample.
    size = count * (2 * model.num_visible + 4 * np.dtype(int).itemsize)
    advice = "draw fewer at a time, with several seeds"
    require_memory(size, f"{count:,} samples", advice, InputError, on_host=True)

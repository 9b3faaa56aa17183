"""The errors that users are meant to see."""

from collections.abc import Collection
from numbers import Integral
from typing import Any

LARGEST_COUNT = 10**9
"""Of updates, sweeps, chains or samples. Compiled loops count in 32 bits."""


class InputError(ValueError):
    """Bad data, a bad file or a bad setting. The message names the cause."""


class DeviceError(ValueError):
    """Devices that this machine does not have."""


class TetherError(ValueError):
    """Directions, windows or a region that cannot be used. The message names the cause."""


class DivergenceError(ArithmeticError):
    """The parameters of a model in training are no longer finite. `run` has what was sound."""

    run: Any = None


class Interrupted(KeyboardInterrupt):
    """A run has saved itself and stopped, on Ctrl-C or SIGTERM. It is at hand as `run`."""

    run: Any = None


def require_positive(**settings: float | None) -> None:
    """Refuse any setting that is given and is not a finite number above zero."""
    for name, value in settings.items():
        if value is not None and not 0 < value < float("inf"):
            raise InputError(f"{name} must be a positive number, not {value}")


def require_count(**settings: object) -> None:
    """Refuse any setting that is given and is not an integer from 1 to `LARGEST_COUNT`."""
    for name, value in settings.items():
        if value is None:
            continue
        if not isinstance(value, Integral):
            raise InputError(f"{name} must be an integer, not {value!r}")
        require_positive(**{name: int(value)})
        if int(value) > LARGEST_COUNT:
            raise InputError(f"{name} can be {LARGEST_COUNT:,} at most, not {value:,}")


def require_choice(choices: Collection[str], **settings: object) -> None:
    """Refuse any setting that is not one of `choices`."""
    for name, value in settings.items():
        if value not in choices:
            raise InputError(f"{name} is one of {', '.join(choices)}, not {value!r}")

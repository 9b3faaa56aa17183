"""The errors that users are meant to see."""

from collections.abc import Collection


class InputError(ValueError):
    """Bad data, a bad file or a bad setting. The message names the cause."""


class DivergenceError(ArithmeticError):
    """The parameters of a model in training are no longer finite."""


class Interrupted(KeyboardInterrupt):
    """A run has saved itself and stopped, on Ctrl-C or SIGTERM."""


def require_positive(**settings: float | None) -> None:
    """Refuse any setting that is given and is not a finite number above zero."""
    for name, value in settings.items():
        if value is not None and not 0 < value < float("inf"):
            raise InputError(f"{name} must be a positive number, not {value}")


def require_choice(choices: Collection[str], **settings: object) -> None:
    """Refuse any setting that is not one of `choices`."""
    for name, value in settings.items():
        if value not in choices:
            raise InputError(f"{name} is one of {', '.join(choices)}, not {value!r}")

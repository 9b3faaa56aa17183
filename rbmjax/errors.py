"""The errors that users are meant to see."""


class InputError(ValueError):
    """Bad data, a bad file or a bad setting. The message names the cause."""


class DivergenceError(ArithmeticError):
    """The parameters of a model in training are no longer finite."""


def require_positive(**settings: float | None) -> None:
    """Refuse any setting that is given and is not a finite number above zero."""
    for name, value in settings.items():
        if value is not None and not 0 < value < float("inf"):
            raise InputError(f"{name} must be a positive number, not {value}")

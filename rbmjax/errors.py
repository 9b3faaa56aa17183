"""The error for input that cannot be used."""


class InputError(ValueError):
    """Bad data, a bad file or a bad setting. The message names the cause."""


def require_positive(**settings: float | None) -> None:
    """Refuse any setting that is given and is not a finite number above zero."""
    for name, value in settings.items():
        if value is not None and not 0 < value < float("inf"):
            raise InputError(f"{name} must be a positive number, not {value}")

"""An option that is given has its effect, or else the user is told by its name.

An option whose effect depends on others is None or False by default, so that it shows when given.
"""

from typing import Any

from rbmjax.core.errors import InputError
from rbmjax.runs.terminal import console


def given(*groups: object, **options: object) -> dict[str, Any]:
    """Those of the `options`, and of the fields of the `groups`, that were set."""
    every = {name: x for group in groups for name, x in vars(group).items()} | options
    return {name: x for name, x in every.items() if x is not None and x is not False}


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def refuse(situation: str, *groups: object, **options: object) -> None:
    """For options that ask for another result than the command would give.

    `situation` says why they cannot, and ends with the way out.
    """
    if idle := given(*groups, **options):
        raise InputError(f"{' and '.join(map(flag, idle))} would have no effect {situation}")


def excuse(situation: str, **options: object) -> None:
    """For options that only offer help, such as a seed: the result is the one that was asked for.

    They get a warning, so that a script can pass the same ones to every method.
    """
    for name in given(**options):
        console.print(f"warning: {flag(name)} has no effect {situation}")

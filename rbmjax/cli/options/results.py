"""Say what a command has found: in words, as JSON or as a figure."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from cyclopts import Parameter

from rbmjax.cli.options.inputs import refuse_overwriting
from rbmjax.core.verdict import Verdict
from rbmjax.runs.terminal import console
from rbmjax.storage.atomic import check_output, write_atomically


@Parameter(name="*")
@dataclass(frozen=True)
class Plot:
    """A figure of the result.

    Attributes:
        plot: A .png file to draw the result into.
    """

    plot: Path | None = None

    def check(self, *inputs: str | None) -> None:
        if self.plot is not None:
            check_output(self.plot, ".png")
            refuse_overwriting(self.plot, *inputs)

    def save(self, draw: Callable[[ModuleType], Any]) -> None:
        """`draw` gets `rbmjax.report`, which is too slow to import for every command."""
        if self.plot is not None:
            from rbmjax import report

            with write_atomically(self.plot) as file:
                draw(report).savefig(file, format="png", dpi=150)


def announce(summary: str, verdict: Verdict, as_json: bool = False, **facts: object) -> None:
    """An unreliable result is a warning, not an error."""
    if not verdict.reliable:
        console.print(f"warning: the result is {verdict}")
    if as_json:
        print_json(**verdict._asdict(), **facts)
    else:
        print(f"{summary}: {'reliable' if verdict.reliable else 'NOT reliable'}")


def print_json(**facts: object) -> None:
    print(json.dumps(_plain(facts)))


def _plain(value: object) -> object:
    """JSON has no arrays of NumPy, no infinity and no NaN."""
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, dict):
        return {name: _plain(x) for name, x in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(x) for x in value]
    return None if isinstance(value, float) and not np.isfinite(value) else value

"""Say what a command has found, in words or as JSON."""

import json

import numpy as np

from rbmjax.runs.terminal import console
from rbmjax.tether import Verdict


def announce(summary: str, verdict: Verdict, as_json: bool = False, **facts: object) -> None:
    """An unreliable result is a warning, not an error."""
    if not verdict.reliable:
        console.print(f"warning: the result is {verdict}")
    if as_json:
        print(json.dumps(verdict._asdict() | {name: _plain(x) for name, x in facts.items()}))
    else:
        print(f"{summary}: {'reliable' if verdict.reliable else 'NOT reliable'}")


def _plain(value: object) -> object:
    """JSON has no infinity and no NaN."""
    return None if isinstance(value, float) and not np.isfinite(value) else value

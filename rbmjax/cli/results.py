"""Say what a command has found, in words or as JSON."""

import json
from pathlib import Path

from rbmjax.runs.terminal import console
from rbmjax.storage import open_run
from rbmjax.tether import Verdict


def announce(path: Path, verdict: Verdict, as_json: bool = False, **facts: object) -> None:
    """An unreliable result is a warning, not an error."""
    if not verdict.reliable:
        console.print(f"warning: the result is {verdict}")
    if as_json:
        print(json.dumps({"out": str(path), **verdict._asdict(), **facts}))
    else:
        print(f"Wrote {path}: {'reliable' if verdict.reliable else 'NOT reliable'}")


def warn_if_unfinished(model: Path, age: int | None) -> None:
    run = open_run(model) if model.is_dir() else None
    if run is not None and age is None and not run.is_finished:
        console.print(f"warning: {model} is unfinished; using its model at update {run.ages[-1]:,}")

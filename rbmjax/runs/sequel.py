"""The advice of a run, as a call or a command that is ready to paste."""

import re
import shlex
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Any

from rbmjax.storage import Run
from rbmjax.storage.run_folder import is_vacant
from rbmjax.training import Advice

_FLAGS = {"batch_size": "batch", "learning_rate": "rate"}  # The others only lose their "num_".


def next_call(run: Run, advice: Advice, carried: Mapping[str, Any]) -> str:
    """Of the `carried` arguments, which are not settings, those that were given go by name."""
    words = ["data"] if run.path is None else ["data", repr(str(_folder(run, advice)))]
    words += ["resume=True"] * advice.resume
    words += [f"{name}={value!r}" for name, value in advice.settings.items() if value != "custom"]
    words += [f"{name}={name}" for name, value in carried.items() if value is not None]
    return f"rbmjax.train({', '.join(words)})"


def next_command(run: Run, advice: Advice, data: str, carried: Mapping[str, Any]) -> str:
    """`carried` are the options that are not settings, by their names in Python."""
    options = {"out": _folder(run, advice), "resume": advice.resume or None, **advice.settings}
    stored = {"initial": run.path / "initial.npz", "directions": run.path / "directions.npy"}
    carried = {name: path for name, path in stored.items() if path.exists()} | dict(carried)
    options |= {k: x for k, x in carried.items() if not (advice.resume and k in stored)}
    words = ["rbmjax", "train", data]
    for name, value in options.items():
        flag = _FLAGS.get(name, name.removeprefix("num_")).replace("_", "-")
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        elif isinstance(value, tuple):
            words += [f"--{flag}", *map(str, value)]
        elif value is not None:
            words += [f"--{flag}={value}"] if str(value)[:1] == "-" else [f"--{flag}", str(value)]
    return shlex.join(words)


def _folder(run: Run, advice: Advice) -> Path:
    """The run's own, or the first free one of run-2, run-3, and so on."""
    if advice.resume:
        return run.path
    path = run.path.resolve() if run.path.name in ("", "..") else run.path
    stem = re.sub(r"-\d$", "", path.name)
    return next(filter(is_vacant, (path.with_name(f"{stem}-{n}") for n in count(2))))

"""What the experiments share: public data, timed commands, and a place for results."""

import json
import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

RESULTS = Path("results")


class Finished(NamedTuple):
    output: str
    seconds: float
    peak_gigabytes: float


def public_data(name: str) -> Path:
    """A file under the folder RBMJAX_DATA."""
    if "RBMJAX_DATA" not in os.environ:
        sys.exit(f"Set RBMJAX_DATA to the folder that holds {name}.")
    return Path(os.environ["RBMJAX_DATA"]) / name


def run_command(*arguments: object) -> Finished:
    """Run ``rbmjax`` in a process of its own, with nothing compiled beforehand."""
    command = [sys.executable, "-m", "rbmjax", *map(str, arguments)]
    environment = os.environ | {"JAX_ENABLE_COMPILATION_CACHE": "false"}
    start = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"Failed: {' '.join(command)}")
    return Finished(output, time.monotonic() - start, gigabytes(usage))


def gigabytes(usage: resource.struct_rusage) -> float:
    """The peak memory, which macOS counts in bytes and Linux in kibibytes."""
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def record(experiment: str, **row: Any) -> None:
    """Print one result, and add it to results/EXPERIMENT.jsonl."""
    line = json.dumps(row, default=lambda array: array.tolist())
    print(line, flush=True)
    RESULTS.mkdir(exist_ok=True)
    with (RESULTS / f"{experiment}.jsonl").open("a") as file:
        print(line, file=file)


def mean_r2(probability: np.ndarray, truth: np.ndarray) -> float:
    """Of imputed values, over the sites. One that is constant counts as 0."""
    x, y = probability - probability.mean(0), truth - truth.mean(0)
    return float(((x * y).sum(0) ** 2 / ((x * x).sum(0) * (y * y).sum(0) + 1e-12)).mean())

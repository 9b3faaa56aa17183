"""Does `rbmjax train --minutes T` end within a tenth of T, and where does the time go?

Nothing is compiled beforehand. With `--busy`, another process keeps one core busy meanwhile.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Literal

import cyclopts

import rbmjax
from experiments.harness import public_data, record, run_command

SETS = {
    "genomes": ("genomes/snp805_train.npy",),
    "mnist": ("mnist/binarized_mnist.npz", "--array=train", "--hidden=500"),
}


@contextmanager
def another_job() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as process:
        try:
            yield
        finally:
            process.kill()


def measure(name: str, minutes: float, busy: bool) -> None:
    file, *options = SETS[name]
    with tempfile.TemporaryDirectory() as out, another_job() if busy else nullcontext():
        arguments = public_data(file), f"--out={out}", f"--minutes={minutes}", *options
        seconds = run_command("train", *arguments).seconds
        run = rbmjax.open_run(out)
        log, method = run.log, run.method
    beside = log["seconds_beside_updates"]
    split = {"updates": log["seconds"] - sum(beside.values()), **beside}
    record(
        "budget",
        data=name,
        minutes=minutes,
        busy=busy,
        seconds=round(seconds, 1),
        is_kept=abs(seconds / (60 * minutes) - 1) <= 0.1,
        stopped_early=log["dead_end"] is not None,
        method=method,
        updates=log["plan"]["num_updates"],
        shares={purpose: round(x / seconds, 3) for purpose, x in split.items()},
        effort=round(log["outcome"]["effort"], 3),
        reliable=log["outcome"]["reliable"],
    )


def main(
    data: tuple[Literal["genomes", "mnist"], ...] = ("genomes", "mnist"),
    minutes: tuple[float, ...] = (1, 3, 10, 30),
    busy: bool = False,
) -> None:
    for length in minutes:
        for name in data:
            measure(name, length, busy)


if __name__ == "__main__":
    cyclopts.run(main)

"""Check and time the kernels on whatever device JAX finds, and write one table.

Run it from the checkout, with the extra `dev` installed. The table goes to results/accelerator.md,
and the exit status is 1 unless the tests passed.
"""

import os
import subprocess
import sys
import traceback
from collections.abc import Callable
from functools import partial
from typing import Annotated, Literal, get_args

import cyclopts
import jax

import rbmjax
from experiments.benchmarks import sweeps, updates
from experiments.benchmarks.timing import Job, race
from experiments.harness import RESULTS

Peer = Literal["rbms", "scikit-learn"]
TESTS = "tests/sampling/test_kernels.py"


def run_tests(keyword: str, seconds: float) -> tuple[bool, str]:
    """Whether they passed, and pytest's last line. They are compiled as a user's programs are."""
    command = [sys.executable, "-m", "pytest", "-q", TESTS, "-k", keyword]
    environment = {"XLA_FLAGS": "", **os.environ}
    try:
        done = subprocess.run(
            command, env=environment, stdout=subprocess.PIPE, text=True, timeout=seconds
        )
    except subprocess.TimeoutExpired:
        return False, f"not finished after {seconds:.0f} s"
    print(done.stdout, file=sys.stderr)
    return done.returncode == 0, done.stdout.strip().rpartition("\n")[2]


def time_jobs(make: Callable[[str], Job], names: list[str], rounds: int, repeats: int) -> list[str]:
    """Milliseconds for one of the `repeats` in each job. One that fails does not stop the rest."""
    jobs, cells = {}, {}
    for name in names:
        try:
            jax.block_until_ready((job := make(name))())
            jobs[name] = job
        except Exception:
            traceback.print_exc()
            cells[name] = "failed"
    cells |= {name: f"{1000 * x / repeats:.3g}" for name, x in race(jobs, rounds).items()}
    return [cells[name] for name in names]


def time_sweeps(shape: tuple[int, ...], names: list[str], rounds: int) -> list[str]:
    """The cell of scikit-learn, which comes last, is empty for Potts sites."""
    able = [name for name in names if len(shape) == 3 or name != "scikit-learn"]
    cells = time_jobs(partial(sweeps.make_job, shape=shape), able, rounds, sweeps.NUM_SWEEPS)
    return cells + [""] * (len(names) - len(able))


def time_updates(names: list[str], rounds: int) -> list[str]:
    """On built-in data, since a machine with a card may have no other."""
    make = partial(updates.make_job, data=rbmjax.load_data("clusters2d").visible)
    return time_jobs(make, names, rounds, updates.NUM_UPDATES)


def as_table(heading: list[str], *rows: list[str]) -> list[str]:
    return [f"| {' | '.join(row)} |" for row in (heading, ["---"] * len(heading), *rows)]


def main(
    peers: Annotated[tuple[Peer, ...], cyclopts.Parameter(consume_multiple=True)] = (),
    shape: tuple[int, int, int] | None = None,
    rounds: int = 5,
    keyword: str = "",
    test_seconds: float = 240,
) -> None:
    """Run the kernels' tests, and then the benchmarks of sweeps and of whole updates.

    Args:
        peers: Other libraries to time as well. They need the extra `bench`.
        shape: Visible units, hidden units and chains, instead of the benchmark's four shapes.
        rounds: Times are medians over so many turns.
        keyword: Run only the tests that match it, as with `pytest -k`.
        test_seconds: The tests are stopped after this time, and then count as failed.
    """
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # rbms needs memory too.
    has_passed, summary = run_tests(keyword, test_seconds)
    names = [name for name in sweeps.CONTENDERS if name in peers or name not in get_args(Peer)]
    shapes = [shape] if shape else sweeps.SHAPES
    rows = [[", ".join(map(str, x)), *time_sweeps(x, names, rounds)] for x in shapes]
    methods = [*updates.ESTIMATORS, *["rbms pcd-10"] * ("rbms" in peers)]
    lines = [
        f"Device: {jax.devices()[0].device_kind}, with jax {jax.__version__}.",
        f"Kernel tests: {summary}.",
        "Milliseconds for one sweep of all chains:\n",
        *as_table(["visible, any colours, hidden, chains", *names], *rows),
        f"\nMilliseconds for an update of {updates.NUM_HIDDEN} hidden units on clusters2d:\n",
        *as_table(methods, time_updates(methods, rounds)),
    ]
    print(text := "\n".join(lines))
    RESULTS.mkdir(exist_ok=True)
    (RESULTS / "accelerator.md").write_text(text + "\n", encoding="utf-8")
    if not has_passed:
        sys.exit("The kernel tests did not pass, so these times are of no use.")


if __name__ == "__main__":
    cyclopts.run(main)

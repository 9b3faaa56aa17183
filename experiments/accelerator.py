"""Check and time the kernels on whatever device JAX finds, and write one table.

Run it from the checkout, with the extra `dev` installed. The table goes to results/accelerator.md,
and the exit status is 1 unless the tests passed.
"""

import os
import subprocess
import sys
from typing import Annotated, Literal, get_args

import cyclopts
import jax

from experiments.benchmarks import sweeps
from experiments.benchmarks.timing import race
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


def time_sweeps(shape: tuple[int, ...], names: list[str], rounds: int) -> list[str]:
    """Milliseconds for each name. The cell of scikit-learn is empty for Potts sites."""
    able = [name for name in names if len(shape) == 3 or name != "scikit-learn"]
    times = race({name: sweeps.make_job(name, shape) for name in able}, rounds)
    return [f"{1000 * times[x] / sweeps.NUM_SWEEPS:.3g}" if x in able else "" for x in names]


def main(
    peers: Annotated[tuple[Peer, ...], cyclopts.Parameter(consume_multiple=True)] = (),
    shape: tuple[int, int, int] | None = None,
    rounds: int = 5,
    keyword: str = "",
    test_seconds: float = 240,
) -> None:
    """Run the kernels' tests, and then the benchmark of their sweeps.

    Args:
        peers: Other libraries to time as well. They need the extra `bench`.
        shape: Visible units, hidden units and chains, instead of the benchmark's four shapes.
        rounds: Times are medians over so many turns.
        keyword: Run only the tests that match it, as with `pytest -k`.
        test_seconds: The tests are stopped after this time, and then count as failed.
    """
    # The tests come first, because this process takes most of a GPU's memory once it uses JAX.
    has_passed, summary = run_tests(keyword, test_seconds)
    names = [name for name in sweeps.CONTENDERS if name in peers or name not in get_args(Peer)]
    rows = [["visible, any colours, hidden, chains", *names], ["---"] * (1 + len(names))]
    for sizes in sweeps.SHAPES if shape is None else [shape]:
        rows.append([", ".join(map(str, sizes)), *time_sweeps(sizes, names, rounds)])
    lines = [
        f"Device: {jax.devices()[0].device_kind}, with jax {jax.__version__}.",
        f"Kernel tests: {summary}.",
        "Milliseconds for one sweep of all chains:\n",
        *(f"| {' | '.join(row)} |" for row in rows),
    ]
    print(text := "\n".join(lines))
    RESULTS.mkdir(exist_ok=True)
    (RESULTS / "accelerator.md").write_text(text + "\n", encoding="utf-8")
    if not has_passed:
        sys.exit("The kernel tests did not pass, so these times are of no use.")


if __name__ == "__main__":
    cyclopts.run(main)

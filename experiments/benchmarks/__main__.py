"""The speeds in docs/results.md. Run it on a quiet machine, with the extra `bench` installed."""

from typing import Literal, get_args

import cyclopts

from experiments.benchmarks import commands, jobs, profiles, scaling, sweeps, traffic, updates

Part = Literal["sweeps", "updates", "profiles", "commands", "jobs", "scaling", "traffic"]
PARTS = sweeps, updates, profiles, commands, jobs, scaling, traffic


def main(*parts: Part, rounds: int = 15) -> None:
    """Measure these parts, or all. Results also go to results/benchmarks.jsonl.

    Args:
        parts: Which to run.
        rounds: In each, every contender takes one turn. Times are medians over them.
    """
    for name, module in zip(get_args(Part), PARTS, strict=True):
        if name in parts or not parts:
            module.measure(rounds)


if __name__ == "__main__":
    cyclopts.run(main)

"""rbmjax demo."""

from pathlib import Path

from rbmjax.cli.options.results import announce
from rbmjax.jobs import demo


def command(*, out: Path = Path("demo"), updates: int = 2000, seed: int = 0) -> None:
    """Train on built-in clusters with tethered chains and with PCD, and compare with the truth.

    Example: `rbmjax demo --out demo`

    Args:
        out: A new folder for the two runs.
        updates: Of the tethered run. PCD gets the same wall time.
        seed: Of all random numbers.
    """
    result = demo(out, num_updates=updates, seed=seed)
    print(result)
    announce(f"Wrote {result.report.path}", result.report.verdict)

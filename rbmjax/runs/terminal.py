"""Messages and progress bars. They go to standard error, and users' text in them stays text."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


@contextmanager
def progress_bar(visible: bool) -> Iterator[Callable[[str, float | None], None]]:
    """Yields ``show(text, share_done)``. Without a share, the bar only shows that work goes on."""
    text = TextColumn("{task.description}", markup=False)
    columns = text, BarColumn(), TimeElapsedColumn(), TimeRemainingColumn()
    live = visible and (console.is_terminal or console.is_jupyter)
    with Progress(*columns, console=console, disable=not live, transient=True) as progress:
        task = progress.add_task("compiling", total=None)
        quarters = 0

        def show(text: str, share_done: float | None = None) -> None:
            nonlocal quarters
            total = None if share_done is None else 1
            progress.update(task, description=text, completed=share_done, total=total)
            # A batch job's log gets a line for each quarter of the work.
            if visible and not live and share_done is not None and int(4 * share_done) > quarters:
                quarters = int(4 * share_done)
                console.print(f"{share_done:4.0%} {text}")

        yield show

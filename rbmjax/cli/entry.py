"""The start of every command. It imports nothing slow, so that it is ready for Ctrl-C at once."""

import signal
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

BAD_INPUT, FAILURE = 2, 1

_began = time.monotonic()


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    global _began
    _began = time.monotonic()
    try:
        with _interrupts(at_once=False):
            from rbmjax.cli.app import load, run

            load(arguments)
        with _interrupts(at_once=True):
            return run(arguments)
    except KeyboardInterrupt as stop:
        unsaved = "a training run goes on from its last checkpoint with --resume"
        print(f"Interrupted: {stop.args[0] if stop.args else unsaved}.", file=sys.stderr)
        return FAILURE


def seconds_since_start() -> float:
    """Of the command, with its imports."""
    return time.monotonic() - _began


@contextmanager
def _interrupts(at_once: bool) -> Iterator[None]:
    """After Ctrl-C the block ends in KeyboardInterrupt, whatever the code in it makes of that.

    A C extension that is interrupted in its import may raise another error, or abort the process.
    Python prints and drops an exception in a finaliser, such as JAX's hook on the collector.
    """
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    pressed, earlier_hook = threading.Event(), sys.unraisablehook
    repeats: list[threading.Timer] = []

    def note(number: int, frame: object) -> None:
        pressed.set()
        if at_once:
            raise KeyboardInterrupt

    def repeat(dropped: "sys.UnraisableHookArgs") -> None:
        if not isinstance(dropped.exc_value, KeyboardInterrupt):
            return earlier_hook(dropped)
        # Later, since one that is raised in this hook would be dropped as well.
        repeats.append(threading.Timer(0.05, signal.raise_signal, [signal.SIGINT]))
        repeats[-1].start()

    signal.signal(signal.SIGINT, note)
    sys.unraisablehook = repeat
    try:
        yield
    except Exception:
        if not pressed.is_set():
            raise
    finally:
        for timer in repeats:
            timer.cancel()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        sys.unraisablehook = earlier_hook
    if pressed.is_set():
        raise KeyboardInterrupt

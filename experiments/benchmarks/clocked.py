"""Run a command of rbmjax, and print where its time went as a last line of JSON.

It is a script, and imports nothing of this checkout, so that it can clock any release. A thread
looks at the main one a hundred times a second. That is importing, or tracing and compiling, or else
either computing on the host or waiting for compiled programs, which counts as sweeps.
"""

import json
import sys
import threading
import time
from itertools import pairwise


def main() -> int:
    main_thread, done = threading.get_ident(), threading.Event()
    clock = time.pthread_getcpuclockid(main_thread)
    looks: list[tuple[float, float, bool]] = [(time.time(), time.clock_gettime(clock), True)]
    spans: list[tuple[float, float]] = []
    programs = []

    def watch() -> None:
        while not done.wait(0.01):
            frame = sys._current_frames()[main_thread]
            while frame and "importlib._bootstrap" not in frame.f_code.co_filename:
                frame = frame.f_back
            looks.append((time.time(), time.clock_gettime(clock), frame is not None))

    def note(event: str, start_time: float, end_time: float, **details: object) -> None:
        if event.startswith("/jax/core/compile/") and threading.get_ident() == main_thread:
            spans.append((start_time, end_time))
        if event.endswith("backend_compile_duration"):
            programs.append(details)

    threading.Thread(target=watch, daemon=True).start()
    import jax

    from rbmjax.cli import main as command

    jax.monitoring.register_event_time_span_listener(note)
    status = command(sys.argv[1:])
    done.set()
    split = dict.fromkeys(("import", "compilation", "sweeps", "host"), 0.0)
    for (start, before, _), (end, after, is_importing) in pairwise(looks):
        if is_importing:
            split["import"] += end - start
        elif any(first <= (start + end) / 2 <= last for first, last in spans):
            split["compilation"] += end - start
        else:
            split["host"] += (busy := min(after - before, end - start))
            split["sweeps"] += end - start - busy
    print(json.dumps({"seconds": sum(split.values()), **split, "programs": len(programs)}))
    return status


if __name__ == "__main__":
    sys.exit(main())

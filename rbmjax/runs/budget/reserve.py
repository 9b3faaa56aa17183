"""The time that is set aside for the final check, and the effort of annealing that fits in it.

What annealing needs depends on the model, and what it costs on the machine. Both are shown by a
trial, late in the run, when the model hardly changes any more. The trial also compiles the check.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import jax
import numpy as np

from rbmjax.analysis.equilibrium.annealing import BUDGET, QUICK
from rbmjax.model import RBM
from rbmjax.runs.hosts import shared_clock
from rbmjax.sampling.chains import relax

TRIAL_AT, TRIAL_SHARE, CHECK_SHARE = 0.6, 0.03, 0.2
"""Shares of the budget. The last is the most that a check gets, unless its trial took longer."""

SWEEPS_PER_STEP = 3.0
"""A step of annealing costs up to so many Gibbs sweeps. It is a first guess, until it is timed."""

_MOST_UNUSED = 0.06  # Of the budget, if the check is as quick as its trial.
_WANTED_SAMPLES = 3000  # Effective ones, for all looks of the final check together.
_WORK_SHARE = 0.15  # Of the sweeps of a run in updates.
_NUM_CHAINS = 512  # As in a probe of mixing, so that one compiled program serves both.


class Trial(NamedTuple):
    """A check with a small effort. Its seconds leave out compilation."""

    seconds: float
    samples: float  # Effective ones. 0 if it failed.

    def reserve(self, total: float) -> float:
        """The seconds to set aside, of a budget of `total`."""
        least = min(4 * self.seconds, _MOST_UNUSED * total + self.seconds)
        wanted = self.seconds * _WANTED_SAMPLES / max(self.samples, 1)
        return max(least, min(wanted, CHECK_SHARE * total))


def seconds_per_effort(sweep_seconds: float) -> float:
    """As far as the time of a Gibbs sweep of one chain tells."""
    return SWEEPS_PER_STEP * sweep_seconds * BUDGET


def effort_for_work(training_sweeps: float) -> float:
    """For a run in updates, which no clock may steer, after so many sweeps of single chains."""
    sweeps = _WORK_SHARE * training_sweeps / SWEEPS_PER_STEP
    return max(QUICK.effort, sweeps / BUDGET)


def time_sweep(model: RBM, rows: np.ndarray, clock: Callable[[], float]) -> float:
    """The seconds of a Gibbs sweep of one chain."""
    key, visible = jax.random.key(0), np.resize(rows, (_NUM_CHAINS, rows.shape[1]))
    relax(key, model, visible, 1)
    for num_sweeps in (4, 16, 64, 256):
        start = clock()
        relax(key, model, visible, num_sweeps)
        if (seconds := clock() - start) > 0.05:
            break
    return max(seconds, 1e-4) / (num_sweeps * _NUM_CHAINS)


@contextmanager
def compiling_share() -> Iterator[Callable[[], float]]:
    """Yields a function for the share of the block so far in which the leader has compiled."""
    spans: list[tuple[float, float]] = []
    began = time.time()  # The clock of JAX's events.

    def note(event: str, start_time: float, end_time: float, **details: str | int) -> None:
        if event.startswith("/jax/core/compile/"):
            spans.append((start_time, end_time))

    def share() -> float:
        seconds, reached = 0.0, began
        for start, end in sorted(spans):  # They nest.
            seconds += max(0.0, end - max(start, reached))
            reached = max(reached, end)
        return seconds / max(time.time() - began, seconds, 1e-9)

    jax.monitoring.register_event_time_span_listener(note)
    try:
        yield lambda: shared_clock(share)
    finally:
        jax.monitoring.unregister_event_time_span_listener(note)

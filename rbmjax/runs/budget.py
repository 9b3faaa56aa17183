"""Turn a run's budget, in updates or in minutes, into its plan."""

import time
from collections import deque
from collections.abc import Callable

import numpy as np

from rbmjax.errors import InputError
from rbmjax.training import Plan, TrainConfig, make_plan
from rbmjax.training.config import DEFAULT_UPDATES

_UNTIMED = Plan(2**30, 2**30)  # Until the speed is known.
_SECONDS_TO_FINISH = 3.0
_CHUNKS_TIMED = 50


class Budget:
    """The clock of a run, and its plan as a function of the age.

    With `minutes`, the end is moved before every chunk to where the measured speed puts it. The
    start of settling moves along until it is reached.
    """

    def __init__(self, config: TrainConfig, clock: Callable[[], float] = time.monotonic) -> None:
        self._config, self._clock, self._start = config, clock, clock()
        self._timings: deque[tuple[int, float]] = deque(maxlen=_CHUNKS_TIMED)
        self._calls = 0
        updates = config.num_updates or DEFAULT_UPDATES
        self.plan = _UNTIMED if config.minutes else make_plan(updates, config.settling)

    @property
    def seconds(self) -> float:
        """Spent on this run, before and since it was resumed."""
        return self._clock() - self._start

    def resume(self, age: int, plan: Plan, seconds: float, minutes: float | None) -> None:
        """Go on from a checkpoint, which was made under `plan` and a budget of `minutes`."""
        self._start -= seconds
        if self._config.minutes:
            if self._config.minutes == minutes:
                self.plan = plan
            elif self._config.minutes * 60 <= seconds:
                raise InputError(f"the run has taken {seconds / 60:.2f} minutes already: give more")
        elif self.plan.num_updates == plan.num_updates:
            self.plan = plan
        elif self.plan.num_updates <= age:
            raise InputError(f"the run has made {age} updates already: give more")
        else:
            self.plan = make_plan(self.plan.num_updates, self._config.settling, age)

    def share_done(self, age: int) -> float:
        if self._config.minutes and age < self.plan.num_updates:
            return self.seconds / (60 * self._config.minutes)
        return age / self.plan.num_updates

    def __call__(self, age: int) -> Plan:
        self._calls += 1
        # The first chunk compiles the loop, so it is not timed.
        if not self._config.minutes or age >= self.plan.num_updates or self._calls == 1:
            return self.plan
        self._timings.append((age, self.seconds))
        if len(self._timings) > 2:
            total = 60 * self._config.minutes
            left = total - min(_SECONDS_TO_FINISH, total / 10) - self.seconds
            end = age + max(1, int(left * self._updates_per_second()))
            fresh = make_plan(min(end, _UNTIMED.num_updates), self._config.settling, age)
            settling = age >= self.plan.settle_from
            self.plan = Plan(fresh.num_updates, self.plan.settle_from) if settling else fresh
        return self.plan

    def _updates_per_second(self) -> float:
        """Over the recent chunks but the slowest, which may have compiled something."""
        chunks = np.diff(self._timings, axis=0)
        updates, seconds = np.delete(chunks, chunks[:, 1].argmax(), axis=0).sum(0)
        return updates / max(seconds, 1e-6)

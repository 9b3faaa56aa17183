"""Turn a run's budget, in updates or in minutes, into its plan."""

from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from rbmjax.core.errors import InputError
from rbmjax.runs.hosts import shared_clock
from rbmjax.training import Plan, TrainConfig, make_plan
from rbmjax.training.config import DEFAULT_UPDATES

_UNTIMED = Plan(2**30, 2**30)  # Until the speed is known.
_SECONDS_TO_SAVE = 2.0
_CHUNKS_TIMED = 50


class Budget:
    """The clock of a run, and its plan as a function of the age.

    With `minutes`, the end is moved before every chunk to where the measured speed puts it. The
    start of settling moves along until it is reached. Time is left for a final `check`.
    """

    def __init__(
        self, config: TrainConfig, clock: Callable[[], float] = shared_clock, check: bool = False
    ) -> None:
        self._reserve, self._check, self._created = _SECONDS_TO_SAVE, check, clock()
        self._latest_end = _UNTIMED.num_updates
        self._config, self._clock, self._start = config, clock, clock()
        self._timings: deque[tuple[int, float]] = deque(maxlen=_CHUNKS_TIMED)
        self._calls = 0
        updates = config.num_updates or DEFAULT_UPDATES
        self.plan = _UNTIMED if config.minutes else make_plan(updates, config.settling)

    @property
    def seconds(self) -> float:
        """Spent on this run, before and since it was resumed."""
        return self._clock() - self._start

    def record(self) -> dict[str, Any]:
        """What a checkpoint stores for `resume`."""
        return {
            "plan": self.plan._asdict(),
            "seconds": self.seconds,
            "budget": self._given(),
            "latest_end": self._latest_end,
        }

    def resume(self, age: int, record: dict[str, Any]) -> None:
        """Go on from a checkpoint: under its plan, or under a new one if the budget has changed."""
        seconds = record["seconds"]
        self._start -= seconds
        if record["budget"] == self._given():
            self.plan, self._latest_end = Plan(**record["plan"]), record["latest_end"]
        elif self._config.minutes:
            if self._config.minutes * 60 <= seconds:
                raise InputError(f"the run has taken {seconds / 60:.2f} minutes already: give more")
        elif self.plan.num_updates <= age:
            raise InputError(f"the run has made {age} updates already: give more")
        else:
            self.plan = make_plan(self.plan.num_updates, self._config.settling, age)

    def settle_early(self, age: int, learnt: int) -> None:
        """Settle from now on, for as long as a run would that had learnt for `learnt` updates."""
        length = max(1, round(learnt * self._config.settling / (1 - self._config.settling)))
        self._latest_end = min(age + length, self.plan.num_updates)
        self.plan = Plan(self._latest_end, age)

    def share_done(self, age: int) -> float:
        if self._config.minutes and age < self.plan.num_updates:
            return self.seconds / (60 * self._config.minutes)
        return age / self.plan.num_updates

    def __call__(self, age: int) -> Plan:
        self._calls += 1
        # The first chunk compiles the loop, so it is not timed.
        if not self._config.minutes or age >= self.plan.num_updates or self._calls == 1:
            return self.plan
        if self._check and not self._timings:  # It has about as much to compile as the start had.
            self._reserve += self._clock() - self._created
        self._timings.append((age, self.seconds))
        if len(self._timings) > 2:
            total = 60 * self._config.minutes
            left = total - min(self._reserve, total / 4) - self.seconds
            end = age + max(1, int(left * self._updates_per_second()))
            fresh = make_plan(min(end, self._latest_end), self._config.settling, age)
            settling = age >= self.plan.settle_from
            self.plan = Plan(fresh.num_updates, self.plan.settle_from) if settling else fresh
        return self.plan

    def _given(self) -> dict[str, float]:
        minutes, updates = self._config.minutes, self._config.num_updates or DEFAULT_UPDATES
        return {"minutes": minutes} if minutes else {"num_updates": updates}

    def _updates_per_second(self) -> float:
        """Over the recent chunks but the slowest, which may have compiled something."""
        chunks = np.diff(self._timings, axis=0)
        updates, seconds = np.delete(chunks, chunks[:, 1].argmax(), axis=0).sum(0)
        return updates / max(seconds, 1e-6)

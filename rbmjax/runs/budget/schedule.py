"""Turn a run's budget, in updates or in minutes, into its plan."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Literal

import numpy as np

from rbmjax.analysis.equilibrium.annealing.allowance import Timer
from rbmjax.core.errors import InputError
from rbmjax.model import RBM
from rbmjax.runs.budget import reserve
from rbmjax.runs.budget.chores import SHARES, Chore, Chores
from rbmjax.runs.budget.reserve import CHECK_SHARE, TRIAL_AT, TRIAL_SHARE, Trial
from rbmjax.runs.hosts import shared_clock
from rbmjax.training import Plan, TrainConfig, make_plan
from rbmjax.training.config import DEFAULT_UPDATES
from rbmjax.training.plan import ENOUGH_UPDATES

_UNTIMED = Plan(2**30, 2**30)  # Until the speed is known.
_SECONDS_TO_END = 0.5  # For the last checkpoint, and for the process to exit.
_TIMED_SHARE, _FEWEST_TIMINGS, _MOST_TIMINGS = 0.1, 5, 50  # The window of the speed.
_PROBE_SHARE, _PROBE_CHAINS = 0.01, 768  # The most for one probe, and the chains of both its parts.
_MOST_UNKNOWN = 0.3  # Of the budget, set aside before the trial.
_LEARNING_SHARE = 1 - sum(SHARES.values()) - TRIAL_SHARE - CHECK_SHARE


class Budget:
    """The clock of a run, and its plan as a function of the age.

    With `minutes`, the end is moved before every chunk to where the measured speed puts it. The
    start of settling moves along until it is reached. Chores are thinned to their shares, and time
    is left for a final `check`. With `num_updates`, the clock decides nothing.

    `clock` gives the seconds since the work began, by default since now. All processes go by the
    leader's, so all must make the same calls.
    """

    def __init__(
        self, config: TrainConfig, clock: Callable[[], float] | None = None, check: bool = False
    ) -> None:
        self._config, self._clock, self.check = config, clock, check
        self._start = shared_clock() if clock is None else 0.0
        self._since = 0.0  # The seconds at which the run was given this budget.
        self._resumed_at = 0.0
        self._aside = 0.0  # The seconds that this process has booked.
        self._latest_end = _UNTIMED.num_updates
        self._chores = Chores()
        self._split: dict[str, float] = {}
        self._timings: deque[tuple[int, float]] = deque(maxlen=_MOST_TIMINGS)
        self._speed: float | None = None
        self._first_chunk: float | None = None  # When it began,
        self._compiling = 0.0  # and how long it took.
        self._trial: Trial | None = None
        self._sweep_seconds: float | None = None
        self._has_warned = False
        updates = config.num_updates or DEFAULT_UPDATES
        self.plan = _UNTIMED if config.minutes else make_plan(updates, config.settling)
        self.sweeps_per_update = config.batch_size
        """Of single chains. Whoever knows the method sets it."""

    @property
    def seconds(self) -> float:
        """Spent on this run, before and since it was resumed."""
        return (shared_clock() if self._clock is None else shared_clock(self._clock)) - self._start

    @property
    def is_timed(self) -> bool:
        return self._config.minutes is not None

    @property
    def was_extended(self) -> bool:
        return self._since > 0

    def speed(self) -> float | None:
        """Updates per second, once that is known. A run of updates never knows it."""
        return self._speed

    def record(self) -> dict[str, Any]:
        """What a checkpoint stores for `resume`."""
        return {
            "plan": self.plan._asdict(),
            "seconds": self.seconds,
            "budget": self._given(),
            "latest_end": self._latest_end,
            "budget_since": self._since,
            "seconds_beside_updates": dict(self._split),
        }

    def resume(self, age: int, record: dict[str, Any]) -> None:
        """Go on from a checkpoint: under its plan, or under a new one if the budget has changed."""
        seconds = record["seconds"]
        self._start -= seconds
        self._split, self._since = dict(record.get("seconds_beside_updates", {})), seconds
        self._resumed_at = seconds
        if record["budget"] == self._given():
            self.plan, self._latest_end = Plan(**record["plan"]), record["latest_end"]
            self._since = record.get("budget_since", 0.0)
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
            return min(1, self.seconds / (60 * self._config.minutes))
        return age / self.plan.num_updates

    def __call__(self, age: int) -> Plan:
        now = self.seconds
        if self._first_chunk is None:  # It compiles the loop, so it says nothing of the speed.
            self._first_chunk = now - self._aside
            self._add("start", self._first_chunk - self._resumed_at)
            return self.plan
        if not self._timings:
            self._compiling = now - self._first_chunk - self._aside
            self._add("start", self._compiling)
        self._time(age, now - self._aside)
        if self.is_timed and self._speed and age < self.plan.num_updates:
            end = age + max(1, int((self._left(now) - self._reserve()) * self._speed))
            fresh = make_plan(min(end, self._latest_end), self._config.settling, age)
            settling = age >= self.plan.settle_from
            self.plan = Plan(fresh.num_updates, self.plan.settle_from) if settling else fresh
        return self.plan

    def warning(self, age: int) -> str | None:
        """Once, as soon as the speed is known: that the minutes are too few, if they are."""
        if self._has_warned or not (self.is_timed and self._speed):
            return None
        timed = self._timings[-1][1] - self._timings[0][1]
        if timed < self._total / 100 and age < self.plan.num_updates:
            return None
        self._has_warned = True
        if self.plan.num_updates >= ENOUGH_UPDATES / 2:
            return None
        if self._latest_end < _UNTIMED.num_updates:  # It was not the time that ran out.
            return None
        minutes = math.ceil(self.enough_minutes())
        return (
            f"the time allows about {self.plan.num_updates:,} updates, which are too few to learn "
            f"much. For {ENOUGH_UPDATES:,} of them, give {minutes} minute{'s' * (minutes > 1)}"
        )

    def enough_minutes(self) -> float:
        """For a command like this one to start, make `ENOUGH_UPDATES` and end. 0 if not known."""
        if not (self._speed and self._first_chunk is not None):
            return 0.0
        start = self._first_chunk - self._resumed_at + 3 * self._compiling  # Chores and check too.
        return (start + ENOUGH_UPDATES / self._speed) / _LEARNING_SHARE / 60

    def allows(self, chore: Chore) -> bool:
        """Whether there is time for it now. In a run of updates there always is."""
        if not self.is_timed:
            return True
        done = 1 - self._left(self.seconds) / self._total
        return self._chores.allows(chore, self._total, min(done, 1), self._compiling)

    @contextmanager
    def spending(self, purpose: Chore | Literal["models", "check"]) -> Iterator[None]:
        """Book the time of the block, which then does not count against the speed."""
        start = self.seconds
        yield
        seconds = self.seconds - start
        self._aside += seconds
        self._add(purpose, seconds)
        if purpose != "models" and purpose != "check":
            self._chores.note(purpose, seconds)

    def probe_sweeps(self, model: RBM, rows: np.ndarray) -> int | None:
        """The most that the chains of one probe of mixing may make, if there is a limit."""
        if not self.is_timed:
            return None
        return int(_PROBE_SHARE * self._total / (_PROBE_CHAINS * self._sweep(model, rows)))

    def is_trial_due(self) -> bool:
        if not (self.is_timed and self.check and self._speed) or self._trial:
            return False
        return CHECK_SHARE < self._left(self.seconds) / self._total < 1 - TRIAL_AT

    def try_check(
        self, model: RBM, rows: np.ndarray, check: Callable[[float, Timer], float]
    ) -> None:
        """Size the reserve by ``check(effort, timer)``, which gives its effective samples."""
        with self.spending("check"):
            effort, timer = self._allot(model, rows, TRIAL_SHARE * self._total)
            start = self.seconds
            with reserve.compiling_share() as compiling:
                samples = check(effort, lambda: timer() + (self.seconds - start) * compiling())
                seconds = (self.seconds - start) * (1 - compiling())
        self._trial = Trial(max(seconds, 1e-3), shared_clock(lambda: samples))

    def allot_check(self, model: RBM, rows: np.ndarray) -> tuple[float, Timer | None]:
        """A guess at the effort of annealing that fits in the time that is left, and its timer.

        In a run of updates the effort follows the work of training, and is at least `QUICK`'s.
        """
        if not self.is_timed:
            return reserve.effort_for_work(self.plan.num_updates * self.sweeps_per_update), None
        left = self._left(self.seconds) - _SECONDS_TO_END - (0 if self._trial else self._compiling)
        # A check that is a little late is worth more than one that cannot succeed.
        least, most = TRIAL_SHARE * self._total, (TRIAL_SHARE + CHECK_SHARE) * self._total
        return self._allot(model, rows, min(max(left, least), most))

    def _allot(self, model: RBM, rows: np.ndarray, seconds: float) -> tuple[float, Timer]:
        price, end = reserve.seconds_per_effort(self._sweep(model, rows)), self.seconds + seconds
        return seconds / price, lambda: end - self.seconds

    @property
    def _total(self) -> float:
        """The seconds that the shares are of: for an extended run, those that were added."""
        return 60 * (self._config.minutes or 0) - self._since

    def _left(self, now: float) -> float:
        return self._since + self._total - now

    def _reserve(self) -> float:
        """The seconds that are needed after the last update."""
        seconds = min(_SECONDS_TO_END, self._total / 10) + self._chores.last["probes"]
        if not self.check:
            return seconds + self._chores.last["likelihoods"]
        if self._trial:
            return seconds + self._trial.reserve(self._total)
        # The check has about as much to compile as the loop had. The trial must come first.
        unknown = (TRIAL_SHARE + CHECK_SHARE) * self._total + self._compiling
        return seconds + min(unknown, _MOST_UNKNOWN * self._total)

    def _time(self, age: int, seconds: float) -> None:
        """The speed over the recent timings but the slowest, which may have compiled something."""
        timings, window = self._timings, _TIMED_SHARE * self._total
        if len(timings) >= _FEWEST_TIMINGS and seconds - timings[-1][1] < window / _MOST_TIMINGS:
            return
        timings.append((age, seconds))
        while len(timings) > _FEWEST_TIMINGS and seconds - timings[1][1] > window:
            timings.popleft()
        if self.is_timed and len(timings) > 2:
            spans = np.diff(timings, axis=0)
            slowest = (spans[:, 1] / np.maximum(spans[:, 0], 1)).argmax()
            updates, seconds = np.delete(spans, slowest, axis=0).sum(0)
            self._speed = float(updates / max(seconds, 1e-6))

    def _sweep(self, model: RBM, rows: np.ndarray) -> float:
        if self._sweep_seconds is None:
            self._sweep_seconds = reserve.time_sweep(model, rows, lambda: self.seconds)
        return self._sweep_seconds

    def _add(self, purpose: str, seconds: float) -> None:
        self._split[purpose] = self._split.get(purpose, 0.0) + seconds

    def _given(self) -> dict[str, float]:
        minutes, updates = self._config.minutes, self._config.num_updates or DEFAULT_UPDATES
        return {"minutes": minutes} if minutes else {"num_updates": updates}

"""The work that an annealing may still do: a count of sweeps, or as many as a clock allows."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager

Timer = Callable[[], float]
"""Gives the seconds that are left."""

_LUCKIEST = 8  # Times the sweeps that were expected, which bounds the memory of their chains.


class Allowance:
    """With a `timer`, the `sweeps` are only a first guess, and the measured speed corrects it."""

    def __init__(self, sweeps: float, timer: Timer | None = None) -> None:
        self.sweeps, self.spent, self.is_timed = sweeps, 0.0, timer is not None
        self._timer, self._most = timer, _LUCKIEST * sweeps
        self._compiled: set[Hashable] = set()
        self._price: float | None = None

    @property
    def seconds(self) -> float:
        """That are left."""
        return self._timer() if self._timer else float("inf")

    @contextmanager
    def spending(self, sweeps: float, program: Hashable) -> Iterator[None]:
        """Book the block. The first run of each `program` compiles, and so tells no speed."""
        before = self._timer() if self._timer else 0.0
        yield
        self.sweeps -= sweeps
        self.spent += sweeps
        if self._timer is None:
            return
        left = self._timer()
        price = max(before - left, 1e-9) / sweeps
        if program in self._compiled:
            self._price = price
        self._compiled.add(program)
        if self._price is not None:
            self.sweeps = min(left / self._price, self._most - self.spent)
        elif left <= 0:
            self.sweeps = 0

"""The work beside the updates: what it has cost, and whether a run in minutes can afford more."""

from typing import Literal

Chore = Literal["likelihoods", "revisions", "probes", "checkpoints"]

SHARES: dict[Chore, float] = {
    "likelihoods": 0.035,
    "revisions": 0.03,
    "probes": 0.025,
    "checkpoints": 0.01,
}
"""Of the budget."""

_TOGETHER = sum(SHARES.values())
_HEAD_START = 0.2  # Of an allowance is there at once, since the kept ages crowd at the beginning.
_LEAST_KEPT = 0.4  # Of an allowance, however long the compilation took.


class Chores:
    """The accounts of one process, which compiles each chore when it first does it."""

    def __init__(self) -> None:
        self._first: dict[Chore, float] = {}
        self._later: dict[Chore, float] = dict.fromkeys(SHARES, 0.0)
        self.last: dict[Chore, float] = dict.fromkeys(SHARES, 0.0)  # Without compilation.

    def note(self, chore: Chore, seconds: float) -> None:
        if chore in self._first:
            self._later[chore] += seconds
            self.last[chore] = seconds
        self._first.setdefault(chore, seconds)

    def allows(self, chore: Chore, total: float, done: float, compiling: float) -> bool:
        """Whether it fits in a budget of `total` seconds, of which the share `done` has gone.

        Allowances grow as the time passes, and compilation is taken from all of them. Probes steer
        nothing, so they begin only if there is room to compile them, in `compiling` seconds.
        """
        first, pool = sum(self._first.values()), _TOGETHER * total
        if chore not in self._first:
            spent = first + sum(self._later.values())
            return chore != "probes" or spent + compiling <= pool * max(done, 0.5)
        grown = _HEAD_START + (1 - _HEAD_START) * done
        allowance = SHARES[chore] * total * grown * max(1 - first / pool, _LEAST_KEPT)
        # One that was slow once is tried again when its debt is paid.
        return self._later[chore] + min(self.last[chore], allowance / 4) <= allowance

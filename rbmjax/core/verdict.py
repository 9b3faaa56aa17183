"""Whether a result can be trusted, and if not, why."""

from typing import NamedTuple

import numpy as np

TOLERANCE = 0.05
"""The share of the mass that may be misplaced in a profile that is called reliable."""


class Verdict(NamedTuple):
    reliable: bool
    reasons: tuple[str, ...]

    def __repr__(self) -> str:
        return "reliable" if self.reliable else "\n- ".join(["NOT reliable:", *self.reasons])


def verdict_of(*rules: tuple[bool | np.bool_, str]) -> Verdict:
    """From checks, each with whether it passed and the reason to give if it did not."""
    reasons = tuple(reason for passed, reason in rules if not passed)
    return Verdict(not reasons, reasons)


def combine(*verdicts: Verdict) -> Verdict:
    """Reliable if all are, with each reason once."""
    reasons = tuple(dict.fromkeys(reason for verdict in verdicts for reason in verdict.reasons))
    return Verdict(all(verdict.reliable for verdict in verdicts), reasons)

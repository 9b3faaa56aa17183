"""The shape of a local model, and whether the data call for one."""

import math

import numpy as np

from rbmjax.core.errors import InputError
from rbmjax.model import Stretches

DEFAULT_STRETCH = 1000
"""Sites. Rare variants are told by haplotypes of several hundred SNPs on either side."""

_SPAN, _SHARED = 8, 16
_LARGEST_GROUP, _SMALLEST_GROUP, _MOST_WEIGHTS = 64, 4, 12e6
_ROWS_PER_UNIT, _WEIGHTS_PER_MINUTE = 7, 600_000  # The second is what two CPU cores train well.
_FEWEST_STRETCHES, _PROBES, _MOST_ROWS = 4, 256, 1000


def wiring_for(num_sites: int, num_hidden: int, stretch: int | None = None) -> Stretches:
    """With `num_hidden` units, rounded to whole groups.

    >>> wiring_for(10_000, 5584)
    Stretches(block=125, span=8, group=64, shared=16)
    """
    block, span, num_groups = _layout(num_sites, stretch)
    if num_hidden <= num_groups:
        raise InputError(
            f"a local model of {num_sites:,} sites needs more than {num_groups:,} hidden units, "
            "so that every stretch has one: raise them or the stretch"
        )
    group = max(1, round((num_hidden - _SHARED) / num_groups))
    return Stretches(block, span, group, min(_SHARED, num_hidden - num_groups))


def default_local_hidden(
    shape: tuple[int, ...], num_rows: float, minutes: float | None, stretch: int | None = None
) -> int:
    """For rows of the `shape` (sites, *q): as many as the rows, the time and the memory bear.

    >>> default_local_hidden((10_000,), 4000, 30), default_local_hidden((100_000,), 1000, None)
    (5584, 12121)
    """
    block, span, num_groups = _layout(shape[0], stretch)
    weights = min(_MOST_WEIGHTS, _WEIGHTS_PER_MINUTE * (minutes or math.inf))
    slots = min(num_rows / _ROWS_PER_UNIT, weights / math.prod(shape), span * block * 0.52)
    return num_groups * int(np.clip(slots // span, _SMALLEST_GROUP, _LARGEST_GROUP)) + _SHARED


def are_linked_locally(rows: np.ndarray) -> bool:
    """Whether binary rows are long, and a site's best predictor lies within its stretch as a rule.

    In shuffled columns, that is so for one site in four at most.
    """
    if rows.shape[1] < _FEWEST_STRETCHES * DEFAULT_STRETCH:
        return False
    rows = rows[:: math.ceil(len(rows) / _MOST_ROWS)]
    mean = rows.mean(0, dtype=np.float32)
    deviation = np.sqrt(mean * (1 - mean))
    # Two rare variants of one carrier are perfectly correlated, wherever they lie.
    common = np.flatnonzero(deviation > 0.2)
    if len(common) < _PROBES:
        return False
    probes = common[np.linspace(0, len(common) - 1, _PROBES).astype(int)]
    scores = ((rows[:, probes] - mean[probes]) / deviation[probes]).T
    parts = np.array_split(common, math.ceil(len(common) / 4096))
    strengths = np.abs(np.hstack([scores @ rows[:, part] / deviation[part] for part in parts]))
    strengths[probes[:, None] == common] = 0
    distances = np.abs(common[strengths.argmax(1)] - probes)
    return bool(np.mean(distances < DEFAULT_STRETCH / 2) > 0.75)


def _layout(num_sites: int, stretch: int | None) -> tuple[int, int, int]:
    """The sites of a block, the blocks of a stretch, and the number of groups."""
    length = min(stretch or DEFAULT_STRETCH, num_sites)
    span = min(_SPAN, length)
    block = math.ceil(length / span)
    return block, span, math.ceil(num_sites / block) + span - 1

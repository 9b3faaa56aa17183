"""A first guess at missing cells that keeps each row in its cluster.

The commonest values would pull all rows towards one point, and the clusters with them.
"""

import numpy as np
from scipy.special import softmax

from rbmjax.core.blocks import BLOCK_SIZE
from rbmjax.model import Units
from rbmjax.modes.clusters import NUM_CELLS, partition
from rbmjax.modes.rows import reference_rows

_ROWS_PER_COMPONENT, _ITERATIONS, _PSEUDOCOUNT = 20, 8, 0.3


def guess_missing(units: Units, visible: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Draw the other cells from a mixture of independent sites that is fitted to the `known` ones.

    >>> from rbmjax.model import Binary
    >>> rows = np.resize([[1] * 30, [0] * 30], (400, 30))
    >>> known = np.random.default_rng(1).random(rows.shape) < 0.6
    >>> print((guess_missing(Binary(), rows * known, known) == rows).mean() > 0.99)
    True
    """
    count, rng = units.num_colours, np.random.default_rng(0)

    def one_hot(rows: np.ndarray | slice) -> np.ndarray:
        cells = (visible[rows][..., None] == np.arange(count)) & known[rows][..., None]
        return cells.reshape(len(cells), -1).astype(np.float32)

    seen = one_hot(reference_rows(np.arange(len(visible))))
    usual = _normalised(seen.sum(0) + 1 / count, count)
    is_there = seen.reshape(len(seen), -1, count).sum(2).repeat(count, 1)
    centred = seen - is_there * usual
    components = int(np.clip(len(seen) // _ROWS_PER_COMPONENT, 1, NUM_CELLS))
    membership = np.asarray(partition(centred, components).membership(centred))
    for _ in range(_ITERATIONS):
        means = _normalised(membership.T @ seen + _PSEUDOCOUNT * usual, count)
        log_weights, log_means = np.log(membership.sum(0) + 1), np.log(means).T
        membership = softmax(seen @ log_means + log_weights, 1)
    filled, cumulative = visible.copy(), means.reshape(len(means), -1, count).cumsum(2)[..., :-1]
    for first in range(0, len(visible), BLOCK_SIZE):
        rows = slice(first, first + BLOCK_SIZE)
        scores = one_hot(rows) @ log_means + log_weights
        own = cumulative[(scores + rng.gumbel(size=scores.shape)).argmax(1)]
        drawn = (own < rng.random((*own.shape[:2], 1))).sum(2)
        filled[rows] = np.where(known[rows], visible[rows], drawn)
    return filled


def _normalised(counts: np.ndarray, num_colours: int) -> np.ndarray:
    by_site = counts.reshape(*counts.shape[:-1], -1, num_colours)
    return (by_site / by_site.sum(-1, keepdims=True)).reshape(counts.shape)

"""What simpler models reach on the same rows: independent sites, and a mixture of them."""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from rbmjax.modes.clusters import partition

_COUNTS, _ITERATIONS, _MOST_CELLS = (1, 2, 4, 8, 16, 32), 12, 4e7
_ROWS_PER_COMPONENT, _PSEUDOCOUNT = 20, 0.5


class Baselines(NamedTuple):
    """The log-likelihood of each scored row."""

    independent: np.ndarray
    mixture: np.ndarray
    num_components: int


def baselines(num_colours: int, data: np.ndarray, scored: np.ndarray) -> Baselines:
    """Fitted to `data`, of which a fifth chooses the number of components.

    >>> rows = np.resize([[1] * 30, [0] * 30], (400, 30))
    >>> [round(x.mean(), 1).item() for x in baselines(2, rows, rows)[:2]]
    [-20.8, -0.7]
    """

    def one_hot(rows: np.ndarray) -> np.ndarray:
        return (rows[..., None] == np.arange(num_colours)).reshape(len(rows), -1).astype("float32")

    most = max(int(_MOST_CELLS / (num_colours * data.shape[1])), 100)
    seen = one_hot(np.random.default_rng(0).permutation(data)[:most])
    aside, rest = np.split(seen, [len(seen) // 5])
    counts = [x for x in _COUNTS if x * _ROWS_PER_COMPONENT <= len(rest)] or [1]
    best = max(counts, key=lambda x: _score(_fit(rest, num_colours, x), aside).sum())
    parts = np.array_split(scored, -(-len(scored) // most))
    fits = (_fit(seen, num_colours, count) for count in (1, best))
    independent, mixed = (np.concatenate([_score(fit, one_hot(x)) for x in parts]) for fit in fits)
    return Baselines(independent, mixed, best)


def _fit(rows: np.ndarray, num_colours: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """By expectation-maximisation from k-means cells: ln of the weights, and of the means."""
    usual = (rows.sum(0) + 1 / num_colours) / (len(rows) + 1)
    if count == 1:
        return np.zeros(1), np.log(usual)[:, None]
    membership = np.asarray(partition(rows, count).membership(rows), np.float32)
    for _ in range(_ITERATIONS):
        sizes = membership.sum(0) + _PSEUDOCOUNT
        log_means = np.log((rows.T @ membership + _PSEUDOCOUNT * usual[:, None]) / sizes)
        log_weights = np.log(sizes / sizes.sum())
        membership = softmax(rows @ log_means + log_weights, 1)
    return log_weights, log_means


def _score(fit: tuple[np.ndarray, np.ndarray], rows: np.ndarray) -> np.ndarray:
    return np.asarray(logsumexp(rows @ fit[1] + fit[0], 1), float)

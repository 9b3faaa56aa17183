"""What simpler models reach on the same rows: independent sites, and a mixture of them."""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from rbmjax.model import Units
from rbmjax.modes.clusters import partition
from rbmjax.modes.independent import blank_terms, coefficients, terms_of

_COUNTS, _ITERATIONS, _MOST_CELLS = (1, 2, 4, 8, 16, 32), 12, 4e7
_ROWS_PER_COMPONENT, _PSEUDOCOUNT = 20, 0.5


class Baselines(NamedTuple):
    """The log-likelihood of each scored row."""

    independent: np.ndarray
    mixture: np.ndarray
    num_components: int


def baselines(units: Units, data: np.ndarray, scored: np.ndarray) -> Baselines:
    """Fitted to `data`, of which a fifth chooses the number of components.

    >>> from rbmjax.model import Binary
    >>> rows = np.resize([[1] * 30, [0] * 30], (400, 30))
    >>> [round(x.mean(), 1).item() for x in baselines(Binary(), rows, rows)[:2]]
    [-20.8, -0.7]
    """

    most = max(int(_MOST_CELLS / len(blank_terms(units, data.shape[1]))), 100)
    seen = np.random.default_rng(0).permutation(data)[:most]
    aside, rest = np.split(seen, [len(seen) // 5])

    def score(fit: tuple[np.ndarray, np.ndarray], rows: np.ndarray) -> np.ndarray:
        parts = (terms_of(units, x) for x in np.array_split(rows, -(-len(rows) // most)))
        return np.concatenate([logsumexp(x @ fit[1] + fit[0], 1) for x in parts], dtype=float)

    counts = [x for x in _COUNTS if x * _ROWS_PER_COMPONENT <= len(rest)]
    best = max(counts, key=lambda x: score(_fit(units, rest, x), aside).sum(), default=1)
    independent, mixed = (score(_fit(units, seen, count), scored) for count in (1, best))
    return Baselines(independent, mixed, best)


def _fit(units: Units, rows: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """By expectation-maximisation from k-means cells: ln of the weights, and the coefficients."""
    terms = terms_of(units, rows)
    usual = (terms.sum(0) + blank_terms(units, rows.shape[1]))[:, None] / (len(rows) + 1)
    if count == 1:
        return np.zeros(1), coefficients(units, usual)
    embedded = units.embed(rows)
    membership = np.asarray(partition(embedded, count).membership(embedded), np.float32)
    for _ in range(_ITERATIONS):
        sizes = membership.sum(0) + _PSEUDOCOUNT
        fitted = coefficients(units, (terms.T @ membership + _PSEUDOCOUNT * usual) / sizes)
        log_weights = np.log(sizes / sizes.sum())
        membership = softmax(terms @ fitted + log_weights, 1)
    return log_weights, fitted

"""The leading principal components of a data set, which all of a run shares."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rbmjax.tether import principal_components

NUM_COMPONENTS = 17
"""Sixteen to work along, and one more that tells the variance of all the rest."""


class Components(NamedTuple):
    """Largest first. Those of zero variance are left out."""

    variances: np.ndarray  # (count,)
    vectors: np.ndarray  # (count, sites, *q), of unit length.
    mean: np.ndarray  # (sites, *q)
    total_variance: float  # Along all directions together.


def find_components(embedded: ArrayLike, count: int = NUM_COMPONENTS) -> Components:
    """Of 0/1 rows, or of the one-hot code of Potts rows.

    >>> components = find_components([[1, 1, 0], [0, 0, 0]])
    >>> print(components.variances.round(2), np.abs(components.vectors).round(2))
    [0.5] [[0.71 0.71 0.  ]]
    """
    embedded = np.asarray(embedded)
    variances, vectors = principal_components(embedded, count)
    return Components(variances, vectors, embedded.mean(0), np.var(embedded, axis=0).sum())

"""A bounded number of unweighted rows that stand for a training set."""

import numpy as np

from rbmjax.core.weights import systematic
from rbmjax.model import RBM
from rbmjax.model.states import check_states

MAX_REFERENCE_ROWS = 10_000
_FEWEST_DISTINCT = 1000


def reference_rows(data: np.ndarray, sample_weights: np.ndarray | None = None) -> np.ndarray:
    """At most `MAX_REFERENCE_ROWS` unweighted rows that stand for the data, always the same."""
    if sample_weights is None and len(data) <= MAX_REFERENCE_ROWS:
        return data
    rng = np.random.default_rng(0)
    if sample_weights is None:
        return rng.choice(data, MAX_REFERENCE_ROWS, replace=False)
    # As many as can be drawn without a repeat, which would pass for a close neighbour.
    distinct = int(np.sum(sample_weights) / np.max(sample_weights))
    count = (
        min(distinct, MAX_REFERENCE_ROWS) if distinct >= _FEWEST_DISTINCT else MAX_REFERENCE_ROWS
    )
    return data[systematic(rng, np.asarray(sample_weights, np.float64), count)]


def guiding_rows(model: RBM, data: np.ndarray | None) -> np.ndarray | None:
    """The checked reference rows of a training set, if there is one."""
    if data is None:
        return None
    check_states(model, data)
    return reference_rows(np.asarray(data))

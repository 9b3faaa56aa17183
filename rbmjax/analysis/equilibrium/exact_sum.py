"""ln Z of a model with a small layer, as a sum over all its states."""

from typing import NamedTuple

from jax import Array

from rbmjax.core.errors import InputError
from rbmjax.core.verdict import Verdict
from rbmjax.model import RBM, exact

_QUICK_SUM = 4e9  # Terms that take some ten seconds.
_OF_UNBOUNDED = 30  # The cost of a term of such hidden units, at most.


class Summed(NamedTuple):
    log_z: float
    log_z_error: float
    verdict: Verdict
    details: dict[str, object]


def sum_exactly(key: Array, model: RBM) -> Summed:
    if not exact.is_enumerable(model):
        raise InputError("neither layer is small enough to sum over: use the method annealing")
    return Summed(float(exact.log_partition(model)), 0.0, Verdict(True, ()), {})


def is_quick(model: RBM, most_terms: float = _QUICK_SUM) -> bool:
    cost = _OF_UNBOUNDED if model.hidden_units.is_unbounded else 1
    return cost * exact.num_terms(model) <= most_terms and exact.is_enumerable(model)

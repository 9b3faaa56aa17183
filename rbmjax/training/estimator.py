"""A training method is an estimator of the model term of the gradient, with its own state."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from jax import Array

from rbmjax.model import RBM, Statistics


class ModelTerm(NamedTuple):
    """An estimator that has lost the model may go back to an earlier one, and slow down."""

    statistics: Statistics
    metrics: dict[str, Array]  # Scalars for the log.
    model: RBM | None = None  # The one that the statistics belong to, if not the one given.
    rate: float | Array = 1.0  # A factor on the step.


class Estimator(NamedTuple):
    """Functions that belong together, as in Optax. `rows` are unweighted training rows.

    ``init(key, model, rows) -> state`` runs once, on the host.

    ``step(key, model, state, batch, pace) -> (state, ModelTerm)`` is pure and compiled. `pace` is
    the present learning rate over the full one: the slower the model moves, the longer an
    estimator may average.

    ``revise(key, model, state, rows) -> state``, if there is one, runs on the host now and then.
    """

    init: Callable[[Array, RBM, np.ndarray], Any]
    step: Callable[[Array, RBM, Any, Array, Array], tuple[Any, ModelTerm]]
    revise: Callable[[Array, RBM, Any, np.ndarray], Any] | None = None

"""Have a model with labels learn to tell them apart (Larochelle and Bengio, 2008).

A label is worth a nat or two among the hundreds of a row, so the likelihood alone cares little.
"""

from typing import Any

import jax
from jax import Array

from rbmjax.model import RBM
from rbmjax.model.gradient import as_statistics
from rbmjax.model.labels import label_scores
from rbmjax.training.estimator import Estimator, ModelTerm

LABEL_WEIGHT = 10.0
"""Of ln p(label | v), which is added to ln p(v, label)."""


def discriminating(estimator: Estimator, num_labels: int) -> Estimator:
    """Take the gradient of that term off the model term. A label that the model drew adds none."""

    def step(
        key: Array, model: RBM, state: Any, batch: Array, pace: Array
    ) -> tuple[Any, ModelTerm]:
        state, term = estimator.step(key, model, state, batch, pace)

        def log_probability(model: RBM) -> Array:
            scores = jax.nn.log_softmax(label_scores(model, batch[:, :-num_labels]))
            return LABEL_WEIGHT * (scores * batch[:, -num_labels:]).sum(1).mean()

        slope = jax.grad(log_probability)(model if term.model is None else term.model)
        gain = as_statistics(slope)
        found = jax.tree.map(lambda x, y: x - y, term.statistics, gain)
        return state, term._replace(statistics=found)

    return estimator._replace(step=step)

"""Training on rows with missing cells or missing labels.

The gradient of ln p(observed cells) is that of the whole row, averaged over the missing cells given
the observed ones. Each row therefore has a chain of its own, which moves whenever it is in a batch.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from rbmjax.core.errors import InputError
from rbmjax.model import RBM
from rbmjax.model.labels import label_codes, label_scores
from rbmjax.model.units import STATE_DTYPE
from rbmjax.sampling import advance, gibbs
from rbmjax.training.loop import Trainer
from rbmjax.training.plan import Plan
from rbmjax.training.update import Metrics, TrainingSet, TrainState, Update, draw_rows

UNKNOWN = 255
"""Stands in the training set for a missing cell."""

_SWEEPS = 2


class Completed(NamedTuple):
    """The state of the estimator, and the rows as they were last completed."""

    chains: Any
    rows: Array | None  # (rows, visible, 1), so that they do not pass for chains. None for labels.


def completing(update: Update, batch_size: int, num_labels: int = 0) -> Update:
    """`update` for a training set that holds `UNKNOWN`, and a state that is `Completed`."""

    def complete_and_update(
        state: TrainState, data: TrainingSet, plan: Plan, rate_factor: float | Array = 1.0
    ) -> tuple[TrainState, Metrics]:
        key = jax.random.fold_in(jax.random.fold_in(state.key, state.age), UNKNOWN)
        row_key, sweep_key, label_key = jax.random.split(key, 3)
        (chains, rows), index = state.estimator, draw_rows(row_key, data, batch_size)
        given = data.visible[index]
        batch, known = given if rows is None else rows[index, :, 0], given != UNKNOWN
        sites = slice(given.shape[1] - num_labels)
        if rows is not None:
            held = known.at[:, sites.stop :].set(True)
            start = gibbs.State(batch)
            batch = advance(sweep_key, gibbs.step, state.model, start, held, num_sweeps=_SWEEPS)[0]
        if num_labels:
            drawn = jax.random.categorical(label_key, label_scores(state.model, batch[:, sites]))
            batch = jnp.where(
                known, batch, jnp.hstack([batch[:, sites], label_codes(drawn, num_labels)])
            )
        rows = None if rows is None else rows.at[index].set(batch[..., None])
        state, metrics = update(
            state._replace(estimator=chains), TrainingSet(batch), plan, rate_factor
        )
        return state._replace(estimator=Completed(state.estimator, rows)), metrics

    return complete_and_update


class CompletingTrainer(Trainer):
    """Trains through the cells in the mask `known`. The others of the data are a first guess.

    The last `num_labels` columns are the units of labels.
    """

    def __init__(
        self, *arguments: Any, known: np.ndarray, num_labels: int = 0, **options: Any
    ) -> None:
        super().__init__(*arguments, **options)
        if self._source.max() >= UNKNOWN:
            raise InputError(f"rows with missing cells can have {UNKNOWN} colours at most")
        self._lacks_sites = not known[:, : known.shape[1] - num_labels].all()
        marked = np.where(known, self._source, UNKNOWN)
        self.data = self.data._replace(visible=jnp.asarray(marked, STATE_DTYPE))
        self.update = completing(self.update, self._batch_size, num_labels)

    def init(self, key: Array, model: RBM) -> TrainState:
        state = super().init(key, model)
        rows = jnp.asarray(self._source[..., None], STATE_DTYPE) if self._lacks_sites else None
        return state._replace(estimator=Completed(state.estimator, rows))

    def revise(self, state: TrainState) -> TrainState:
        chains, rows = state.estimator
        state = super().revise(state._replace(estimator=chains))
        return state._replace(estimator=Completed(state.estimator, rows))

"""The training loop. Updates run compiled, in chunks, and Python wakes up in between."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array, lax

from rbmjax.analysis.states import check_states, reference_rows
from rbmjax.errors import InputError, require_positive
from rbmjax.model import RBM
from rbmjax.model.units import STATE_DTYPE
from rbmjax.training.estimator import Estimator
from rbmjax.training.optimizers import average_iterates
from rbmjax.training.plan import Plan, next_kept_age
from rbmjax.training.update import Metrics, TrainingSet, TrainState, make_update

LONGEST_CHUNK = 20
REVISE_EVERY = 100


class Chunk(NamedTuple):
    """The run after `age` updates, with the metrics of the last one."""

    age: int
    state: TrainState
    metrics: dict[str, float]
    plan: Plan

    @property
    def model(self) -> RBM:
        """The mean of the recent models if the run averages them, or else the last one."""
        return self.state.model if self.state.average is None else self.state.average.model


class Trainer:
    """An estimator, an optimiser and a training set, compiled together.

    Rows in the mask `held_out` are not trained on until `release` is called.

    >>> from rbmjax.model import init_model
    >>> from rbmjax.training import make_plan, pcd
    >>> data = np.array([[1, 1, 0, 0], [0, 0, 1, 1]])
    >>> trainer = Trainer(pcd(num_chains=20), optax.adam(0.01), data)
    >>> state = trainer.init(jax.random.key(0), init_model(jax.random.key(1), data, 3))
    >>> [chunk.age for chunk in trainer.chunks(state, make_plan(10))]
    [1, 2, 3, 4, 6, 7, 10]
    """

    def __init__(
        self,
        estimator: Estimator,
        optimizer: optax.GradientTransformation,
        data: np.ndarray,
        *,
        sample_weights: np.ndarray | None = None,
        held_out: np.ndarray | None = None,
        batch_size: int = 500,
        centered: bool = True,
        averaging: float = 0.0,
    ) -> None:
        require_positive(batch_size=batch_size)
        weights = None if sample_weights is None else check_weights(sample_weights, len(data))
        self._all_weights = weights
        if held_out is not None:
            self._all_weights = np.full(len(data), 1 / len(data)) if weights is None else weights
            weights = check_weights(self._all_weights * ~held_out, len(data))
        self.estimator, self.optimizer, self._averaging = estimator, optimizer, averaging
        self.update = make_update(estimator, optimizer, batch_size, centered, averaging)
        self._source = np.asarray(data)
        self._rows = reference_rows(self._source, weights)
        self.data = TrainingSet(
            jnp.asarray(data).astype(STATE_DTYPE), None if weights is None else jnp.asarray(weights)
        )
        self._advance = jax.jit(self._updates_until)

    def init(self, key: Array, model: RBM) -> TrainState:
        check_states(model, self._source)
        estimator_key, root_key = jax.random.split(key)
        estimator = self.estimator.init(estimator_key, model, self._rows)
        average = average_iterates(self._averaging).init(model) if self._averaging else None
        optimizer = self.optimizer.init(model)
        state = TrainState(model, optimizer, estimator, root_key, jnp.int32(0), average)
        # Weak types would turn strong in the first update, and compile the loop a second time.
        return jax.tree.map(lambda leaf: jnp.asarray(leaf, jnp.asarray(leaf).dtype), state)

    def release(self) -> None:
        """From the next chunk on, train on the rows that were held out too."""
        if self._all_weights is not None:
            self.data = self.data._replace(sample_weights=jnp.asarray(self._all_weights))

    def chunks(self, state: TrainState, plan: Plan | Callable[[int], Plan]) -> Iterator[Chunk]:
        """Train to the end of the plan. A function of the age may revise it before each chunk.

        Chunks end at every log-spaced age. Going on from any yielded state gives the same bits.
        """
        age = int(state.age)
        while age < (current := plan(age) if callable(plan) else plan).num_updates:
            if self.estimator.revise is not None and age > 0 and age % REVISE_EVERY == 0:
                key = jax.random.fold_in(jax.random.fold_in(state.key, age), REVISE_EVERY)
                revised = self.estimator.revise(key, state.model, state.estimator, self._rows)
                state = state._replace(estimator=revised)
            whole_chunk = age - age % LONGEST_CHUNK + LONGEST_CHUNK
            age = min(whole_chunk, next_kept_age(age), current.num_updates)
            state, metrics = self._advance(state, self.data, current, age)
            yield Chunk(age, state, {name: float(x) for name, x in metrics.items()}, current)

    def _updates_until(
        self, state: TrainState, data: TrainingSet, plan: Plan, until: int
    ) -> tuple[TrainState, Metrics]:
        # Not a scan: with a traced length, one program serves chunks of every size.
        shapes = jax.eval_shape(self.update, state, data, plan)[1]
        return lax.while_loop(
            lambda carry: carry[0].age < until,
            lambda carry: self.update(carry[0], data, plan),
            (state, jax.tree.map(jnp.zeros_like, shapes)),
        )


def check_weights(sample_weights: np.ndarray, num_samples: int) -> np.ndarray:
    """Sample weights as probabilities."""
    weights = np.asarray(sample_weights)
    if weights.shape != (num_samples,) or weights.dtype.kind not in "biuf":
        raise InputError(
            f"{num_samples} rows need {num_samples} numbers as sample weights, "
            f"not {weights.dtype} of shape {weights.shape}"
        )
    if not (np.isfinite(weights).all() and (weights >= 0).all() and weights.any()):
        raise InputError("sample weights must be finite, not negative, and not all zero")
    return weights / weights.sum(dtype=np.float64)

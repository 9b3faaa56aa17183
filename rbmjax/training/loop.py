"""The training loop. Updates run compiled, in chunks, and Python wakes up in between."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array, lax

from rbmjax.core.devices import Devices, gather, make_mesh, on_mesh, replicate, split
from rbmjax.core.errors import require_positive
from rbmjax.core.weights import check_weights
from rbmjax.model import RBM
from rbmjax.model.states import check_states
from rbmjax.model.units import STATE_DTYPE
from rbmjax.modes.rows import reference_rows
from rbmjax.sampling import gibbs, tempering
from rbmjax.training.estimator import Estimator
from rbmjax.training.optimizers import average_iterates
from rbmjax.training.plan import Plan, next_kept_age
from rbmjax.training.update import Metrics, TrainingSet, TrainState, Update, make_update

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
        return gather((self.state.average or self.state).model)


class Trainer:
    """An estimator, an optimiser and a training set, compiled together.

    Rows in the mask `held_out` are not trained on until `release` is called. With `devices`, the
    chains and the batch are split among them, and `gather` makes a state whole again.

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
        devices: Devices = None,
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
        self.mesh = make_mesh(devices)
        self._placed: tuple[TrainingSet | None, TrainingSet] = None, self.data
        self._advance = jax.jit(self._updates_until, donate_argnames="state")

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

    def chunks(
        self, state: TrainState, plan: Plan | Callable[[int], Plan], donate: bool = False
    ) -> Iterator[Chunk]:
        """Train to the end of the plan. A function of the age may revise it before each chunk.

        Chunks end at every log-spaced age. Going on from any yielded state gives the same bits.
        With `donate`, each chunk takes over the buffers of the last, whose state is then void.
        """
        age, is_own = int(state.age), False
        while age < (current := plan(age) if callable(plan) else plan).num_updates:
            if self.is_due_for_revision(age):
                state, is_own = self.revise(state), False
            age = chunk_end(age, current)
            with on_mesh(self.mesh):
                state = state if is_own else _place(state)
                state, metrics = self._advance(state, self._placed_data(), current, age)
            is_own, metrics = donate, jax.device_get(metrics)
            yield Chunk(age, state, {name: float(x) for name, x in metrics.items()}, current)

    def is_due_for_revision(self, age: int) -> bool:
        return self.estimator.revise is not None and age > 0 and age % REVISE_EVERY == 0

    def revise(self, state: TrainState) -> TrainState:
        """Let the estimator do its work on the host."""
        if self.estimator.revise is None:
            return state
        root, model, old = gather((state.key, state.model, state.estimator))
        key = jax.random.fold_in(jax.random.fold_in(root, int(state.age)), REVISE_EVERY)
        return state._replace(estimator=self.estimator.revise(key, model, old, self._rows))

    def _placed_data(self) -> TrainingSet:
        """On every device, to which it is sent once."""
        if self._placed[0] is not self.data:
            self._placed = self.data, self.data if self.mesh is None else _place(self.data)
        return self._placed[1]

    def _updates_until(
        self, state: TrainState, data: TrainingSet, plan: Plan, until: int
    ) -> tuple[TrainState, Metrics]:
        return _lay_out(updates_until(self.update, state, data, plan, until))


def chunk_end(age: int, plan: Plan) -> int:
    return min(age - age % LONGEST_CHUNK + LONGEST_CHUNK, next_kept_age(age), plan.num_updates)


def updates_until(
    update: Update,
    state: TrainState,
    data: TrainingSet,
    plan: Plan,
    until: int,
    rate_factor: float | Array = 1.0,
) -> tuple[TrainState, Metrics]:
    """Not a scan: with a traced length, one program serves chunks of every size."""
    update = jax.jit(update)  # So that it is traced once.
    shapes = jax.eval_shape(update, state, data, plan, rate_factor)[1]
    return lax.while_loop(
        lambda carry: carry[0].age < until,
        lambda carry: update(carry[0], data, plan, rate_factor),
        (state, jax.tree.map(jnp.zeros_like, shapes)),
    )


def _lay_out(tree: Any) -> Any:
    """Chains split among the devices, and all else on each of them."""

    def is_chains(node: Any) -> bool:
        return isinstance(node, gibbs.State | tempering.State)

    def lay_out(node: Any) -> Any:
        whole = replicate(node)
        return whole._replace(visible=split(node.visible)) if is_chains(node) else whole

    return jax.tree.map(lay_out, tree, is_leaf=is_chains)


@jax.jit
def _place(tree: Any) -> Any:
    """A copy that is laid out, and whose leaves share no buffer."""
    return _lay_out(jax.tree.map(jnp.copy, tree))

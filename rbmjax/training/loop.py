"""The training loop. Updates run compiled, in chunks, and Python wakes up in between."""

import inspect
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array, lax

from rbmjax.core.devices import Devices, gather, make_mesh, on_mesh, replicate, split
from rbmjax.core.errors import require_positive
from rbmjax.core.weights import weights_without
from rbmjax.model import RBM
from rbmjax.model.states import check_states
from rbmjax.model.units import STATE_DTYPE
from rbmjax.modes import Clusters, Components, find_clusters, find_components
from rbmjax.modes.rows import reference_rows
from rbmjax.training.estimator import Estimator
from rbmjax.training.optimizers import average_iterates, check_optimizer
from rbmjax.training.plan import Plan, next_kept_age
from rbmjax.training.update import Metrics, TrainingSet, TrainState, Update, make_update

REVISE_EVERY = 100
_CHUNK_LENGTHS = 1, 2, 5, 10, 20, 50, 100  # Each divides `REVISE_EVERY`.
_CHUNK_SECONDS, _YOUNG_CHUNK = 0.5, 20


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
    chains and the batch are split among them, and `gather` makes a state whole again. The
    `components` and `clusters` of the data go to an estimator that asks for them. If they are not
    given, they are found then. `debias` is as in `make_update`.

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
        components: Components | None = None,
        clusters: Clusters | None = None,
        debias: bool = False,
    ) -> None:
        require_positive(batch_size=batch_size)
        weights = weights_without(sample_weights, len(data), held_out)
        self._all_weights = weights
        if held_out is not None:  # For `release`.
            self._all_weights = weights_without(sample_weights, len(data), np.zeros_like(held_out))
        self.estimator, self.optimizer, self._averaging = estimator, optimizer, averaging
        debias = debias and (weights is not None or len(data) > batch_size)
        self.update = make_update(estimator, optimizer, batch_size, centered, averaging, debias)
        self._source, self._batch_size = np.asarray(data), batch_size
        self._rows = reference_rows(self._source, weights)
        self.data = TrainingSet(
            jnp.asarray(data).astype(STATE_DTYPE), None if weights is None else jnp.asarray(weights)
        )
        self._components, self._clusters = components, clusters
        self.mesh = make_mesh(devices)
        self._placed: tuple[TrainingSet | None, TrainingSet] = None, self.data
        self._advance = jax.jit(self._updates_until, donate_argnames="state")

    def init(self, key: Array, model: RBM) -> TrainState:
        check_states(model, self._source)
        if model.units.is_real:
            self.data = self.data._replace(visible=model.units.as_state(self._source))
        estimator_key, root_key = jax.random.split(key)
        check_optimizer(self.optimizer, model)
        init = self.estimator.init
        estimator = init(estimator_key, model, self._rows, **self._asked_for(init, model))
        average = average_iterates(self._averaging).init(model) if self._averaging else None
        optimizer = self.optimizer.init(model)
        return _strong(TrainState(model, optimizer, estimator, root_key, jnp.int32(0), average))

    def release(self) -> None:
        """From the next chunk on, train on the rows that were held out too."""
        if self._all_weights is not None:
            self.data = self.data._replace(sample_weights=jnp.asarray(self._all_weights))

    def chunks(
        self,
        state: TrainState,
        plan: Plan | Callable[[int], Plan],
        donate: bool = False,
        revise: Callable[[TrainState], TrainState] | None = None,
        speed: Callable[[], float | None] = lambda: None,
    ) -> Iterator[Chunk]:
        """Train to the end of the plan. A function of the age may revise it before each chunk.

        Chunks end at every log-spaced age. Going on from any yielded state gives the same bits.
        With `donate`, each chunk takes over the buffers of the last, whose state is then void.
        `revise` stands in for the method of that name, for a caller who times or skips revisions.
        Once `speed` gives the updates per second, chunks are sized by their time.
        """
        age, is_own = int(state.age), False
        while age < (current := plan(age) if callable(plan) else plan).num_updates:
            if self.is_due_for_revision(age):
                revised = (revise or self.revise)(state)
                state, is_own = revised, is_own and revised is state
            age = chunk_end(age, current, speed())
            with on_mesh(self.mesh):
                state = state if is_own else _place(state)
                state, metrics = self._advance(state, self._placed_data(), current, age)
            is_own, metrics = donate, jax.device_get(metrics)
            yield Chunk(age, state, {name: float(x) for name, x in metrics.items()}, current)

    def is_due_for_revision(self, age: int) -> bool:
        return self.estimator.revise is not None and age > 0 and age % REVISE_EVERY == 0

    def revise(self, state: TrainState) -> TrainState:
        """Let the estimator do its work on the host."""
        if (revise := self.estimator.revise) is None:
            return state
        root, model, old = gather((state.key, state.model, state.estimator))
        key = jax.random.fold_in(jax.random.fold_in(root, int(state.age)), REVISE_EVERY)
        new = revise(key, model, old, self._rows, **self._asked_for(revise, model))
        return state._replace(estimator=_strong(new))

    def _asked_for(self, function: Callable[..., Any], model: RBM) -> dict[str, Any]:
        """The keywords for an `init` or a `revise`: those of these two that it names."""
        named = inspect.signature(function).parameters.keys() & {"components", "clusters"}
        if named and not (self._components and self._clusters):
            embedded = model.units.embed(self._rows)
            self._components = self._components or find_components(embedded)
            self._clusters = self._clusters or find_clusters(embedded, self._components)
        found = {"components": self._components, "clusters": self._clusters}
        return {name: found[name] for name in named}

    def _placed_data(self) -> TrainingSet:
        """On every device, to which it is sent once."""
        if self._placed[0] is not self.data:
            self._placed = (
                self.data,
                self.data if self.mesh is None else jax.jit(replicate)(self.data),
            )
        return self._placed[1]

    def _updates_until(
        self, state: TrainState, data: TrainingSet, plan: Plan, until: int
    ) -> tuple[TrainState, Metrics]:
        state, metrics = updates_until(self.update, state, data, plan, until)
        # So the host learns of a divergence without fetching the weights.
        is_finite = jnp.array([jnp.isfinite(x).all() for x in jax.tree.leaves(state.model)]).all()
        metrics["gradient_norm"] = jnp.where(is_finite, metrics["gradient_norm"], jnp.nan)
        return _lay_out(state), replicate(metrics)


def chunk_end(age: int, plan: Plan, speed: float | None = None) -> int:
    """Quick updates should seldom wait for the host, and slow ones not keep it from its clock.

    Without a `speed`, in updates per second, chunks grow with the age.

    >>> [chunk_end(age, Plan(10**6, 0)) - age for age in (200, 6000, 20_000)]
    [20, 50, 100]
    >>> [chunk_end(200, Plan(10**6, 0), speed) - 200 for speed in (0.1, 12.0, 60.0)]
    [1, 5, 20]
    """
    most = max(age // 100, _YOUNG_CHUNK) if speed is None else max(speed * _CHUNK_SECONDS, 1)
    length = max(x for x in _CHUNK_LENGTHS if x <= most)
    return min(age - age % length + length, next_kept_age(age), plan.num_updates)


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


def _strong(tree: Any) -> Any:
    """Python's numbers have weak types, which an update or a checkpoint would turn strong.

    That would compile the loop a second time, and change the arithmetic of a resumed run.
    """
    return jax.tree.map(lambda leaf: jnp.asarray(leaf, jnp.asarray(leaf).dtype), tree)


def count_chains(state: TrainState) -> int:
    """In the largest set that the estimator keeps. 0 if it starts them afresh."""
    sets = [x for x in jax.tree.leaves(state.estimator) if _is_chains(x, state.model)]
    return max((x.size // state.model.num_visible for x in sets), default=0)


def _is_chains(leaf: Array, model: RBM) -> bool:
    is_discrete = jnp.issubdtype(leaf.dtype, jnp.integer) or leaf.dtype == bool
    return is_discrete and leaf.ndim > 1 and leaf.shape[-1] == model.num_visible


def _lay_out(state: TrainState) -> TrainState:
    """The estimator's chains split among the devices, and all else on each of them."""

    def lay_out(leaf: Array) -> Array:
        return split(leaf) if _is_chains(leaf, state.model) else replicate(leaf)

    return replicate(state._replace(estimator=None))._replace(
        estimator=jax.tree.map(lay_out, state.estimator)
    )


@jax.jit
def _place(state: TrainState) -> TrainState:
    """A copy that is laid out, and whose leaves share no buffer."""
    return _lay_out(jax.tree.map(jnp.copy, state))

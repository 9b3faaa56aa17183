"""A training method is an estimator of the model term of the gradient, with its own state."""

import inspect
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from rbmjax.analysis import Procedure
from rbmjax.core.errors import InputError
from rbmjax.core.extended import Extended
from rbmjax.model import RBM, Statistics, statistics


class ModelTerm(NamedTuple):
    """An estimator that has lost the model may go back to an earlier one, and slow down."""

    statistics: Statistics
    metrics: dict[str, Array]  # Scalars for the log.
    model: RBM | None = None  # The one that the statistics belong to, if not the one given.
    rate: float | Array = 1.0  # A factor on the step.


class DampedTerm(Extended, ModelTerm):
    """The update adds the `damping` to the statistics, so that its step does not overshoot."""

    damping: Statistics | None = None


jax.tree_util.register_pytree_node(
    DampedTerm,
    lambda term: ((*term, term.damping), None),
    lambda _, parts: DampedTerm(*parts[:-1])._replace(damping=parts[-1]),
)


class Estimator(NamedTuple):
    """Functions that belong together, as in Optax. `rows` are unweighted training rows.

    ``init(key, model, rows) -> state`` runs once, on the host.

    ``step(key, model, state, batch, pace) -> (state, ModelTerm)`` is pure and compiled. `pace` is
    the present learning rate over the full one: the slower the model moves, the longer an
    estimator may average.

    ``revise(key, model, state, rows) -> state``, if there is one, runs on the host now and then.

    If `init` or `revise` has a parameter named `components` or `clusters`, it gets those of the
    training set, which a run finds only once. The state is any pytree of arrays, and is saved in
    checkpoints. Its integer or boolean arrays of the shape (..., chains, visible) are taken for
    chains, and are split among the devices.
    """

    init: Callable[..., Any]
    step: Callable[[Array, RBM, Any, Array, Array], tuple[Any, ModelTerm]]
    revise: Callable[..., Any] | None = None


class Method(NamedTuple):
    """All that the rest of rbmjax knows of a training method.

    Attributes:
        build: Makes the estimator. Its parameters are the method's settings, with their defaults.
        warning: What it means for the model when Gibbs chains need more sweeps than an update has.
            None if the method has other moves to make up for that.
        procedure: From its settings to the way in which it makes samples, if it makes them afresh
            in every update. The model then learns for that way.
        from_trained: Other defaults, for a run that starts from a trained model.
        balance: Whether the final check corrects the weights of the clusters, unless told not to.
        starts_at_batch: Whether its chains do, so that they share the noise of the batch.
    """

    build: Callable[..., Estimator]
    warning: str | None = None
    procedure: Callable[[Mapping[str, Any]], Procedure] | None = None
    from_trained: Mapping[str, Any] = MappingProxyType({})
    balance: bool = False
    starts_at_batch: bool = False

    @property
    def defaults(self) -> dict[str, Any]:
        return {x.name: x.default for x in inspect.signature(self.build).parameters.values()}


def check_estimator(estimator: Estimator, model: RBM, state: Any, batch: np.ndarray) -> None:
    """Trace one step, and name what the compiled loop would stumble over."""

    def layout(tree: Any) -> Any:
        return jax.tree.map(lambda leaf: f"{leaf.dtype}{list(leaf.shape)}", tree)

    result = jax.eval_shape(estimator.step, jax.random.key(0), model, state, batch, jnp.ones(()))
    if not (isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], ModelTerm)):
        raise InputError("the step of an estimator returns its state and a ModelTerm")
    if layout(result[0]) != layout(state):
        raise InputError(
            f"the estimator's step changes its state from {layout(state)} to {layout(result[0])}: "
            "the shapes and types must stay as they are"
        )
    term, expected = result[1], jax.eval_shape(statistics, model, batch)
    if jax.tree.map(jnp.shape, term.statistics) != jax.tree.map(jnp.shape, expected):
        raise InputError(
            f"the model term must be {layout(expected)}, not {layout(term.statistics)}"
        )
    if wide := [name for name, value in term.metrics.items() if value.shape]:
        raise InputError(f"the estimator's metric {wide[0]} must be a single number")

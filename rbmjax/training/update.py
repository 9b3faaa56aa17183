"""One update: data term minus model term, through any Optax optimiser."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import Array

from rbmjax.core.devices import split
from rbmjax.model import (
    RBM,
    centered_gradient,
    from_centered,
    plain_gradient,
    statistics,
    to_centered,
)
from rbmjax.model.gradient import covariance
from rbmjax.training import real_sites, standardized
from rbmjax.training.estimator import DampedTerm, Estimator
from rbmjax.training.optimizers import Average, average_iterates
from rbmjax.training.plan import Plan


class TrainState(NamedTuple):
    """All that a run needs to go on. `key` is the root key, and never changes."""

    model: RBM
    optimizer: Any
    estimator: Any
    key: Array
    age: Array  # Updates done.
    average: Average | None = None


class TrainingSet(NamedTuple):
    visible: Array  # (samples, visible)
    sample_weights: Array | None = None


class Penalized(optax.GradientTransformationExtraArgs):
    """An optimiser behind a penalty, which is told the `pace` of each update."""

    @classmethod
    def of(
        cls, penalty: optax.GradientTransformation, optimizer: optax.GradientTransformation
    ) -> "Penalized":
        untold = optax.GradientTransformation(optimizer.init, optimizer.update)
        return cls(*optax.chain(penalty, untold))


Metrics = dict[str, Array]
Update = Callable[..., tuple[TrainState, Metrics]]


def make_update(
    estimator: Estimator,
    optimizer: optax.GradientTransformation,
    batch_size: int = 500,
    centered: bool = True,
    averaging: float = 0.0,
    debias: bool = False,
) -> Update:
    """Build the pure function ``update(state, data, plan, rate_factor=1.0) -> (state, metrics)``.

    The optimiser minimises the negative log-likelihood. With `centered`, it sees gradient and
    parameters in centred coordinates, and its step is mapped back. The plan and the rate factor
    scale that step, whatever the optimiser. Keys are folded from the root key and the age. A state
    with an `average` keeps the mean of about the last share `averaging` of its models.

    Centring on the means of a random batch of n rows takes 2/n of their covariance off the
    gradient, which weakens all couplings. `debias` puts that back. It is for an estimator whose
    chains do not start at the batch, and a training set that is larger than it.
    """

    def update(
        state: TrainState, data: TrainingSet, plan: Plan, rate_factor: float | Array = 1.0
    ) -> tuple[TrainState, Metrics]:
        model, pace = state.model, plan.pace(state.age)
        batch_key, chain_key = jax.random.split(jax.random.fold_in(state.key, state.age))
        batch = split(data.visible[draw_rows(batch_key, data, batch_size)])
        chains, term = estimator.step(chain_key, model, state.estimator, batch, pace)
        model = model if term.model is None else term.model
        data_term = statistics(model, batch)
        found = term.statistics
        if isinstance(term, DampedTerm):
            found = optax.tree.add(found, term.damping)
        gradient = (centered_gradient if centered else plain_gradient)(model, data_term, found)
        if centered and debias:
            missing = 2 / max(batch_size - 1, 1) * covariance(model, data_term)
            gradient = replace(gradient, weights=gradient.weights + missing)
        seen = own = to_centered(model, data_term) if centered else model
        if model.units.is_real:
            gradient, seen = real_sites.seen_by_optimizer(gradient, own)
        scale = standardized.deviation(model, batch) if model.hidden_units.is_unbounded else None
        if scale is not None:
            gradient = standardized.standard_gradient(gradient, model, scale)
            seen = standardized.in_units(seen, scale)
        step, optimizer_state = optimizer.update(
            jax.tree.map(jnp.negative, gradient),
            state.optimizer,
            seen,
            **({"pace": pace} if isinstance(optimizer, Penalized) else {}),
        )
        factor, average = pace * term.rate * rate_factor, state.average
        if scale is None and not model.units.is_real:  # Then all is linear in the step.
            step = optax.tree.scale(factor, from_centered(step, data_term) if centered else step)
        else:
            step = optax.tree.scale(factor, step)
            step = step if scale is None else standardized.plain_step(step, model, scale)
            step = real_sites.plain_step(step, own) if model.units.is_real else step
            step = from_centered(step, data_term) if centered else step
        if scale is not None:
            moved = standardized.towards_unit_variance(optax.apply_updates(model, step), scale)
            step = optax.tree.sub(moved, model)
        if average is not None:
            _, average = average_iterates(averaging).update(step, average, model)
        model = optax.apply_updates(model, step)
        metrics = {"gradient_norm": optax.tree.norm(gradient), "pace": pace, **term.metrics}
        state = TrainState(model, optimizer_state, chains, state.key, state.age + 1, average)
        return state, metrics

    return update


def draw_rows(key: Array, data: TrainingSet, batch_size: int) -> Array | slice:
    """Those of a batch, with replacement, by their weights. A small unweighted set is whole."""
    if data.sample_weights is None and len(data.visible) <= batch_size:
        return slice(None)
    return jax.random.choice(key, len(data.visible), (batch_size,), p=data.sample_weights)

"""Optax transformations for RBMs. They expect the centred gradient."""

import re
import traceback
from dataclasses import replace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array, lax

from rbmjax.core.errors import InputError
from rbmjax.core.product import matmul
from rbmjax.model import RBM
from rbmjax.modes.components import NUM_COMPONENTS, Components, find_components

_USERS = {"scale_by_zoom_linesearch": "lbfgs", "scale_by_polyak": "polyak_sgd"}
"""The optimisers under whose names these parts of Optax are better known."""


class WhiteningState(NamedTuple):
    components: Array  # (count, features), orthonormal.
    scales: Array  # (count,): the factor along each,
    rest: Array  # and along every other direction.


def whiten_visible(
    embedded: np.ndarray | Components, level: float, num_components: int = 16, boost: float = 1.0
) -> optax.GradientTransformation:
    """Damp the gradient along the data's leading components, as if their variance were `level`.

    The curvature along a component grows with its variance. Without this the first one sets the
    rate, every hidden unit locks on to it, and the smaller clusters are never learnt. Directions
    with a variance below `level` are sped up instead, by `boost` at most. `embedded` are the
    training rows, one-hot for Potts sites, or their `Components`.
    """
    components = _components_of(embedded, num_components + 1)
    variances, vectors = (x[: num_components + 1] for x in components[:2])
    scales = np.minimum(boost, level / variances)
    rest = scales[-1] if len(scales) > num_components else boost

    def init(params: RBM) -> WhiteningState:
        components = vectors.reshape(len(vectors), params.visible_bias.size)
        dtype = params.weights.dtype
        return WhiteningState(*(jnp.asarray(x, dtype) for x in (components, scales, rest)))

    def update(updates: RBM, state: WhiteningState, params: Any = None) -> tuple[RBM, Any]:
        def whiten(gradient: Array) -> Array:
            flat = gradient.reshape(updates.visible_bias.size, -1)
            along = (state.scales - state.rest)[:, None] * matmul(state.components, flat)
            return (state.rest * flat + matmul(state.components.T, along)).reshape(gradient.shape)

        weights, visible_bias = whiten(updates.weights), whiten(updates.visible_bias)
        return replace(updates, weights=weights, visible_bias=visible_bias), state

    return optax.GradientTransformation(init, update)


def scale_hidden_bias(factor: float) -> optax.GradientTransformation:
    """Give the hidden biases a rate of their own.

    A unit that separates two clusters needs a bias of tens to put its threshold between them. At
    the weights' rate, all units stay at the data's mean and a middle cluster is lost.
    """
    return optax.stateless(lambda g, _: replace(g, hidden_bias=factor * g.hidden_bias))


def penalize_weights(l2: float, l1: float = 0.0) -> optax.GradientTransformation:
    """Add the gradient of l2 ΣW²/2 + l1 Σ|W|. The biases are free.

    For a Potts site, |W| is the norm over its colours, so that a unit takes up whole sites.
    l1 fades out for a hidden unit whose weights have a norm below 2. In full it would hold new
    units at zero, where the gradient of the likelihood vanishes.
    """

    def penalize(gradient: RBM, model: RBM) -> RBM:
        grown, signs, _ = weight_sizes(model)
        pull = l2 * model.weights + (l1 * grown * signs).reshape(model.weights.shape)
        return replace(gradient, weights=gradient.weights + pull)

    return optax.stateless(penalize)


def penalize_l1_squared(strength: float) -> optax.GradientTransformation:
    """Add the gradient of strength Σ (Σ|W|)² / 2qN, with the inner sum over one unit's weights.

    It presses hardest on the strongest units, so that none takes over and none dies.
    """

    def penalize(gradient: RBM, model: RBM) -> RBM:
        wiring, weights = model.wiring, model.weights
        sizes = wiring.at_weights(wiring.unit_norms(jnp.sqrt(jnp.abs(weights))) ** 2, weights.shape)
        colours = 1 if model.units.is_real else model.units.num_colours
        pull = strength / (model.num_visible * colours) * sizes * jnp.sign(weights)
        return replace(gradient, weights=gradient.weights + pull)

    return optax.stateless(penalize)


def weight_sizes(model: RBM) -> tuple[Array, Array, Array]:
    """How far each hidden unit has grown, and the sign and norm of its weights at each site."""
    grown = jnp.minimum(model.wiring.unit_norms(model.weights) / 2, 1)
    sites = model.weights.reshape(model.num_visible, -1, model.weights.shape[-1])
    grown = model.wiring.at_weights(grown, sites.shape)
    squares = (sites**2).sum(1, keepdims=True) + 1e-30
    return grown, sites * lax.rsqrt(squares), jnp.sqrt(squares)


class Average(NamedTuple):
    num_steps: Array
    model: Any


def average_iterates(share: float) -> optax.GradientTransformation:
    """Keep in the state a mean of the parameters over about the last `share` of all steps.

    It passes the steps through, so it belongs at the end of a chain. The mean has the progress of
    a high rate, and little of its noise.

    >>> averaging = average_iterates(1.0)
    >>> state = averaging.init(0.0)
    >>> for position in (0.0, 1.0, 2.0):
    ...     _, state = averaging.update(1.0, state, position)
    >>> print(state.model)  # of 1, 2 and 3
    2.0
    """

    def update(steps: Any, state: Average, params: Any = None) -> tuple[Any, Average]:
        novelty = 1 / jnp.maximum(1, share * (state.num_steps + 1))
        mean = optax.incremental_update(optax.apply_updates(params, steps), state.model, novelty)
        return steps, Average(state.num_steps + 1, optax.tree.cast_like(mean, state.model))

    return optax.GradientTransformation(lambda params: Average(jnp.int32(0), params), update)


def whitened_sgd(
    embedded: np.ndarray | Components, num_hidden: int, learning_rate: float = 0.1
) -> optax.GradientTransformation:
    """Gradient descent that copes with clustered data.

    Hidden units that do the same job add up their curvature, so both corrections are the bolder
    the fewer units there are. The noise of a step grows with the data's total variance, so sparse
    or short data get a boost.
    """
    components = _components_of(embedded)
    boost = float(np.clip(250 / max(components.total_variance, 1), 1, 10))
    return optax.chain(
        whiten_visible(components, level=float(np.clip(64 / num_hidden, 0.5, 4)), boost=boost),
        scale_hidden_bias(float(np.clip(400 / num_hidden, 1, 25))),
        optax.sgd(learning_rate),
    )


def check_optimizer(optimizer: optax.GradientTransformation, model: RBM) -> None:
    """Refuse one that cannot make a step from a gradient and the parameters alone."""
    try:
        jax.eval_shape(lambda model: optimizer.update(model, optimizer.init(model), model), model)
    except (TypeError, ValueError, AttributeError) as error:
        # Optax's transformations are closures, and their makers' names show only in the error.
        frames = [frame.f_code.co_qualname for frame, _ in traceback.walk_tb(error.__traceback__)]
        part = re.findall(r"(\w+)\.<locals>", " ".join([*frames, str(error)]))[-1]
        name = f"{_USERS[part]} ({part})" if part in _USERS else part
        raise InputError(
            f"the optimiser {name} cannot train an RBM: {error}. An update has a noisy gradient "
            "and one set of parameters, but neither the loss nor its value, since ln Z is unknown. "
            "Use one such as optax.adam. The settings `settling`, `validation` and `averaging` "
            "lower the rate, stop early and smooth the model"
        ) from error


def _components_of(embedded: np.ndarray | Components, count: int = NUM_COMPONENTS) -> Components:
    return embedded if isinstance(embedded, Components) else find_components(embedded, count)

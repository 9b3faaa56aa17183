"""Exact sums and exact samples, for models in which one layer is small."""

from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Float, Shaped

from rbmjax.model.gradient import Statistics
from rbmjax.model.rbm import RBM, free_energy, hidden_free_energy, sample_visible
from rbmjax.model.units import STATE_DTYPE

MAX_STATES = 2**24
_BLOCK = 1024


def is_enumerable(model: RBM) -> bool:
    """Whether one layer has at most `MAX_STATES` states."""
    return min(_num_visible_states(model), 2**model.num_hidden) <= MAX_STATES


def visible_states(model: RBM) -> Shaped[Array, "states visible"]:
    """Every visible state. Row n holds the digits of n, with site 0 the least significant."""
    if _num_visible_states(model) > MAX_STATES:
        raise ValueError(f"{model.num_visible} visible units have too many states to list")
    return _decode_visible(model, jnp.arange(_num_visible_states(model)))


@jax.jit
def log_partition(model: RBM) -> Float[Array, ""]:
    """ln Z, summed over the layer that has fewer states.

    >>> model = RBM(jnp.zeros((100, 3)), jnp.zeros(100), jnp.zeros(3))
    >>> print(f"{log_partition(model) / jnp.log(2):.2f}")
    103.00
    """
    return jax.nn.logsumexp(_log_weights(model))


def log_likelihood(model: RBM, visible: Shaped[Array, "*batch visible"]) -> Float[Array, "*batch"]:
    """ln p(v) of each state."""
    return -free_energy(model, visible) - log_partition(model)


@jax.jit
def model_statistics(model: RBM) -> Statistics:
    """The model term of the gradient, which is the derivative of ln Z."""
    slope = jax.grad(log_partition)(model)
    return Statistics(slope.weights, slope.visible_bias, slope.hidden_bias)


@partial(jax.jit, static_argnames="num_samples")
def sample(key: Array, model: RBM, num_samples: int) -> Shaped[Array, "samples visible"]:
    """Independent draws from p(v)."""
    pick_key, draw_key = jax.random.split(key)
    probability = jax.nn.softmax(_log_weights(model))
    codes = jax.random.choice(pick_key, len(probability), (num_samples,), p=probability)
    if _sums_over_visible(model):
        return _decode_visible(model, codes)
    return sample_visible(draw_key, model, _decode_hidden(model, codes))


def _num_visible_states(model: RBM) -> int:
    return model.units.num_colours**model.num_visible


def _sums_over_visible(model: RBM) -> bool:
    return _num_visible_states(model) <= 2**model.num_hidden


def _digits(codes: Array, base: int, count: int) -> Array:
    return (codes[..., None] // base ** jnp.arange(count) % base).astype(STATE_DTYPE)


def _decode_visible(model: RBM, codes: Array) -> Array:
    return _digits(codes, model.units.num_colours, model.num_visible)


def _decode_hidden(model: RBM, codes: Array) -> Array:
    return _digits(codes, 2, model.num_hidden)


def _log_weights(model: RBM) -> Array:
    """−F of every state of the smaller layer."""
    if not is_enumerable(model):
        raise ValueError(
            f"an exact sum needs a layer with at most {MAX_STATES:,} states, and this model has "
            f"{model.num_visible} visible and {model.num_hidden} hidden units"
        )
    if _sums_over_visible(model):
        count = _num_visible_states(model)
        return _in_blocks(lambda n: -free_energy(model, _decode_visible(model, n)), count)
    count = 2**model.num_hidden
    return _in_blocks(lambda n: -hidden_free_energy(model, _decode_hidden(model, n)), count)


def _in_blocks(function: Callable[[Array], Array], count: int) -> Array:
    # The checkpoint keeps the memory of the derivative at one block, too.
    return lax.map(jax.checkpoint(function), jnp.arange(count), batch_size=_BLOCK)

"""Exact sums and exact samples, for models in which one layer is small.

Binary and Potts sites can be summed over. Only binary hidden units are summed over.
"""

import math
from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Float, Shaped

from rbmjax.core.stream import pick, uniform
from rbmjax.model.gradient import Statistics, as_statistics
from rbmjax.model.rbm import (
    RBM,
    free_energy,
    hidden_free_energy,
    require_binary_hidden,
    sample_visible,
)
from rbmjax.model.units import BINARY, STATE_DTYPE

MAX_STATES = 2**24
_BLOCK = 1024
_BRANCHES = 16  # Of each stage of a draw.


def is_enumerable(model: RBM) -> bool:
    """Whether one layer has at most `MAX_STATES` states."""
    return min(_num_visible_states(model), _num_hidden_states(model)) <= MAX_STATES


def num_terms(model: RBM) -> int:
    """The work of an exact sum: the states of the smaller layer times the units of the other."""
    if _sums_over_visible(model):
        return model.units.num_colours**model.num_visible * model.num_hidden
    return 2**model.num_hidden * model.visible_bias.size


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
    return as_statistics(slope)


@partial(jax.jit, static_argnames="num_samples")
def sample(key: Array, model: RBM, num_samples: int) -> Shaped[Array, "samples visible"]:
    """Independent draws from p(v)."""
    pick_key, draw_key = jax.random.split(key)
    codes = _draw_in_stages(pick_key, _log_weights(model), num_samples)
    if _sums_over_visible(model):
        return _decode_visible(model, codes)
    return sample_visible(draw_key, model, _decode_hidden(model, codes))


def _draw_in_stages(key: Array, log_weights: Array, num_samples: int) -> Array:
    """Indices by their weights: a sixteenth of the list, a sixteenth of that, and so on.

    One uniform has 23 bits, and a running sum in float32 has 24: too few to tell 2²⁴ states apart.
    """
    stages: list[Array] = []
    while len(log_weights) > 1:
        padding = 0, -len(log_weights) % _BRANCHES
        groups = jnp.pad(log_weights, padding, constant_values=-jnp.inf).reshape(-1, _BRANCHES)
        stages.insert(0, groups)
        log_weights = jax.nn.logsumexp(groups, 1)
    codes = jnp.zeros(num_samples, int)
    for groups, uniforms in zip(stages, uniform(key, (len(stages), num_samples)), strict=True):
        codes = _BRANCHES * codes + pick(uniforms, groups[codes])
    return codes


def _num_hidden_states(model: RBM) -> float:
    return 2**model.num_hidden if model.hidden_units == BINARY else math.inf


def _num_visible_states(model: RBM) -> float:
    return math.inf if model.units.is_real else model.units.num_colours**model.num_visible


def _sums_over_visible(model: RBM) -> bool:
    return not model.units.is_real and _num_visible_states(model) <= _num_hidden_states(model)


def _digits(codes: Array, base: int, count: int) -> Array:
    return (codes[..., None] // base ** jnp.arange(count) % base).astype(STATE_DTYPE)


def _decode_visible(model: RBM, codes: Array) -> Array:
    return _digits(codes, model.units.num_colours, model.num_visible)


def _decode_hidden(model: RBM, codes: Array) -> Array:
    return _digits(codes, 2, model.num_hidden)


def _log_weights(model: RBM) -> Array:
    """−F of every state of the smaller layer."""
    if not is_enumerable(model):
        require_binary_hidden(model, "an exact sum over the hidden states")
        raise ValueError(
            f"an exact sum needs a layer with at most {MAX_STATES:,} states, and this model has "
            f"{model.num_visible} visible and {model.num_hidden} hidden units"
        )
    if _sums_over_visible(model):
        count = int(_num_visible_states(model))
        return _in_blocks(lambda n: -free_energy(model, _decode_visible(model, n)), count)
    count = 2**model.num_hidden
    return _in_blocks(lambda n: -hidden_free_energy(model, _decode_hidden(model, n)), count)


def _in_blocks(function: Callable[[Array], Array], count: int) -> Array:
    # The checkpoint keeps the memory of the derivative at one block, too.
    return lax.map(jax.checkpoint(function), jnp.arange(count), batch_size=_BLOCK)

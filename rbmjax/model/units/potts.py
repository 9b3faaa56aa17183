"""Visible sites that take one of several colours."""

import math
from dataclasses import dataclass
from functools import reduce
from itertools import accumulate

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.scipy.special import entr
from jax.typing import ArrayLike, DTypeLike

from rbmjax.core import lookup
from rbmjax.core.product import matmul
from rbmjax.core.stream import compute_together, pick, uniform
from rbmjax.model.units.discrete import Discrete
from rbmjax.model.units.kind import STATE_DTYPE, Kind

_FEWEST_LOOKED_UP = 8  # Colours, from which looking rows up pays on a CPU at any size.


@jax.tree_util.register_static
@dataclass(frozen=True)
class Potts(Discrete, Kind):
    """Sites that take one of `num_colours` values, embedded as one-hot vectors.

    The sites of an alignment have an `alphabet`, with a letter for each colour and the gap first.
    """

    num_colours: int
    alphabet: str | None = None

    def __post_init__(self) -> None:
        if not 2 <= self.num_colours <= 256:
            raise ValueError(f"a Potts site has 2 to 256 colours, not {self.num_colours}")
        if self.alphabet is not None and len(self.alphabet) != self.num_colours:
            raise ValueError(f"the alphabet {self.alphabet} has not {self.num_colours} letters")

    @property
    def site_shape(self) -> tuple[int, ...]:
        return (self.num_colours,)

    def embed(self, state: ArrayLike, dtype: DTypeLike = jnp.float32) -> Array:
        return jax.nn.one_hot(state, self.num_colours, dtype=dtype)

    def project(self, state: ArrayLike, weights: Array) -> Array:
        """vW, for (sites, *q, hidden) weights."""
        num_rows = math.prod(np.shape(state)[:-1])
        if self.num_colours < _FEWEST_LOOKED_UP and not lookup.pays(num_rows, weights.shape):
            return _multiply_one_hot(state, weights)
        return lax.platform_dependent(state, weights, cpu=_look_up, default=_multiply_one_hot)

    def all_colours(self, values: np.ndarray) -> np.ndarray:
        """Parameters of shape (sites, *q, ...) as (sites, colours, ...)."""
        return values

    def total(self, values: Array) -> Array:
        """Sum over the axes of one site."""
        return values.sum(-1)

    def per_colour(self, values: Array) -> Array:
        """Make one value for each site broadcast against embeddings."""
        return values[..., None]

    def entropy(self, mean: Array) -> Array:
        return entr(mean).sum(-1)

    def input_variance(self, mean: Array, weights: Array) -> Array:
        """The variance of vW for each hidden unit, if the sites are independent."""
        squares = jnp.einsum("...ic,ich->...h", mean, weights**2, precision="highest")
        site_means = jnp.einsum("...ic,ich->...ih", mean, weights, precision="highest")
        return squares - (site_means**2).sum(-2)

    def mean(self, field: Array) -> Array:
        return jax.nn.softmax(field)

    def variance(self, field: Array) -> Array:
        """Of each entry of the embedding."""
        mean = self.mean(field)
        return mean * (1 - mean)

    def field_for(self, mean: Array) -> Array:
        """The inverse of `mean` that sums to zero over colours."""
        return jnp.log(mean) - jnp.log(mean).mean(-1, keepdims=True)

    def log_normalizer(self, field: Array) -> Array:
        return jax.nn.logsumexp(field, -1)

    def draw(self, key: Array, field: Array) -> Array:
        return pick(uniform(key, field.shape[:-1]), field).astype(STATE_DTYPE)

    def draw_from_means(self, key: Array, mean: Array) -> Array:
        return self.draw(key, jnp.log(mean))

    def project_columns(self, columns: Array, weights: Array) -> Array:
        """`project`, from (sites, chains) to (hidden, chains)."""
        return self.project(columns.T, weights).T

    def embed_columns(self, columns: Array, dtype: DTypeLike) -> list[Array]:
        return [(columns == colour).astype(dtype) for colour in range(self.num_colours)]

    def mean_columns(self, fields: list[Array]) -> list[Array]:
        weights = _colour_weights(fields)
        scale = 1 / reduce(jnp.add, weights)
        return [scale * weight for weight in weights]

    def variance_of_columns(self, field: Array) -> Array:
        mean = jax.nn.softmax(field, 1)
        return mean * (1 - mean)

    def draw_columns(self, key: Array, fields: list[Array]) -> Array:
        return self.choose(uniform(key, fields[0].shape, axis=0), _colour_weights(fields))

    def choose(self, uniforms: Array, means: list[Array]) -> Array:
        """A draw from means in columns, with a uniform for each site. They need not sum to one."""
        return _first_above(uniforms, list(accumulate(means)))

    def choose_and_average(
        self, uniforms: Array, field: Array, values: Array
    ) -> tuple[Array, Array]:
        """One site's draw from its (q, chains) field, and the means of (n, q) `values`."""
        count = self.num_colours
        (largest,) = compute_together((_largest(list(field)),))  # Once, not for each colour.
        triangle = np.tril(np.ones((count, count), field.dtype))
        sums = matmul(jnp.concatenate([triangle, values]), jnp.exp(field - largest))
        (colour,) = compute_together((_first_above(uniforms, list(sums[:count])),))
        return colour, sums[count:] / sums[count - 1]


def _first_above(uniforms: Array, cumulative: list[Array]) -> Array:
    mark = uniforms * cumulative[-1]
    below = [(x < mark).astype(jnp.int32) for x in cumulative[:-1]]
    return reduce(jnp.add, below).astype(STATE_DTYPE)


def _largest(fields: list[Array]) -> Array:
    """`maximum` would spend further instructions on passing a NaN along, as `exp` does anyway."""
    return reduce(lambda a, b: jnp.where(a > b, a, b), fields)


def _colour_weights(fields: list[Array]) -> list[Array]:
    largest = _largest(fields)
    return [jnp.exp(field - largest) for field in fields]


def _multiply_one_hot(state: ArrayLike, weights: Array) -> Array:
    embedded = jax.nn.one_hot(state, weights.shape[1], dtype=STATE_DTYPE)
    count = weights.shape[0] * weights.shape[1]
    flat = embedded.reshape(*embedded.shape[:-2], count)
    return matmul(flat, weights.reshape(count, weights.shape[2]))


def _look_up(state: Array, weights: Array) -> Array:
    columns = state.reshape(-1, len(weights)).T.astype(STATE_DTYPE)
    return lookup.add_rows(columns, weights).reshape(*state.shape[:-1], weights.shape[-1])

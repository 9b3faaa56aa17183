"""Kinds of unit. Everything that differs between binary and Potts sites is here.

A *state* holds one small integer per site. Its *embedding*, and the field that acts on it, have
the extra trailing axes ``site_shape``: none for a binary site, (q,) for a Potts site.

The fastest kernels work in *columns*, with chains on the last axis. There, embeddings, fields and
means are lists with an array for each entry of `site_shape`: one for a binary site, q for a Potts
site. On a CPU, sums written out over such a list are three times as fast as reductions.
"""

from dataclasses import dataclass
from functools import reduce
from itertools import accumulate

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.scipy.special import entr
from jax.typing import ArrayLike, DTypeLike

from rbmjax.core.stream import pick, uniform, with_uniforms

STATE_DTYPE = jnp.uint8

_FEWEST_LOOKED_UP = 8  # Colours, from which a CPU adds rows of W faster than it multiplies.


@dataclass(frozen=True)
class Binary:
    """Sites that are 0 or 1."""

    @property
    def num_colours(self) -> int:
        return 2

    @property
    def site_shape(self) -> tuple[int, ...]:
        return ()

    @property
    def alphabet(self) -> None:
        return None

    def embed(self, state: ArrayLike, dtype: DTypeLike = jnp.float32) -> Array:
        return jnp.asarray(state).astype(dtype)

    def project(self, state: ArrayLike, weights: Array) -> Array:
        """vW, for (sites, *q, hidden) weights."""
        return jnp.matmul(self.embed(state, weights.dtype), weights, precision="highest")

    def all_colours(self, values: np.ndarray) -> np.ndarray:
        """Parameters of shape (sites, *q, ...) as (sites, colours, ...)."""
        return np.stack([np.zeros_like(values), values], 1)

    def total(self, values: Array) -> Array:
        """Sum over the axes of one site."""
        return values

    def per_colour(self, values: Array) -> Array:
        """Make one value for each site broadcast against embeddings."""
        return values

    def entropy(self, mean: Array) -> Array:
        return entr(mean) + entr(1 - mean)

    def input_variance(self, mean: Array, weights: Array) -> Array:
        """The variance of vW for each hidden unit, if the sites are independent."""
        return jnp.matmul(mean * (1 - mean), weights**2, precision="highest")

    def mean(self, field: Array) -> Array:
        return jax.nn.sigmoid(field)

    def field_for(self, mean: Array) -> Array:
        """The inverse of `mean`."""
        return jnp.log(mean) - jnp.log1p(-mean)

    def log_normalizer(self, field: Array) -> Array:
        return jax.nn.softplus(field)

    def log_normalizer_change(self, old: Array, new: Array) -> Array:
        """That of `new` less that of `old`. One logarithm for both halves the time."""
        ratio = (1 + jnp.exp(-jnp.abs(new))) / (1 + jnp.exp(-jnp.abs(old)))
        return jnp.maximum(new, 0) - jnp.maximum(old, 0) + jnp.log(ratio)

    def draw(self, key: Array, field: Array) -> Array:
        return with_uniforms(key, _is_on, field)

    def draw_from_means(self, key: Array, mean: Array) -> Array:
        return with_uniforms(key, lambda u, p: self.choose(u, [p]), mean)

    def project_columns(self, columns: Array, weights: Array) -> Array:
        """`project`, from (sites, chains) to (hidden, chains)."""
        return jnp.matmul(weights.T, self.embed(columns, weights.dtype), precision="highest")

    def embed_columns(self, columns: Array, dtype: DTypeLike) -> list[Array]:
        return [self.embed(columns, dtype)]

    def mean_columns(self, fields: list[Array]) -> list[Array]:
        return [self.mean(*fields)]

    def draw_columns(self, key: Array, fields: list[Array]) -> Array:
        return with_uniforms(key, _is_on, fields[0], axis=0)

    def choose(self, uniforms: Array, means: list[Array]) -> Array:
        """A draw from means in columns, with a uniform for each site."""
        return (uniforms < means[0]).astype(STATE_DTYPE)


@dataclass(frozen=True)
class Potts:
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
        if self.num_colours < _FEWEST_LOOKED_UP:
            return _multiply_one_hot(state, weights)
        return lax.platform_dependent(state, weights, cpu=_add_rows, default=_multiply_one_hot)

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

    def field_for(self, mean: Array) -> Array:
        """The inverse of `mean` that sums to zero over colours."""
        return jnp.log(mean) - jnp.log(mean).mean(-1, keepdims=True)

    def log_normalizer(self, field: Array) -> Array:
        return jax.nn.logsumexp(field, -1)

    def log_normalizer_change(self, old: Array, new: Array) -> Array:
        """That of `new` less that of `old`."""
        return self.log_normalizer(new) - self.log_normalizer(old)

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

    def draw_columns(self, key: Array, fields: list[Array]) -> Array:
        return self.choose(uniform(key, fields[0].shape, axis=0), _colour_weights(fields))

    def choose(self, uniforms: Array, means: list[Array]) -> Array:
        """A draw from means in columns, with a uniform for each site. They need not sum to one."""
        *cumulative, total = accumulate(means)
        mark = uniforms * total
        return reduce(jnp.add, [(x < mark).astype(jnp.int32) for x in cumulative]).astype(
            STATE_DTYPE
        )


Units = Binary | Potts
BINARY = Binary()


def keep_clamped(clamped: Array | None, old: Array, new: Array) -> Array:
    """`new`, but `old` wherever a mask is given and true."""
    return new if clamped is None else jnp.where(clamped, old, new)


def _is_on(uniforms: Array, field: Array) -> Array:
    """u < sigmoid(field), without the division."""
    return (uniforms * (1 + jnp.exp(-field)) < 1).astype(STATE_DTYPE)


def _colour_weights(fields: list[Array]) -> list[Array]:
    largest = reduce(jnp.maximum, fields)
    return [jnp.exp(field - largest) for field in fields]


def _multiply_one_hot(state: ArrayLike, weights: Array) -> Array:
    embedded = jax.nn.one_hot(state, weights.shape[1], dtype=weights.dtype)
    return jnp.tensordot(embedded, weights, 2, precision="highest")


@jax.jit
def _add_rows(state: Array, weights: Array) -> Array:
    def add(total: Array, site: tuple[Array, Array]) -> tuple[Array, None]:
        rows, colours = site
        return total + jnp.take(rows, colours, axis=0, mode="clip"), None

    zeros = jnp.zeros((*state.shape[:-1], weights.shape[-1]), weights.dtype)
    return lax.scan(add, zeros, (weights, jnp.moveaxis(state, -1, 0).astype(jnp.int32)))[0]

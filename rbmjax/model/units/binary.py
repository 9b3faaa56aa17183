"""Units that are 0 or 1, in either layer."""

from dataclasses import dataclass
from typing import ClassVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.scipy.special import entr
from jax.typing import ArrayLike, DTypeLike
from scipy.special import logit

from rbmjax.core import lookup
from rbmjax.core.product import matmul, operand
from rbmjax.core.stream import with_uniforms
from rbmjax.model.units.discrete import Discrete
from rbmjax.model.units.kind import STATE_DTYPE, HiddenUnits


@jax.tree_util.register_static
@dataclass(frozen=True)
class Binary(Discrete, HiddenUnits):
    """Sites, or hidden units, that are 0 or 1."""

    name: ClassVar[str] = "binary"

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
        return jnp.asarray(state, dtype)

    def project(self, state: ArrayLike, weights: Array) -> Array:
        """vW, for (sites, *q, hidden) weights."""
        return matmul(operand(state, weights), weights)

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

    def variance(self, field: Array) -> Array:
        return jax.nn.sigmoid(field) * jax.nn.sigmoid(-field)

    def variance_at(self, mean: Array) -> Array:
        return mean * (1 - mean)

    def can_be(self, value: float) -> bool:
        return value in (0, 1)

    def draw_on_host(self, rng: np.random.Generator, field: np.ndarray) -> Array:
        return jnp.asarray((rng.logistic(field) > 0).astype(STATE_DTYPE))

    def field_on_host(self, mean: np.ndarray) -> np.ndarray:
        return logit(mean)

    def scatter(self, rng: np.random.Generator, count: int, num_hidden: int) -> np.ndarray:
        return rng.random((count, num_hidden)) < rng.random((count, 1))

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
        if columns.dtype != STATE_DTYPE or not lookup.pays(columns.shape[1], weights.shape):
            return _multiply(columns, weights)
        return lax.platform_dependent(columns, weights, cpu=_look_up, default=_multiply)

    def embed_columns(self, columns: Array, dtype: DTypeLike) -> list[Array]:
        return [self.embed(columns, dtype)]

    def mean_columns(self, fields: list[Array]) -> list[Array]:
        return [self.mean(*fields)]

    def variance_of_columns(self, field: Array) -> Array:
        """`variance`, for a field of the shape (sites, width, chains)."""
        return self.variance_at(self.mean(field))

    def draw_columns(self, key: Array, fields: list[Array]) -> Array:
        return with_uniforms(key, _is_on, fields[0], axis=0)

    def choose(self, uniforms: Array, means: list[Array]) -> Array:
        """A draw from means in columns, with a uniform for each site."""
        return (uniforms < means[0]).astype(STATE_DTYPE)


def _multiply(columns: Array, weights: Array) -> Array:
    return matmul(weights.T, operand(columns, weights))


def _look_up(columns: Array, weights: Array) -> Array:
    return lookup.add_rows(columns, jnp.stack([jnp.zeros_like(weights), weights], 1)).T


def _is_on(uniforms: Array, field: Array) -> Array:
    """u < sigmoid(field), without the division."""
    return (uniforms * (1 + jnp.exp(-field)) < 1).astype(STATE_DTYPE)

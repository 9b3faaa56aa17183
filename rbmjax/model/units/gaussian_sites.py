"""Visible sites that hold real numbers, and are Gaussian given the hidden units."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike, DTypeLike

from rbmjax.core.errors import InputError
from rbmjax.core.stream import normal
from rbmjax.model.units.kind import Kind


@dataclass(frozen=True, repr=False)
class Frame:
    """The origin and the unit of length of each site."""

    center: tuple[float, ...]
    scale: tuple[float, ...]

    @cached_property
    def arrays(self) -> np.ndarray:
        return np.array([self.center, self.scale])

    def __repr__(self) -> str:
        return f"Frame of {len(self.center):,} sites"


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class GaussianSites(Kind):
    """Real sites with U = precision x²/2, where x = (v − center) / scale is the embedding.

    States and densities are in the data's own units, and W and a act on x. The `frame` is fixed,
    and lets float32 serve data of any size. Without one, x is v. The `precision` is 1/σ², and is a
    leaf of the `RBM`. A data set has none, and `init_model` starts it at one.

    >>> units = GaussianSites.of_data([[10.0], [30.0]])
    >>> print(units.embed(np.array([30.0])))
    [1.]
    """

    precision: Array | None = None
    frame: Frame | None = field(default=None, metadata={"static": True})

    name: ClassVar[str] = "gaussian"
    is_real: ClassVar[bool] = True
    parameter_names: ClassVar[tuple[str, ...]] = ("precision",)
    site_shape: ClassVar[tuple[int, ...]] = ()
    alphabet: ClassVar[None] = None
    blank_mean: ClassVar[float] = 0.0

    @classmethod
    def of_data(cls, rows: ArrayLike, least_scale: float = 0.0) -> "GaussianSites":
        """With the frame in which each column has the mean 0 and the variance 1.

        No scale is below `least_scale` times the typical one, which a constant column gets.
        """
        rows = np.asarray(rows)
        center, scale = rows.mean(0, dtype=float), rows.std(0, dtype=float)
        varies = np.ptp(rows, axis=0) > 0
        typical = np.median(scale[varies]) if varies.any() else 1.0
        scale = np.where(varies, np.maximum(scale, least_scale * typical), typical)
        return cls.in_frame(center.astype(np.float32), scale.astype(np.float32))

    @classmethod
    def in_frame(cls, center: np.ndarray, scale: np.ndarray) -> "GaussianSites":
        return cls(None, Frame(tuple(center.tolist()), tuple(scale.tolist())))

    @property
    def center(self) -> np.ndarray:
        return np.zeros(()) if self.frame is None else self.frame.arrays[0]

    @property
    def scale(self) -> np.ndarray:
        return np.ones(()) if self.frame is None else self.frame.arrays[1]

    @property
    def num_colours(self) -> int:
        raise InputError("this needs binary or Potts sites, and these are Gaussian")

    def having(self, **parameters: Any) -> "GaussianSites":
        return replace(self, **parameters)

    def started(self, num_sites: int) -> "GaussianSites":
        """With first values for any parameters that it lacks."""
        return self.having(precision=jnp.ones(num_sites)) if self.precision is None else self

    def as_state(self, values: ArrayLike) -> Array:
        return jnp.asarray(values, float)

    def on_host(self, values: ArrayLike) -> np.ndarray:
        return np.asarray(values, jnp.result_type(float))

    def noise_on_host(self, rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
        return self.on_host(self.center + self.scale * rng.standard_normal(shape))

    def embed(self, state: ArrayLike, dtype: DTypeLike = jnp.float32) -> Array:
        center, scale = (jnp.asarray(x, dtype) for x in (self.center, self.scale))
        return (jnp.asarray(state, dtype) - center) / scale

    def state_at(self, embedded: Array) -> Array:
        """The inverse of `embed`."""
        center, scale = (jnp.asarray(x, embedded.dtype) for x in (self.center, self.scale))
        return self.as_state(center + scale * embedded)

    def project(self, state: ArrayLike, weights: Array) -> Array:
        return jnp.matmul(self.embed(state, weights.dtype), weights, precision="highest")

    def all_colours(self, values: np.ndarray) -> np.ndarray:
        """Parameters of shape (sites, ...) as their effects at x = ∓1."""
        return np.stack([-values, values], 1)

    def total(self, values: Array) -> Array:
        return values

    def per_colour(self, values: Array) -> Array:
        return values

    def usual_variance(self, mean: np.ndarray) -> np.ndarray:
        return np.ones_like(mean)

    def kept_inside(self, mean: Array, floor: float) -> Array:
        return mean

    def potential(self, state: ArrayLike) -> Array:
        return self.embed(state, self._variance.dtype) ** 2 / (2 * self._variance)

    def entropy(self, mean: Array) -> Array:
        """The entropy less ⟨U⟩."""
        return self._log_width - mean**2 / (2 * self._variance)

    def input_variance(self, mean: Array, weights: Array) -> Array:
        return jnp.matmul(self.variance(mean), weights**2, precision="highest")

    def log_normalizer(self, field: Array) -> Array:
        return self._log_width + self._variance * field**2 / 2

    def log_normalizer_change(self, old: Array, new: Array) -> Array:
        return self._variance * (new - old) * (new + old) / 2

    def mean(self, field: Array) -> Array:
        return self._variance * field

    def variance(self, field: Array) -> Array:
        return jnp.broadcast_to(self._variance, jnp.shape(field))

    def field_for(self, mean: Array) -> Array:
        return mean / self._variance

    def draw(self, key: Array, field: Array) -> Array:
        return self.draw_from_means(key, self.mean(field))

    def draw_from_means(self, key: Array, mean: Array) -> Array:
        mean = jnp.asarray(mean)
        noise = normal(key, mean)
        return self.state_at(mean + jnp.sqrt(self._variance) * noise)

    def project_columns(self, columns: Array, weights: Array) -> Array:
        return jnp.matmul(
            weights.T, *self.embed_columns(columns, weights.dtype), precision="highest"
        )

    def embed_columns(self, columns: Array, dtype: DTypeLike) -> list[Array]:
        center, scale = (jnp.asarray(x, dtype)[..., None] for x in (self.center, self.scale))
        return [(columns.astype(dtype) - center) / scale]

    def mean_columns(self, fields: list[Array]) -> list[Array]:
        return [self._variance[..., None] * fields[0]]

    def draw_columns(self, key: Array, fields: list[Array]) -> Array:
        (mean,), sigma = self.mean_columns(fields), jnp.sqrt(self._variance)[..., None]
        center, scale = (jnp.asarray(x, mean.dtype)[..., None] for x in (self.center, self.scale))
        return self.as_state(center + scale * (mean + sigma * normal(key, mean, axis=0)))

    @property
    def _variance(self) -> Array:
        return jnp.ones(()) if self.precision is None else 1 / jnp.asarray(self.precision)

    @property
    def _log_width(self) -> Array:
        own = jnp.log(2 * math.pi * self._variance) / 2
        return own + np.log(self.scale).astype(own.dtype)

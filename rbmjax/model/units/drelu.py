"""Double rectified linear hidden units (Tubiana, Cocco and Monasson, 2019)."""

from dataclasses import dataclass, field
from functools import partial
from typing import ClassVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from rbmjax.core.stream import uniform
from rbmjax.model.units import half_gaussian
from rbmjax.model.units.kind import HiddenUnits, no_units

_SEARCH_STEPS = 16


@dataclass(frozen=True)
class DReLU(HiddenUnits):
    """Real units with U(h) = gamma h²/2 + theta h, with one pair for h > 0 and one for h < 0.

    They start out Gaussian, and can learn to be rectified, sparse or two-peaked. ``DReLU()`` has no
    units yet, and is what `init_model` takes.
    """

    gamma_plus: Array = field(default_factory=no_units)
    theta_plus: Array = field(default_factory=no_units)
    gamma_minus: Array = field(default_factory=no_units)
    theta_minus: Array = field(default_factory=no_units)

    name: ClassVar[str] = "drelu"
    is_unbounded: ClassVar[bool] = True
    parameter_names: ClassVar[tuple[str, ...]] = (
        "gamma_plus",
        "theta_plus",
        "gamma_minus",
        "theta_minus",
    )
    curvature_names: ClassVar[tuple[str, ...]] = "gamma_plus", "gamma_minus"

    def potential(self, state: Array) -> Array:
        gamma = jnp.where(state > 0, self.gamma_plus, self.gamma_minus)
        return (gamma * state / 2 + jnp.where(state > 0, self.theta_plus, self.theta_minus)) * state

    def log_normalizer(self, field: Array) -> Array:
        return _log_normalizer(self._arrays, field)

    def mean(self, field: Array) -> Array:
        return _moments(self._arrays, field)[0]

    def variance(self, field: Array) -> Array:
        return _moments(self._arrays, field)[1]

    def field_for(self, mean: Array) -> Array:
        return _field_for(self._arrays, mean)

    def draw(self, key: Array, field: Array) -> Array:
        return _draw(key, self._arrays, field, -1)

    def draw_columns(self, key: Array, fields: list[Array]) -> Array:
        return _draw(key, tuple(x[:, None] for x in self._arrays), fields[0], 0)

    def grown(self, count: int) -> "DReLU":
        firsts = [np.ones(count, "float32"), np.zeros(count, "float32")] * 2
        return DReLU(*map(jnp.append, self._arrays, firsts))

    @property
    def _arrays(self) -> tuple[Array, ...]:
        return self.gamma_plus, self.theta_plus, self.gamma_minus, self.theta_minus


def _halves(arrays: tuple[Array, ...], field: Array) -> tuple[tuple[Array, ...], ...]:
    """For either side: the x of its half-Gaussian, h in units of that one's u, and its ln Z."""
    gamma_plus, theta_plus, gamma_minus, theta_minus = arrays
    scales = lax.rsqrt(gamma_plus), -lax.rsqrt(gamma_minus)
    depths = (theta_plus - field) * scales[0], (theta_minus - field) * scales[1]
    pairs = zip(depths, scales, strict=True)
    return (
        depths,
        scales,
        tuple(half_gaussian.log_normalizer(x) + jnp.log(abs(s)) for x, s in pairs),
    )


@jax.jit
def _log_normalizer(arrays: tuple[Array, ...], field: Array) -> Array:
    plus, minus = _halves(arrays, field)[2]
    return jnp.logaddexp(plus, minus)


@jax.jit
def _moments(arrays: tuple[Array, ...], field: Array) -> tuple[Array, Array]:
    (x, y), (up, down), (plus, minus) = _halves(arrays, field)
    p, q = jax.nn.sigmoid(plus - minus), jax.nn.sigmoid(minus - plus)
    high, low = up * half_gaussian.mean(x), down * half_gaussian.mean(y)
    within = p * up**2 * half_gaussian.variance(x) + q * down**2 * half_gaussian.variance(y)
    return p * high + q * low, within + p * q * (high - low) ** 2


@partial(jax.jit, static_argnames="axis")
def _draw(key: Array, arrays: tuple[Array, ...], field: Array, axis: int) -> Array:
    (x, y), (up, down), (plus, minus) = _halves(arrays, field)
    side, place = (uniform(k, x.shape, axis).astype(x.dtype) for k in jax.random.split(key))
    is_positive = side < jax.nn.sigmoid(plus - minus)
    return jnp.where(is_positive, up, down) * half_gaussian.draw(
        place, jnp.where(is_positive, x, y)
    )


@jax.jit
def _field_for(arrays: tuple[Array, ...], mean: Array) -> Array:
    """Newton's method inside a bracket. Derivatives pass through its last step only."""
    (gamma_plus, theta_plus, gamma_minus, theta_minus), wanted = fixed = lax.stop_gradient(
        (arrays, mean)
    )
    margin = 4 * jnp.sqrt(jnp.maximum(gamma_plus, gamma_minus))
    low = jnp.minimum(theta_plus, theta_minus) + gamma_minus * jnp.minimum(wanted, 0) - margin
    high = jnp.maximum(theta_plus, theta_minus) + gamma_plus * jnp.maximum(wanted, 0) + margin

    def narrow(number: Array, carry: tuple[Array, ...]) -> tuple[Array, ...]:
        low, field, high = carry
        found, slope = _moments(fixed[0], field)
        low, high = jnp.where(found < wanted, field, low), jnp.where(found < wanted, high, field)
        step = (wanted - found) / slope
        is_safe = abs(step) <= (high - low) / 2
        return low, jnp.where(is_safe, field + step, (low + high) / 2), high

    field = lax.fori_loop(0, _SEARCH_STEPS, narrow, (low, (low + high) / 2, high))[1]
    found, slope = _moments(arrays, field)
    return field + (mean - found) / lax.stop_gradient(slope)

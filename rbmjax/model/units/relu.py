"""Rectified linear hidden units."""

from dataclasses import dataclass, field
from typing import ClassVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from rbmjax.core.stream import uniform
from rbmjax.model.units import half_gaussian
from rbmjax.model.units.kind import HiddenUnits, no_units

_SMALLEST_MEAN, _NEWTON_STEPS = 1e-5, 5


@dataclass(frozen=True)
class ReLU(HiddenUnits):
    """Units h ≥ 0 with U(h) = gamma h²/2 + theta h. The mean rises with the input beyond theta.

    ``ReLU()`` has no units yet, and is what `init_model` takes.
    """

    gamma_plus: Array = field(default_factory=no_units)
    theta_plus: Array = field(default_factory=no_units)

    name: ClassVar[str] = "relu"
    is_unbounded: ClassVar[bool] = True
    parameter_names: ClassVar[tuple[str, ...]] = "gamma_plus", "theta_plus"
    curvature_names: ClassVar[tuple[str, ...]] = ("gamma_plus",)

    def potential(self, state: Array) -> Array:
        return (self.gamma_plus * state / 2 + self.theta_plus) * state

    def can_be(self, value: float) -> bool:
        return value >= 0

    def log_normalizer(self, field: Array) -> Array:
        return _log_normalizer(self._depth(field)) - jnp.log(self.gamma_plus) / 2

    def mean(self, field: Array) -> Array:
        return _mean(self._depth(field)) / jnp.sqrt(self.gamma_plus)

    def variance(self, field: Array) -> Array:
        return _variance(self._depth(field)) / self.gamma_plus

    def field_for(self, mean: Array) -> Array:
        root = jnp.sqrt(self.gamma_plus)
        return self.theta_plus - root * _depth_for(jnp.maximum(mean * root, _SMALLEST_MEAN))

    def draw(self, key: Array, field: Array) -> Array:
        return _draw(key, self._depth(field)) / jnp.sqrt(self.gamma_plus)

    def grown(self, count: int) -> "ReLU":
        ones, zeros = np.ones(count, "float32"), np.zeros(count, "float32")
        return ReLU(jnp.append(self.gamma_plus, ones), jnp.append(self.theta_plus, zeros))

    def _depth(self, field: Array) -> Array:
        return (self.theta_plus - field) / jnp.sqrt(self.gamma_plus)


# Compiled, since they are also called from the host.
_log_normalizer = jax.jit(half_gaussian.log_normalizer)
_mean, _variance = jax.jit(half_gaussian.mean), jax.jit(half_gaussian.variance)


@jax.jit
def _draw(key: Array, depth: Array) -> Array:
    return half_gaussian.draw(uniform(key, depth.shape).astype(depth.dtype), depth)


@jax.jit
def _depth_for(mean: Array) -> Array:
    """By Newton's method, which cannot fail on a convex function."""

    def improve(number: Array, depth: Array) -> Array:
        return depth + (half_gaussian.mean(depth) - mean) / half_gaussian.variance(depth)

    return jax.lax.fori_loop(0, _NEWTON_STEPS, improve, 1 / mean - mean - mean / (1 + mean**2))

"""Gaussian hidden units, which make an RBM a Hopfield model with the pair couplings W Wᵀ."""

import math
from dataclasses import dataclass
from typing import ClassVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from rbmjax.model.units.kind import HiddenUnits


@dataclass(frozen=True)
class Gaussian(HiddenUnits):
    """Real units with U(h) = h²/2. Given the sites, each is normal around its input."""

    name: ClassVar[str] = "gaussian"
    is_unbounded: ClassVar[bool] = True

    def potential(self, state: Array) -> Array:
        return jnp.square(state) / 2

    def log_normalizer(self, field: Array) -> Array:
        return (field**2 + math.log(2 * math.pi)) / 2

    def log_normalizer_change(self, old: Array, new: Array) -> Array:
        return (new - old) * (new + old) / 2

    def mean(self, field: Array) -> Array:
        return field

    def variance(self, field: Array) -> Array:
        return jnp.ones_like(field)

    def field_for(self, mean: Array) -> Array:
        return mean

    def draw(self, key: Array, field: Array) -> Array:
        return field + jax.random.normal(key, field.shape, field.dtype)

    def draw_on_host(self, rng: np.random.Generator, field: np.ndarray) -> Array:
        return self.as_state(rng.normal(field))

"""What binary and Potts sites share: their states are small integers, and their U is zero."""

from typing import Any, ClassVar, Self

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from rbmjax.model.units.kind import STATE_DTYPE


class Discrete:
    """A mixin for a kind with `num_colours`."""

    is_real: ClassVar[bool] = False
    parameter_names: ClassVar[tuple[str, ...]] = ()

    @property
    def blank_mean(self) -> float:
        """Of each entry of the embedding, in no field."""
        return 1 / self._count

    def having(self, **parameters: Any) -> Self:
        return self

    def started(self, num_sites: int) -> Self:
        return self

    def as_state(self, values: ArrayLike) -> Array:
        return jnp.asarray(values).astype(STATE_DTYPE)

    def on_host(self, values: ArrayLike) -> np.ndarray:
        """`as_state`, in NumPy."""
        return np.asarray(values, np.uint8)

    def noise_on_host(self, rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
        """States of which nothing is known."""
        return rng.integers(self._count, size=shape)

    def usual_variance(self, mean: np.ndarray) -> np.ndarray:
        """Of each entry of the embedding, in data with this mean."""
        return mean * (1 - mean)

    def kept_inside(self, mean: Array, floor: float) -> Array:
        """Means with a finite field: no probability is much below the `floor`."""
        return (mean + floor) / (1 + self._count * floor)

    def potential(self, state: ArrayLike) -> Array:
        return jnp.zeros(jnp.shape(state), jnp.float32)

    @property
    def _count(self) -> int:
        return self.num_colours  # type: ignore[attr-defined]

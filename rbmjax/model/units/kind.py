"""What a kind of unit supplies. Nothing outside this folder knows a sigmoid or a softplus.

A unit with the potential U, in the field I, takes the value x with the weight exp(xI − U(x)).
"""

from dataclasses import replace
from typing import Any, ClassVar, Protocol, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

STATE_DTYPE = jnp.uint8
"""Of binary and Potts states."""


def no_units() -> Array:
    """A parameter of a kind that has still to be `grown`."""
    return np.zeros(0, np.float32)  # type: ignore[return-value]


class Kind(Protocol):
    """The law of independent units in given fields, in either layer.

    A kind is a frozen dataclass. If it inherits from its protocol, it gets the methods that have a
    body here, and replaces them only to be faster.
    """

    def log_normalizer(self, field: Array) -> Array:
        """Γ(I) = ln Σ exp(xI − U(x)), of each unit."""

    def mean(self, field: Array) -> Array:
        """Γ'(I)."""

    def variance(self, field: Array) -> Array:
        """Γ''(I)."""

    def field_for(self, mean: Array) -> Array:
        """The inverse of `mean`."""

    def draw(self, key: Array, field: Array) -> Array:
        """A state of each unit."""

    def log_normalizer_change(self, old: Array, new: Array) -> Array:
        """That of `new` less that of `old`."""
        return self.log_normalizer(new) - self.log_normalizer(old)


class HiddenUnits(Kind, Protocol):
    """A kind for the hidden layer: one number for each unit, with the units on the last axis.

    The attributes that `parameter_names` lists are arrays of the shape (hidden,), on which U
    depends. They are further leaves of an `RBM`, so `jax.grad` of `free_energy` gives their
    gradient, and ladders stack them. The rest of the kind is static.

    A kind that `is_unbounded` is trained at unit variance. Its `curvature_names` are those of its
    parameters that multiply h², and stay positive. The others must multiply h.
    """

    name: ClassVar[str]
    is_unbounded: ClassVar[bool] = False
    parameter_names: ClassVar[tuple[str, ...]] = ()
    curvature_names: ClassVar[tuple[str, ...]] = ()

    def potential(self, state: Array) -> Array:
        """U(h), of each unit."""

    def can_be(self, value: float) -> bool:
        """Whether a unit can take this finite value."""
        return True

    def as_state(self, values: ArrayLike) -> Array:
        """`values` in the type that `draw` returns."""
        return jnp.asarray(values, float)

    def having(self, **parameters: Any) -> Self:
        """The same kind with other values of its parameters."""
        return replace(self, **parameters) if parameters else self  # type: ignore[type-var]

    def grown(self, count: int) -> Self:
        """The kind for `count` more units. One with parameters appends their first values."""
        return self

    def entropy(self, mean: Array) -> Array:
        """Γ(I) − I·mean, in the field I that gives this mean. That is the entropy less ⟨U⟩."""
        field = self.field_for(mean)
        return self.log_normalizer(field) - field * mean

    def variance_at(self, mean: Array) -> Array:
        """The variance in the field that gives this mean."""
        return self.variance(self.field_for(mean))

    def draw_on_host(self, rng: np.random.Generator, field: np.ndarray) -> Array:
        """`draw`, outside compiled code. A version in NumPy saves a compilation for each shape."""
        return self.draw(jax.random.key(rng.integers(2**31)), jnp.asarray(field))

    def field_on_host(self, mean: np.ndarray) -> np.ndarray:
        """The same for `field_for`."""
        return np.asarray(self.field_for(jnp.asarray(mean)))

    def scatter(self, rng: np.random.Generator, count: int, num_hidden: int) -> np.ndarray:
        """`count` layers from far and wide, from which to search for modes."""
        fields = 2 * (rng.standard_normal((count, num_hidden)) + rng.standard_normal((count, 1)))
        return np.asarray(self.mean(jnp.asarray(fields)))

    def mean_columns(self, fields: list[Array]) -> list[Array]:
        return [self.mean(field.T).T for field in fields]

    def draw_columns(self, key: Array, fields: list[Array]) -> Array:
        return self.draw(key, fields[0].T).T

"""Single-site Metropolis moves for any energy of a discrete state, tethered or free.

They sample ω(x) ∝ exp(−E(x) − α|m̂ − m(x)|²/2), for any order parameters m.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike
from jaxtyping import Float

from rbmjax.core.devices import split
from rbmjax.core.errors import InputError
from rbmjax.core.stream import uniform
from rbmjax.model.states import are_among
from rbmjax.tether import Tether

_PROBED = 32  # States.


class Info(NamedTuple):
    order: Float[Array, "*batch dims"]
    force: Float[Array, "*batch dims"]  # The mean of m̂ − m over the moves of the sweep.
    acceptance: Float[Array, "*batch"]


@dataclass(frozen=True)
class Metropolis:
    """The kernel ``(key, params, state, tether=None) -> (state, info)`` of your own model.

    A state is an integer array of shape (*batch, *shape), with colours from 0. A sweep has as many
    moves as there are sites. Each offers another colour to a random site and evaluates the whole
    energy, so the cost grows as the square of the sites. The first move is left out half the time:
    otherwise binary sites on a flat energy, where every move flips one, would keep their parity.

    Attributes:
        energy: ``energy(params, x)`` of one state, in units of the temperature. Any JAX function.
        order: ``order(x)``: one number, or a few of similar scale.
        shape: Of one state.
        num_colours: The values that a site can take.

    >>> kernel = Metropolis(lambda field, x: -field * x.sum(), jnp.mean, shape=(2, 3))
    >>> state, info = kernel(jax.random.key(0), 50.0, jnp.ones((4, 2, 3), int))
    >>> print(info.order[:, 0], info.acceptance)
    [1. 1. 1. 1.] [0. 0. 0. 0.]
    """

    energy: Callable[[Any, Array], ArrayLike]
    order: Callable[[Array], ArrayLike]
    shape: tuple[int, ...]
    num_colours: int = 2

    def __post_init__(self) -> None:
        object.__setattr__(self, "shape", tuple(np.atleast_1d(self.shape).tolist()))
        if self.num_colours < 2 or min(self.shape, default=0) < 1:
            raise InputError("a state needs at least one site, with at least two colours")

    @property
    def num_sites(self) -> int:
        return math.prod(self.shape)

    def __call__(
        self, key: Array, params: Any, state: ArrayLike, tether: Tether | None = None
    ) -> tuple[Array, Info]:
        """One sweep. Of the tether it uses the centres and the stiffness."""
        held = (0.0, 0.0) if tether is None else (tether.center, tether.stiffness)
        return _sweep(self, key, params, jnp.asarray(state), *held)

    def check(self, states: ArrayLike) -> np.ndarray:
        """A batch of states, as 32-bit integers."""
        states = np.asarray(states)
        if states.shape[1:] != self.shape or len(states) == 0:
            raise InputError(f"the states are (count, *{self.shape}), not {states.shape}")
        if not are_among(states, 0, self.num_colours - 1).all():
            raise InputError(
                f"the states must be integers from 0 to {self.num_colours - 1}. "
                "For spins, write 2 * x - 1 in the energy"
            )
        return states.astype(np.int32)

    def noise(self, key: Array, count: int) -> np.ndarray:
        return np.asarray(
            jax.random.randint(key, (count, *self.shape), 0, self.num_colours, "int32")
        )

    def uniform_states(self) -> np.ndarray:
        """For each colour, the state that has it everywhere."""
        return np.stack([np.full(self.shape, c, np.int32) for c in range(self.num_colours)])

    def orders(self, states: ArrayLike) -> np.ndarray:
        """m of a batch of states, (count, dims)."""
        return np.asarray(_orders(self, jnp.reshape(jnp.asarray(states), (-1, self.num_sites))))

    def directions(self) -> np.ndarray:
        """How far one site moves m, in the root mean square over noise: (dims, sites).

        For a linear m these are the sizes of its directions. They set the scale of the windows.
        """
        states = self.noise(jax.random.key(0), _PROBED).reshape(_PROBED, -1)

        def steps(site: Array) -> Array:
            moved = (states + (jnp.arange(self.num_sites) == site)) % self.num_colours
            return jnp.sqrt(((_orders(self, moved) - _orders(self, states)) ** 2).mean(0))

        sizes = np.asarray(lax.map(steps, jnp.arange(self.num_sites))).T
        if not (np.isfinite(sizes).all() and sizes.any(1).all()):
            raise InputError("each order parameter must be finite, and change with some site")
        return sizes


@partial(jax.jit, static_argnums=0)
def _orders(kernel: Metropolis, rows: Array) -> Array:
    values = jax.vmap(lambda row: jnp.ravel(kernel.order(row.reshape(kernel.shape))))(rows)
    return values.astype(float)


@partial(jax.jit, static_argnums=0)
def _sweep(
    kernel: Metropolis, key: Array, params: Any, state: Array, center: Any, stiffness: Any
) -> tuple[Array, Info]:
    count, batch = kernel.num_sites, state.shape[: state.ndim - len(kernel.shape)]
    if state.shape[len(batch) :] != kernel.shape:
        raise InputError(f"the state is (*batch, *{kernel.shape}), not {state.shape}")
    rows = split(state.reshape(-1, count).astype(jnp.int32))
    order = _orders(kernel, rows)
    center = jnp.broadcast_to(center, (*batch, order.shape[1])).reshape(order.shape)

    def energies(rows: Array) -> Array:
        values = jax.vmap(lambda row: kernel.energy(params, row.reshape(kernel.shape)))(rows)
        if jnp.size(values) != len(rows):
            raise InputError(f"the energy of a state is one number, not {jnp.shape(values)[1:]}")
        return jnp.ravel(values).astype(float)

    def move(carry: tuple, draws: tuple) -> tuple[tuple, tuple]:
        (rows, energy, order), (site, shift, threshold, is_made) = carry, draws
        shifted = rows + jnp.where(jnp.arange(count) == site[:, None], shift[:, None], 0)
        offer = jnp.where(shifted < kernel.num_colours, shifted, shifted - kernel.num_colours)
        new_energy, new_order = energies(offer), _orders(kernel, offer)
        pull = (stiffness * (new_order - order) * (center - (new_order + order) / 2)).sum(1)
        # A chain that starts in a forbidden state wanders until it finds an allowed one.
        accepted = (threshold < energy - new_energy + pull) | jnp.isposinf(energy)
        moved = accepted & is_made
        rows = jnp.where(moved[:, None], offer, rows)
        order = jnp.where(moved[:, None], new_order, order)
        return (rows, jnp.where(moved, new_energy, energy), order), (center - order, accepted)

    where, which, whether, coins = uniform(key, (4, count, len(rows)), axis=0)
    is_made = (jnp.arange(count) > 0)[:, None] | (coins < 0.5)
    sites, shifts = where * count, 1 + which * (kernel.num_colours - 1)
    draws = sites.astype(jnp.int32), shifts.astype(jnp.int32), jnp.log(whether), is_made
    (rows, _, order), (gaps, accepted) = lax.scan(move, (rows, energies(rows), order), draws)
    info = Info(order, gaps.mean(0), accepted.mean(0))
    info = jax.tree.map(lambda x: x.reshape((*batch, *x.shape[1:])), info)
    return rows.reshape(state.shape).astype(state.dtype), info

"""Ladders for parallel tempering: the paths that they climb, and where their levels stand."""

from collections.abc import Sequence
from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from rbmjax.core.errors import InputError
from rbmjax.core.memory import require_memory
from rbmjax.model import RBM, free_energy_change
from rbmjax.sampling import gibbs, tempering

_PILOT_CHAINS, _PILOT_STEPS = 128, 400
_LENGTH_PER_LEVEL = 0.9  # A deviation of ΔF at which about half the swaps are accepted.


def make_path(model: RBM, rows: np.ndarray | None, earlier: Sequence[RBM] = ()) -> RBM:
    """Models from one without weights up to `model`: through the `earlier` ones, or straight."""
    shapes = jax.tree.map(jnp.shape, model)
    if any(jax.tree.map(jnp.shape, other) != shapes for other in earlier):
        raise InputError("the models of a trajectory must all have the same shapes")
    if len(earlier) > 0:
        bottom = replace(earlier[0], weights=jnp.zeros_like(model.weights))
    else:
        mean = None if rows is None else model.units.embed(rows).mean(0)
        bottom = jax.jit(tempering.uncoupled)(model, mean)
    return jax.jit(tempering.stack)([bottom, *earlier, model])


def bottom_log_z(path: RBM) -> float:
    return float(sum(np.sum(np.asarray(x, float)) for x in _bottom_normalizers(path)))


def place_levels(key: Array, path: RBM, num_levels: int | None) -> np.ndarray:
    """Positions on the path, equally far apart in the deviation of ΔF that a pilot run measures."""
    last = len(path.weights) - 1
    positions = np.linspace(0, last, last * -(-_PILOT_STEPS // last) + 1)
    length = np.append(0, np.cumsum(np.asarray(_pilot(key, path, positions), float) + 1e-6))
    if not np.isfinite(length[-1]):
        raise InputError("the energies along the ladder overflow: use the method annealing")
    count = num_levels or int(length[-1] / _LENGTH_PER_LEVEL) + 3
    check_ladder(tempering.level(jax.device_get(path), 0), count, 1)
    return np.interp(np.linspace(0, length[-1], count), length, positions)


def check_ladder(model: RBM, num_levels: int, num_chains: int) -> None:
    """Refuse a ladder that is too short to swap, or too large for memory."""
    if num_levels < 2:
        raise InputError(f"a ladder needs two levels or more, not {num_levels}")
    # Three copies of the levels, and several float arrays over all units of all chains.
    units = model.visible_bias.size + model.num_hidden
    require_memory(
        num_levels * (12.0 * model.weights.size + 24.0 * num_chains * units),
        f"a ladder of {num_levels:,} levels with {num_chains:,} chains each",
        "lower the levels or the chains",
        InputError,
    )


@jax.jit
def _bottom_normalizers(path: RBM) -> tuple[Array, Array]:
    bottom = tempering.level(path, 0)
    return (
        bottom.units.log_normalizer(bottom.visible_bias),
        bottom.hidden_units.log_normalizer(bottom.hidden_bias),
    )


@jax.jit
def _pilot(key: Array, path: RBM, positions: Array) -> Array:
    def advance(chains: gibbs.State, inputs: tuple[Array, Array]) -> tuple[gibbs.State, Array]:
        pair = tempering.interpolate(path, inputs[1])
        here, there = tempering.level(pair, 0), tempering.level(pair, 1)
        chains, _ = gibbs.step(inputs[0], here, chains)
        return chains, free_energy_change(here, there, chains.visible).std()

    chains = gibbs.init(jnp.zeros((_PILOT_CHAINS, path.visible_bias.shape[1])), path.units)
    pairs = jnp.stack([positions[:-1], positions[1:]], axis=1)
    return lax.scan(advance, chains, (jax.random.split(key, len(pairs)), pairs))[1]

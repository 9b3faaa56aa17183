"""Persistent chains in windows, and their weights, for any tethered kernel.

Two things differ from a profile of a fixed model, because a gradient must be cheap and because
training exploits any error that stays the same from update to update.

- Each chain's centre wanders through its window's cell. The coarse grid's quadrature error, which
  is nats on a sharp barrier, then averages to zero.
- As the learning rate falls, the forces are averaged over more and more updates. Noise in ln p(m̂)
  would exaggerate the differences between the weights of clusters.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from scipy.spatial import KDTree

from rbmjax import tether
from rbmjax.core.blocks import take
from rbmjax.core.devices import on_each_device, replicate, share
from rbmjax.tether import Kernel, Tether
from rbmjax.training.windows.layout import Layout

_ROUND_TRIP = 12.5  # Updates in which a centre crosses its cell and returns, along the first axis.
_LONGEST_MEMORY = 50  # Updates.
_SWEEPS_AFTER_MOVE = 10


class TetheredState(NamedTuple):
    chains: Any  # The kernel's state.
    directions: Array
    layout: Layout
    phase: Array  # (chains, dims): how far each centre is on its round trip.
    force: Array  # (windows, dims): the running mean over each cell,
    slope: Array  # and that of its derivative.
    num_averaged: Array  # Updates since the layout was made.
    anchor: Any = None  # Of an RBM: the masses that annealing has measured.


def fill(
    key: Array,
    kernel: Kernel,
    params: Any,
    directions: np.ndarray,
    layout: Layout,
    states: Any,
    order: np.ndarray,
) -> TetheredState:
    """Start each chain from the state whose `order` is nearest, and let it reach its window."""
    phase_key, sweep_key = jax.random.split(key)
    centers = layout.windows.centers[layout.window_of]
    chains = take(states, KDTree(order).query(centers)[1])
    held = Tether(directions, centers, layout.windows.stiffness)
    chains, force = tether.time_average(
        sweep_key, kernel, params, chains, held, _SWEEPS_AFTER_MOVE, _record_force
    )
    phase, zeros = jax.random.uniform(phase_key, centers.shape), jnp.zeros_like(force)
    directions, layout = jax.tree.map(jnp.asarray, (directions, layout))
    return TetheredState(chains, directions, layout, phase, zeros, zeros, jnp.zeros((), jnp.int32))


def weigh(
    key: Array,
    kernel: Kernel,
    params: Any,
    state: TetheredState,
    num_sweeps: int,
    pace: Array | float,
) -> tuple[TetheredState, Array, dict[str, Array]]:
    """Sweep. Returns the state, weights with which its chains follow the model, and metrics."""
    state, measured = sweep_windows(key, kernel, params, state, num_sweeps)
    return integrate_forces(state, share(measured)[0], pace)


def sweep_windows(
    key: Array, kernel: Kernel, params: Any, state: TetheredState, num_sweeps: int
) -> tuple[TetheredState, Array]:
    """The first half of `weigh`. It gives each chain's mean force, and devices exchange nothing."""
    windows, window_of, _ = state.layout
    # Periods in golden ratios never repeat a path through the cell.
    phase = (state.phase + 0.618 ** jnp.arange(len(state.directions)) / _ROUND_TRIP) % 1
    state = state._replace(phase=replicate(phase))
    held = Tether(state.directions, windows.centers[window_of] + _offset(state), windows.stiffness)
    chains, measured = tether.time_average(
        key, kernel, params, state.chains, held, num_sweeps, _record_force
    )
    return state._replace(chains=chains), measured


def integrate_forces(
    state: TetheredState, measured: Array, pace: Array | float
) -> tuple[TetheredState, Array, dict[str, Array]]:
    """The second half. Each device has all the forces and repeats it, which spares messages."""
    new, weights, metrics = on_each_device(_integrate, state._replace(chains=None), measured, pace)
    return new._replace(chains=state.chains), weights, metrics


def _integrate(
    state: TetheredState, measured: Array, pace: Array | float
) -> tuple[TetheredState, Array, dict[str, Array]]:
    (windows, window_of, count), offset = state.layout, _offset(state)
    novelty = jnp.maximum(jnp.cbrt(pace), 1 / jnp.minimum(state.num_averaged + 1, _LONGEST_MEMORY))

    def running_mean(old: Array, of_chains: Array) -> Array:
        new = jax.ops.segment_sum(of_chains / count[window_of, None], window_of, len(count))
        return (old + novelty * (new - old)).astype(old.dtype)

    force = running_mean(state.force, measured)
    # Regression on the offset, whose variance is spacing²/12. With this slope the rule of
    # `integrate` is exact for the mean of Ω over each cell, however sharp the barriers.
    slope = running_mean(
        state.slope, (measured - force[window_of]) * offset * 12 / windows.spacing**2
    )
    log_weight = tether.integrate(windows, force, slope)[window_of] - jnp.log(count[window_of])
    weights = jax.nn.softmax(log_weight - (windows.stiffness * force[window_of] * offset).sum(1))
    metrics = {
        "effective_chains": 1 / (weights**2).sum(),
        "edge_mass": (weights * windows.on_edge[window_of]).sum(),
    }
    state = state._replace(force=force, slope=slope, num_averaged=state.num_averaged + 1)
    return state, weights, metrics


def _offset(state: TetheredState) -> Array:
    """Of each chain's centre from that of its window."""
    return state.layout.windows.spacing * (jnp.abs(2 * state.phase - 1) - 0.5)


def _record_force(params: Any, state: Any, info: Any, held: Tether) -> Array:
    return info.force

"""The model term by Tethered Monte Carlo: ⟨O⟩ = ∫ p(m̂) ⟨O⟩_m̂, with persistent chains.

Three things differ from a profile of a fixed model, because a gradient must be cheap and because
training exploits any error that stays the same from update to update.

- Each chain's centre wanders through its window's cell. The coarse grid's quadrature error, which
  is nats on a sharp barrier, then averages to zero.
- As the learning rate falls, the forces are averaged over more and more updates. Noise in ln p(m̂)
  would exaggerate the differences between the weights of clusters.
- Scouts look for modes outside the windows, where nothing pushes back on them.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from scipy.spatial import KDTree

from rbmjax import tether
from rbmjax.analysis.directions import Directions, choose_directions
from rbmjax.analysis.modes import scout
from rbmjax.errors import InputError, require_positive
from rbmjax.model import RBM, statistics
from rbmjax.sampling import tethered as kernel
from rbmjax.tether import Tether
from rbmjax.tether.memory import require_memory
from rbmjax.training.estimator import Estimator, ModelTerm
from rbmjax.training.layout import Layout, default_chains, is_inside, lay_out

_ROUND_TRIP = 12.5  # Updates in which a centre crosses its cell and returns, along the first axis.
_LONGEST_MEMORY = 50  # Updates.
_NEGLIGIBLE = 10.0  # Nats below the best mode, at which a scout's find is ignored.
_KNOWN_SCOUTS = 128
_SWEEPS_AFTER_MOVE = 10


class TetheredState(NamedTuple):
    chains: kernel.State
    directions: Array
    layout: Layout
    phase: Array  # (chains, dims): how far each centre is on its round trip.
    force: Array  # (windows, dims): the running mean over each cell,
    slope: Array  # and that of its derivative.
    num_averaged: Array  # Updates since the layout was made.


def tethered(
    num_chains: int | None = None,
    num_sweeps: int = 1,
    *,
    directions: Directions | None = None,
    num_dims: int | None = None,
    stiffness: float | None = None,
    spacing: float | None = None,
) -> Estimator:
    """Chains held in windows that cover the data, weighted by the p(m̂) that their forces give.

    Args:
        num_chains: In all windows together. By default 400 to 3,000, as the data's extent needs.
        num_sweeps: Per update.
        directions: ``"data"`` (the default), or your own vectors.
        num_dims: How many directions. By default, those above a gap in the spectrum, up to four.
        stiffness: α. By default 100 times the sites.
        spacing: Between windows. By default as fine as the chains allow.
    """
    require_positive(num_chains=num_chains, num_sweeps=num_sweeps)
    require_positive(num_dims=num_dims, stiffness=stiffness, spacing=spacing)
    if isinstance(directions, str) and directions == "weights":
        raise InputError("an untrained model's weights give no directions: use 'data' or your own")

    def init(key: Array, model: RBM, rows: np.ndarray) -> TetheredState:
        chosen = choose_directions(model, rows, directions, num_dims)
        points = _order(model, chosen, rows)
        count = num_chains or default_chains(chosen, points, spacing)
        require_memory(
            40.0 * count * (model.visible_bias.size + model.num_hidden),
            f"a grid of {count:,} chains",
            "lower the chains or the dims, or widen the spacing",
            InputError,
        )
        alpha = stiffness or tether.default_stiffness(chosen, per_site=100)
        layout = lay_out(chosen, points, points[:0], count, alpha, spacing)
        return _fill(key, model, chosen, layout, rows)

    def step(
        key: Array, model: RBM, state: TetheredState, batch: Array, pace: Array
    ) -> tuple[TetheredState, ModelTerm]:
        return _step(key, model, state, num_sweeps, pace)

    def revise(key: Array, model: RBM, state: TetheredState, rows: np.ndarray) -> TetheredState:
        return _follow_modes(key, model, state, rows, spacing)

    return Estimator(init, step, revise)


def _step(
    key: Array, model: RBM, state: TetheredState, num_sweeps: int, pace: Array
) -> tuple[TetheredState, ModelTerm]:
    windows, window_of, count = state.layout
    # Periods in golden ratios never repeat a path through the cell.
    phase = (state.phase + 0.618 ** jnp.arange(len(state.directions)) / _ROUND_TRIP) % 1
    offset = windows.spacing * (jnp.abs(2 * phase - 1) - 0.5)
    held = Tether(state.directions, windows.centers[window_of] + offset, windows.stiffness)
    chains, measured = tether.time_average(
        key, kernel.step, model, state.chains, held, num_sweeps, _record_force
    )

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
    state = state._replace(
        chains=chains, phase=phase, force=force, slope=slope, num_averaged=state.num_averaged + 1
    )
    return state, ModelTerm(statistics(model, chains.visible, weights), metrics)


def _follow_modes(
    key: Array, model: RBM, state: TetheredState, rows: np.ndarray, spacing: float | None
) -> TetheredState:
    """Lay the windows out afresh if a mode that may carry weight lies outside them."""
    scout_key, fill_key = jax.random.split(key)
    layout, directions, visible = jax.device_get((state.layout, state.directions, *state.chains))
    known = visible[np.linspace(0, len(visible) - 1, _KNOWN_SCOUTS).astype(int)]
    found, _, bound = jax.device_get(scout(scout_key, model, directions, known))
    found = found[bound > bound.max() - _NEGLIGIBLE]
    modes = _order(model, directions, found)
    if is_inside(layout, modes).all():
        return state
    points, stiffness = _order(model, directions, rows), layout.windows.stiffness
    layout = lay_out(directions, points, modes, len(visible), stiffness, spacing)
    return _fill(fill_key, model, directions, layout, np.concatenate([visible, found]))


def _fill(
    key: Array, model: RBM, directions: np.ndarray, layout: Layout, states: np.ndarray
) -> TetheredState:
    """Start each chain from the nearest of `states`, and let it reach its window."""
    phase_key, sweep_key = jax.random.split(key)
    centers = layout.windows.centers[layout.window_of]
    chains = kernel.init(states[KDTree(_order(model, directions, states)).query(centers)[1]])
    held = Tether(directions, centers, layout.windows.stiffness)
    chains, force = tether.time_average(
        sweep_key, kernel.step, model, chains, held, _SWEEPS_AFTER_MOVE, _record_force
    )
    phase, zeros = jax.random.uniform(phase_key, centers.shape), jnp.zeros_like(force)
    directions, layout = jax.tree.map(jnp.asarray, (directions, layout))
    return TetheredState(chains, directions, layout, phase, zeros, zeros, jnp.zeros((), jnp.int32))


def _order(model: RBM, directions: np.ndarray, visible: np.ndarray) -> np.ndarray:
    return tether.order_parameters(directions, model.units.embed(visible))


def _record_force(model: RBM, state: kernel.State, info: kernel.Info, held: Tether) -> Array:
    return info.force

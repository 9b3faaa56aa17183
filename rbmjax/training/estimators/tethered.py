"""The model term by Tethered Monte Carlo: ⟨O⟩ = ∫ p(m̂) ⟨O⟩_m̂, with persistent chains.

Scouts look for modes outside the windows, where nothing pushes back on them.
"""

import jax
import numpy as np
from jax import Array

from rbmjax import tether
from rbmjax.core.devices import share
from rbmjax.core.errors import InputError, require_positive
from rbmjax.core.memory import require_memory
from rbmjax.model import RBM
from rbmjax.modes import Clusters, Components
from rbmjax.modes.directions import Directions, choose_directions
from rbmjax.modes.search import scout
from rbmjax.sampling import tethered as sweeps
from rbmjax.tether import Kernel
from rbmjax.training.estimator import Estimator, Method, ModelTerm
from rbmjax.training.estimators import anchor
from rbmjax.training.windows.layout import Layout, default_chains, is_inside, lay_out
from rbmjax.training.windows.weighing import TetheredState, fill, integrate_forces, sweep_windows

_NEGLIGIBLE = 10.0  # Nats below the best mode, at which a scout's find is ignored.
_KNOWN_SCOUTS = 128


def tethered(
    num_chains: int | None = None,
    num_sweeps: int = 1,
    *,
    directions: Directions | None = None,
    num_dims: int | None = None,
    stiffness: float | None = None,
    spacing: float | None = None,
    kernel: Kernel | None = None,
) -> Estimator:
    """Chains held in windows that cover the data, weighted by the p(m̂) that their forces give.

    Args:
        num_chains: In all windows together. By default 400 to 3,000, as the data's extent needs.
        num_sweeps: Per update.
        directions: ``"data"`` (the default), or your own vectors.
        num_dims: How many directions. By default, those above a gap in the spectrum, up to four.
        stiffness: α. By default 100 times the sites.
        spacing: Between windows. By default as fine as the chains allow.
        kernel: A tethered sweep in the place of `sampling.tethered.step`.
    """
    require_positive(num_chains=num_chains, num_sweeps=num_sweeps)
    require_positive(num_dims=num_dims, stiffness=stiffness, spacing=spacing)
    if isinstance(directions, str) and directions == "weights":
        raise InputError("an untrained model's weights give no directions: use 'data' or your own")

    sweep = kernel or sweeps.step

    def init(
        key: Array,
        model: RBM,
        rows: np.ndarray,
        components: Components | None = None,
        clusters: Clusters | None = None,
    ) -> TetheredState:
        chosen = choose_directions(model, rows, directions, num_dims, components)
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
        state = _fill(key, sweep, model, chosen, layout, rows)
        return state._replace(anchor=anchor.init(model, rows, clusters))

    def step(
        key: Array, model: RBM, state: TetheredState, batch: Array, pace: Array
    ) -> tuple[TetheredState, ModelTerm]:
        state, forces = sweep_windows(key, sweep, model, state, num_sweeps)
        visible = state.chains.visible
        forces, *cells = share(forces, *anchor.locate(model, state.anchor, visible, batch))
        state, weights, metrics = integrate_forces(state, forces, pace)
        held, term = anchor.model_term(model, state.anchor, visible, weights, batch, pace, cells)
        return state._replace(anchor=held), term._replace(metrics=metrics)

    def revise(
        key: Array,
        model: RBM,
        state: TetheredState,
        rows: np.ndarray,
        clusters: Clusters | None = None,
    ) -> TetheredState:
        state = _follow_modes(key, sweep, model, state, rows, spacing)
        return anchor.revise(jax.random.fold_in(key, 2), model, state, rows, clusters)

    return Estimator(init, step, revise)


def _follow_modes(
    key: Array,
    kernel: Kernel,
    model: RBM,
    state: TetheredState,
    rows: np.ndarray,
    spacing: float | None,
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
    filled = _fill(fill_key, kernel, model, directions, layout, np.concatenate([visible, found]))
    return filled._replace(anchor=state.anchor)


def _fill(
    key: Array,
    kernel: Kernel,
    model: RBM,
    directions: np.ndarray,
    layout: Layout,
    states: np.ndarray,
) -> TetheredState:
    order = _order(model, directions, states)
    return fill(key, kernel, model, directions, layout, sweeps.init(states, model.units), order)


def _order(model: RBM, directions: np.ndarray, visible: np.ndarray) -> np.ndarray:
    return tether.order_parameters(directions, model.units.embed(visible))


METHOD = Method(tethered, balance=True)

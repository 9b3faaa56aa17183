"""The model term by tempering along the training trajectory (Béreux et al., arXiv 2405.15376).

Only the last two levels run: the model, and a frozen earlier one whose chains are drawn afresh from
a reservoir of its equilibrium samples.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array, lax

from rbmjax.analysis.equilibrium.ladder import check_ladder
from rbmjax.core.errors import require_positive
from rbmjax.model import RBM
from rbmjax.modes import Clusters
from rbmjax.sampling import gibbs, run, tempering
from rbmjax.training.estimator import Estimator, Method, ModelTerm
from rbmjax.training.estimators import anchor

_FREEZE_AT, _COLLAPSE_AT = 0.3, 0.1  # Acceptances.
_RESERVOIR = 10  # Times the chains.
_SWAPS_PER_SAMPLE = 3
_RECOVERY = 1.1  # Of the rate, with every level that is frozen in good order.
_VISITORS = 0.01  # The share of the chains that start again from the data in a full update.


class TrajectoryState(NamedTuple):
    chains: Array  # (chains, visible)
    frozen: RBM
    reservoir: Array  # (10 x chains, visible)
    rate: Array
    num_levels: Array
    anchor: anchor.Anchor


def ptt(num_chains: int = 500, num_sweeps: int = 2) -> Estimator:
    """Chains that swap with equilibrium samples of an earlier model, after every sweep.

    When the acceptance falls to 0.3 the model is frozen as the next level. If it collapses, the
    model goes back to the last level and the rate is halved. The first level is the first model,
    whose samples are the data after a few sweeps.
    """
    require_positive(num_chains=num_chains, num_sweeps=num_sweeps)

    def init(
        key: Array, model: RBM, rows: np.ndarray, clusters: Clusters | None = None
    ) -> TrajectoryState:
        check_ladder(model, 2, num_chains)
        pick_key, sweep_key = jax.random.split(key)
        chains = gibbs.init(jax.random.choice(pick_key, rows, (_RESERVOIR * num_chains,)))
        visible = run(sweep_key, gibbs.step, model, chains, num_sweeps=10)[0].visible
        held = anchor.init(model, rows, clusters)
        return TrajectoryState(
            visible[:num_chains], model, visible, jnp.ones(()), jnp.int32(1), held
        )

    def step(
        key: Array, model: RBM, state: TrajectoryState, batch: Array | None, pace: Array
    ) -> tuple[TrajectoryState, ModelTerm]:
        visit_key, swap_key, freeze_key = jax.random.split(key, 3)
        if batch is not None:
            state = state._replace(chains=_visit(visit_key, state.chains, batch, _VISITORS * pace))
        chains, acceptance = _swap(swap_key, model, state, num_sweeps)
        state = state._replace(chains=chains)
        collapsed = ~(acceptance >= _COLLAPSE_AT)
        state = lax.switch(
            jnp.where(collapsed, 2, acceptance < _FREEZE_AT),
            [lambda: state, lambda: _freeze(freeze_key, model, state), lambda: _go_back(state)],
        )
        model = optax.tree.where(collapsed, state.frozen, model)
        metrics = {"acceptance": acceptance, "levels": state.num_levels, "rate_factor": state.rate}
        held, term = anchor.model_statistics(model, state.anchor, state.chains, None, pace)
        return state._replace(anchor=held), ModelTerm(term, metrics, model, state.rate)

    return Estimator(init, step, anchor.revise)


def _visit(key: Array, chains: Array, batch: Array, share: Array) -> Array:
    """Move a `share` of the chains to rows of the data.

    A mode that the reservoir lacks is out of the chains' reach, and the data would raise it without
    bound. A visitor is swapped out at once, unless its mode has risen since the last level.
    """
    pick_key, row_key = jax.random.split(key)
    visitors = jax.random.choice(row_key, batch, chains.shape[:1]).astype(chains.dtype)
    return jnp.where(jax.random.bernoulli(pick_key, share, (len(chains), 1)), visitors, chains)


def _swap(key: Array, model: RBM, state: TrajectoryState, num_sweeps: int) -> tuple[Array, Array]:
    """The chains after `num_sweeps` sweeps and swaps, and the acceptance of the last ones."""
    ladder = tempering.stack([state.frozen, model])

    def sweep(chains: Array, key: Array) -> tuple[Array, Array]:
        pick_key, step_key = jax.random.split(key)
        lower = jax.random.choice(pick_key, state.reservoir, chains.shape[:1])
        both, info = tempering.step(step_key, ladder, tempering.init(jnp.stack([lower, chains])))
        return both.visible[1], info.acceptance.mean()

    chains, acceptance = lax.scan(sweep, state.chains, jax.random.split(key, num_sweeps))
    return chains, acceptance[-1]


def _freeze(key: Array, model: RBM, state: TrajectoryState) -> TrajectoryState:
    def collect(chains: Array, key: Array) -> tuple[Array, Array]:
        chains, _ = _swap(key, model, state._replace(chains=chains), _SWAPS_PER_SAMPLE)
        return chains, chains

    chains, samples = lax.scan(collect, state.chains, jax.random.split(key, _RESERVOIR + 1))
    reservoir = samples[1:].reshape(state.reservoir.shape)
    rate = jnp.minimum(1, _RECOVERY * state.rate)
    return TrajectoryState(chains, model, reservoir, rate, state.num_levels + 1, state.anchor)


def _go_back(state: TrajectoryState) -> TrajectoryState:
    return state._replace(chains=state.reservoir[-len(state.chains) :], rate=state.rate / 2)


METHOD = Method(ptt)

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
from rbmjax.modes import Clusters, find_clusters
from rbmjax.sampling import gibbs, run, tempering
from rbmjax.sampling import jump as kernel
from rbmjax.training.estimator import Estimator, Method, ModelTerm
from rbmjax.training.estimators import anchor, jump

_SLOWEST = 0.1  # The share of the chains by whose acceptance the levels go.
_FREEZE_AT, _COLLAPSE_AT = 0.2, 0.01  # That acceptance.
_PARTNERS = 64  # Over which the acceptance of one chain is averaged.
_RESERVOIR = 10  # Times the chains.
_SWAPS_PER_SAMPLE = 3
_RECOVERY = 1.1  # Of the rate, with every level that is frozen in good order.


class TrajectoryState(NamedTuple):
    chains: Array  # (chains, visible)
    frozen: RBM
    reservoir: Array  # (10 x chains, visible)
    rate: Array
    num_levels: Array
    anchor: anchor.Anchor
    jumps: jump.JumpState  # Without chains of its own.


def ptt(num_chains: int = 500, num_sweeps: int = 2) -> Estimator:
    """Chains that swap with equilibrium samples of an earlier model, after every sweep.

    When the acceptance of the slowest tenth of the chains falls to 0.2, the model is frozen as the
    next level. The mean acceptance would hide a cluster whose chains no longer swap at all. If it
    collapses, the model goes back to the last level and the rate is halved. The first level is the
    first model, whose samples are the data after a few sweeps.
    """
    require_positive(num_chains=num_chains, num_sweeps=num_sweeps)

    def init(
        key: Array, model: RBM, rows: np.ndarray, clusters: Clusters | None = None
    ) -> TrajectoryState:
        check_ladder(model, 2, num_chains)
        pick_key, sweep_key = jax.random.split(key)
        chains = gibbs.init(
            jax.random.choice(pick_key, rows, (_RESERVOIR * num_chains,)), model.units
        )
        visible = run(sweep_key, gibbs.step, model, chains, num_sweeps=10)[0].visible
        clusters = clusters or find_clusters(model.units.embed(rows))
        held = anchor.init(model, rows, clusters)
        jumps = jump.start(pick_key, model, rows, clusters.partition(), 1)
        jumps = jumps._replace(chains=None)  # type: ignore[arg-type]
        return TrajectoryState(
            visible[:num_chains], model, visible, jnp.ones(()), jnp.int32(1), held, jumps
        )

    def step(
        key: Array, model: RBM, state: TrajectoryState, batch: Array | None, pace: Array
    ) -> tuple[TrajectoryState, ModelTerm]:
        move_key, freeze_key = jax.random.split(key)
        if batch is not None:
            state = state._replace(jumps=jump.follow_data(model, state.jumps, batch))
        chains, chances = _move(move_key, model, state, num_sweeps)
        state, slowest = state._replace(chains=chains), jnp.quantile(chances, _SLOWEST)
        collapsed = ~(slowest >= _COLLAPSE_AT)
        state = lax.switch(
            jnp.where(collapsed, 2, slowest < _FREEZE_AT),
            [lambda: state, lambda: _freeze(freeze_key, model, state), lambda: _go_back(state)],
        )
        model = optax.tree.where(collapsed, state.frozen, model)
        metrics = {"acceptance": chances.mean(), "slowest_acceptance": slowest}
        metrics |= {"levels": state.num_levels, "rate_factor": state.rate}
        held, term = anchor.model_term(model, state.anchor, state.chains, None, batch, pace)
        term = term._replace(metrics=metrics, model=model, rate=state.rate)
        return state._replace(anchor=held), term

    return Estimator(init, step, _revise)


def _revise(
    key: Array,
    model: RBM,
    state: TrajectoryState,
    rows: np.ndarray,
    clusters: Clusters | None = None,
) -> TrajectoryState:
    jumps = jump.send_scouts(jax.random.fold_in(key, 0), model, state.jumps, rows)
    return anchor.revise(key, model, state._replace(jumps=jumps), rows, clusters)


def _move(key: Array, model: RBM, state: TrajectoryState, num_sweeps: int) -> tuple[Array, Array]:
    """The chains after a jump, sweeps and swaps, and each one's chance of the last swap.

    The jump reaches modes that have risen since the last level, and that its reservoir lacks.
    """
    jump_key, sweep_key = jax.random.split(key)
    ladder = tempering.stack([state.frozen, model])
    proposal = jump.proposal_of(model, state.jumps)
    chains = kernel.step(jump_key, model, gibbs.State(state.chains), proposal)[0].visible

    def sweep(chains: Array, key: Array) -> tuple[Array, Array]:
        pick_key, step_key = jax.random.split(key)
        lower = jax.random.choice(pick_key, state.reservoir, chains.shape[:1])
        both, info = tempering.step(
            step_key, ladder, tempering.init(jnp.stack([lower, chains]), ladder.units)
        )
        gaps = info.rise_of_upper[0, :, None] - info.rise_of_lower[0, :_PARTNERS]
        return both.visible[1], jnp.exp(jnp.minimum(gaps, 0)).mean(1)

    chains, chances = lax.scan(sweep, chains, jax.random.split(sweep_key, num_sweeps))
    return chains, chances[-1]


def _freeze(key: Array, model: RBM, state: TrajectoryState) -> TrajectoryState:
    def collect(chains: Array, key: Array) -> tuple[Array, Array]:
        chains, _ = _move(key, model, state._replace(chains=chains), _SWAPS_PER_SAMPLE)
        return chains, chains

    chains, samples = lax.scan(collect, state.chains, jax.random.split(key, _RESERVOIR + 1))
    reservoir = samples[1:].reshape(state.reservoir.shape)
    rate = jnp.minimum(1, _RECOVERY * state.rate)
    return state._replace(
        chains=chains, frozen=model, reservoir=reservoir, rate=rate, num_levels=state.num_levels + 1
    )


def _go_back(state: TrajectoryState) -> TrajectoryState:
    return state._replace(chains=state.reservoir[-len(state.chains) :], rate=state.rate / 2)


METHOD = Method(ptt, balance=True)

"""The model term from persistent chains that jump between the clusters of the data.

At the maximum of the likelihood the hidden layer has about the same law under the model as under
the data. A mixture fitted to the data's hidden means is therefore a good proposal, and since no
chain has a say in it, the jumps are exact Metropolis moves.

A model also grows modes that the data lack, such as the mirror image of a cluster. Nothing pushes
back on those unless chains reach them, so scouts look for them and add them to the proposal.
"""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from scipy.special import softmax

from rbmjax.core.errors import require_positive
from rbmjax.core.product import matmul
from rbmjax.core.stream import host_generator
from rbmjax.model import RBM, hidden_mean, statistics
from rbmjax.model.rbm import features, resting_mean
from rbmjax.modes.clusters import NUM_CELLS, Cells, Clusters, find_clusters
from rbmjax.modes.search import scout
from rbmjax.sampling import gibbs, run
from rbmjax.sampling import jump as kernel
from rbmjax.tether.directions import MAX_CHOSEN_DIMS
from rbmjax.training.estimator import Estimator, Method, ModelTerm

_MEMORY = 0.7  # Of the hidden means, from one batch to the next.
_FEWEST_ROWS = 125  # Of a batch, that the proposal learns from.
_BLURRED, _SCOUTED = 0.1, 0.15  # The shares of proposals that stray, and that follow the scouts.
_NUM_MODES = 16


class JumpState(NamedTuple):
    chains: kernel.State
    cells: Cells
    totals: Array  # (cells, hidden): the running sum of the data's hidden means,
    counts: Array  # (cells,): and of its rows.
    modes: Array  # (modes, visible): a state in each of the best modes that the scouts found,
    scouted: kernel.Proposal  # and a component for each.


def jump(
    num_chains: int = 500,
    num_sweeps: int = 1,
    num_components: int = NUM_CELLS,
    jumping: float = 1.0,
) -> Estimator:
    """PCD with jumps of the hidden layer. It needs no order parameter.

    A jump costs as much as the rest of an update. In each, the share `jumping` of the chains takes
    its turn to jump. With hundreds of strongly correlated hidden units the jumps are refused, and
    the method is plain PCD. The metric `acceptance` shows that.
    """
    require_positive(num_chains=num_chains, num_sweeps=num_sweeps)
    require_positive(num_components=num_components, jumping=jumping)
    count = math.ceil(min(jumping, 1) * num_chains)

    def sweep(key: Array, model: RBM, chains: kernel.State, proposal: kernel.Proposal) -> tuple:
        jump_key, gibbs_key = jax.random.split(key)
        jumped, info = kernel.step(jump_key, model, kernel.State(chains.visible[:count]), proposal)
        if count == num_chains:
            return jumped, info
        others, _ = gibbs.step(gibbs_key, model, kernel.State(chains.visible[count:]))
        return kernel.State(jnp.concatenate([others.visible, jumped.visible])), info

    def init(
        key: Array, model: RBM, rows: np.ndarray, clusters: Clusters | None = None
    ) -> JumpState:
        cells = (clusters or find_clusters(model.units.embed(rows))).partition(num_components)
        return start(key, model, rows, cells, num_chains)

    def step(
        key: Array, model: RBM, state: JumpState, batch: Array, pace: Array
    ) -> tuple[JumpState, ModelTerm]:
        # Shuffled, since a small training set is its own batch, and may be sorted by cluster.
        batch = batch[np.random.default_rng(0).permutation(len(batch))[: max(count, _FEWEST_ROWS)]]
        state = follow_data(model, state, batch)
        chains, accepted = run(
            key,
            sweep,
            model,
            state.chains,
            proposal_of(model, state),
            num_sweeps=num_sweeps,
            record=_record_acceptance,
        )
        term = ModelTerm(statistics(model, chains.visible), {"acceptance": accepted.mean()})
        return state._replace(chains=chains), term

    return Estimator(init, step, send_scouts)


def start(key: Array, model: RBM, rows: np.ndarray, cells: Cells, num_chains: int) -> JumpState:
    """Chains at rows of the data, and a proposal that has still to see any."""
    chains = kernel.init(host_generator(key).choice(rows, num_chains), model.units)
    totals = np.zeros((len(cells.centers), model.num_hidden), model.weights.dtype)
    modes = jnp.asarray(np.resize(rows, (_NUM_MODES, rows.shape[1])), chains.visible.dtype)
    scouted = _at_modes(model, np.asarray(jax.jit(hidden_mean)(model, modes)), np.zeros(_NUM_MODES))
    return JumpState(chains, cells, jnp.array(totals), jnp.array(totals[:, 0]), modes, scouted)


def follow_data(
    model: RBM, state: JumpState, batch: Array, memory: float | Array = _MEMORY
) -> JumpState:
    """Add the batch's hidden means to those of their cells, of which the share `memory` stays."""
    membership = state.cells.membership(features(model, batch))
    return state._replace(
        totals=memory * state.totals + matmul(membership.T, hidden_mean(model, batch)),
        counts=memory * state.counts + membership.sum(0),
    )


def send_scouts(key: Array, model: RBM, state: JumpState, rows: np.ndarray) -> JumpState:
    """Keep the best distinct modes. The chains have no part in this either."""
    axes = np.asarray(state.cells.axes)[:MAX_CHOSEN_DIMS].reshape(-1, *model.visible_bias.shape)
    finds = scout(key, model, axes / np.sqrt(model.num_visible), np.asarray(state.modes))
    visible, hidden, bound = (np.asarray(x) for x in finds)
    distinct: list[np.intp] = []
    is_open = np.ones(len(bound), bool)
    while is_open.any() and len(distinct) < _NUM_MODES:
        distinct.append(np.where(is_open, bound, -np.inf).argmax())
        is_open &= np.abs(hidden - hidden[distinct[-1]]).max(1) > 0.3
    best = np.resize(distinct, _NUM_MODES)
    scouted = _at_modes(model, hidden[best], bound[best])
    return state._replace(modes=jnp.asarray(visible[best]), scouted=scouted)


def _at_modes(model: RBM, hidden: np.ndarray, bound: np.ndarray) -> kernel.Proposal:
    weights = (softmax(bound) + 1 / len(bound)) / 2
    # The modes move on before the scouts go out again.
    mean = 0.04 * np.asarray(resting_mean(model)) + 0.96 * hidden
    arrays = np.log(weights), model.hidden_units.field_on_host(mean)
    return kernel.Proposal(*(jnp.asarray(x, hidden.dtype) for x in arrays))


def proposal_of(model: RBM, state: JumpState) -> kernel.Proposal:
    """The cells, the same blurred, and the scouts' modes."""
    totals, counts, scouted = state.totals, state.counts, state.scouted
    kind, resting = model.hidden_units, resting_mean(model)
    mean = (totals + 0.5 * resting) / (counts[:, None] + 0.5)
    weights = jax.nn.log_softmax(jnp.log(counts + 0.3 * counts.mean()))
    parts = [
        (weights + math.log(1 - _BLURRED - _SCOUTED), kind.field_for(mean)),
        (weights + math.log(_BLURRED), kind.field_for(0.3 * resting + 0.7 * mean)),
        (scouted.log_weights + math.log(_SCOUTED), scouted.hidden_field),
    ]
    return kernel.Proposal(*map(jnp.concatenate, zip(*parts, strict=True)))


def _record_acceptance(state: kernel.State, info: kernel.Info) -> Array:
    return info.accepted


METHOD = Method(jump)

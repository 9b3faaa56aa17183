"""The model term from persistent chains that jump between the clusters of the data.

At the maximum of the likelihood the hidden layer has about the same law under the model as under
the data. A mixture fitted to the data's hidden means is therefore a good proposal, and since no
chain has a say in it, the jumps are exact Metropolis moves.
"""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from rbmjax.analysis.clustering import Cells, partition
from rbmjax.errors import require_positive
from rbmjax.model import RBM, hidden_mean, statistics
from rbmjax.model.rbm import features, matmul
from rbmjax.model.units import BINARY
from rbmjax.sampling import gibbs, run
from rbmjax.sampling import jump as kernel
from rbmjax.training.estimator import Estimator, ModelTerm

_MEMORY = 0.7  # Of the hidden means, from one batch to the next.
_FEWEST_ROWS = 125  # Of a batch, that the proposal learns from.
_BLURRED = 0.1  # The share of proposals that stray, and find the modes that the data lack.


class JumpState(NamedTuple):
    chains: kernel.State
    cells: Cells
    totals: Array  # (cells, hidden): the running sum of the data's hidden means,
    counts: Array  # (cells,): and of its rows.


def jump(
    num_chains: int = 500, num_sweeps: int = 1, num_components: int = 32, jumping: float = 1.0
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

    def init(key: Array, model: RBM, rows: np.ndarray) -> JumpState:
        cells = partition(model.units.embed(rows), num_components)
        chains = kernel.init(jax.random.choice(key, rows, (num_chains,)))
        totals = jnp.zeros((len(cells.centers), model.num_hidden), model.weights.dtype)
        return JumpState(chains, cells, totals, totals[:, 0])

    def step(
        key: Array, model: RBM, state: JumpState, batch: Array, pace: Array
    ) -> tuple[JumpState, ModelTerm]:
        batch = batch[: max(count, _FEWEST_ROWS)]
        membership = state.cells.membership(features(model, batch))
        totals = _MEMORY * state.totals + matmul(membership.T, hidden_mean(model, batch))
        counts = _MEMORY * state.counts + membership.sum(0)
        chains, accepted = run(
            key,
            sweep,
            model,
            state.chains,
            _proposal(totals, counts),
            num_sweeps=num_sweeps,
            record=_record_acceptance,
        )
        term = ModelTerm(statistics(model, chains.visible), {"acceptance": accepted.mean()})
        return JumpState(chains, state.cells, totals, counts), term

    return Estimator(init, step)


def _proposal(totals: Array, counts: Array) -> kernel.Proposal:
    mean = (totals + 0.25) / (counts[:, None] + 0.5)
    weights = counts + 0.3 * counts.mean()
    return kernel.Proposal(
        jnp.log(jnp.concatenate([(1 - _BLURRED) * weights, _BLURRED * weights]) / weights.sum()),
        BINARY.field_for(jnp.concatenate([mean, 0.15 + 0.7 * mean])),
    )


def _record_acceptance(state: kernel.State, info: kernel.Info) -> Array:
    return info.accepted

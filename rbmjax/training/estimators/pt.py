"""The model term by parallel tempering in temperature."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from rbmjax.analysis.equilibrium.ladder import check_ladder
from rbmjax.core.errors import require_positive
from rbmjax.model import RBM
from rbmjax.modes import Clusters
from rbmjax.sampling import run, tempering
from rbmjax.training.estimator import Estimator, Method, ModelTerm
from rbmjax.training.estimators import anchor

_ADAPTATION = 0.02  # The share of the way to an even ladder that one update goes.


class TemperatureState(NamedTuple):
    chains: tempering.State
    betas: Array
    mean: Array  # Of the data. The hottest level has independent sites with this mean.
    anchor: anchor.Anchor


def pt(num_chains: int = 200, num_sweeps: int = 1, num_levels: int = 10) -> Estimator:
    """Persistent chains on each of `num_levels` temperatures, which move to even out the swaps.

    It fails where a cluster appears suddenly on cooling: the swaps look healthy, and no state
    makes the round trip through that cluster.
    """
    require_positive(num_chains=num_chains, num_sweeps=num_sweeps)

    def init(
        key: Array, model: RBM, rows: np.ndarray, clusters: Clusters | None = None
    ) -> TemperatureState:
        check_ladder(model, num_levels, num_chains)
        chains = tempering.init(jax.random.choice(key, rows, (num_levels, num_chains)), model.units)
        mean = model.units.embed(rows, model.weights.dtype).mean(0)
        betas = jnp.linspace(0, 1, num_levels)
        return TemperatureState(chains, betas, mean, anchor.init(model, rows, clusters))

    def step(
        key: Array, model: RBM, state: TemperatureState, batch: Array, pace: Array
    ) -> tuple[TemperatureState, ModelTerm]:
        ladder = tempering.temperature_ladder(model, state.betas, state.mean)
        chains, (acceptance, trips) = run(
            key, tempering.step, ladder, state.chains, num_sweeps=num_sweeps, record=_record
        )
        acceptance = acceptance.mean(0)
        even = tempering.even_out(state.betas, acceptance, num_levels)
        betas = state.betas + _ADAPTATION * (even - state.betas)
        metrics = {"acceptance": acceptance.min(), "round_trips": trips.mean()}
        held, term = anchor.model_term(model, state.anchor, chains.visible[-1], None, batch, pace)
        return TemperatureState(chains, betas, state.mean, held), term._replace(metrics=metrics)

    return Estimator(init, step, anchor.revise)


def _record(state: tempering.State, info: tempering.Info) -> tuple[Array, Array]:
    return info.acceptance.mean(1), info.round_trip


METHOD = Method(pt)

"""The model term from the TAP equations (Gabrié, Tramel and Krzakala, 2015)."""

from jax import Array

from rbmjax.analysis.dynamics.short_runs import Procedure, Start, start_field
from rbmjax.core.devices import split
from rbmjax.core.errors import require_positive
from rbmjax.model import RBM, expansion
from rbmjax.sampling import mean_field, run
from rbmjax.sampling import tap as kernel
from rbmjax.training.estimator import Estimator, Method, ModelTerm
from rbmjax.training.estimators.plain_chains import batch_states, fresh_states


def tap(
    num_chains: int = 500,
    num_sweeps: int = 10,
    chain_start: Start = "noise",
    damping: float = mean_field.DAMPING,
) -> Estimator:
    """Means that start afresh, and follow the damped TAP equations for `num_sweeps` iterations.

    The start is `noise`, independent sites with the data's `means`, or the batch of `data`. Once
    the weights are strong, the model gives good samples under these dynamics only.
    """
    require_positive(num_chains=num_chains)
    Procedure("tap", num_sweeps, chain_start, damping)  # It checks these.

    def step(
        key: Array, model: RBM, field: Array, batch: Array, pace: Array
    ) -> tuple[Array, ModelTerm]:
        if chain_start == "data":
            starts = batch_states(key, batch, num_chains)
        else:
            starts = fresh_states(key, model, field, num_chains)
        means = kernel.init(model, split(starts))
        means, change = run(
            key, kernel.step, model, means, None, damping, num_sweeps=num_sweeps, record=_change
        )
        return field, ModelTerm(expansion.statistics(model, means), {"change": change[-1]})

    return Estimator(lambda key, model, rows: start_field(model, chain_start, rows), step)


def _change(state: kernel.State, info: kernel.Info) -> Array:
    return info.change.mean()


METHOD = Method(
    tap,
    warning="The model learns for the TAP dynamics: replay them, with sample --method replay.",
    procedure=lambda own: Procedure("tap", own["num_sweeps"], own["chain_start"], own["damping"]),
)

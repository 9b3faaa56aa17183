"""The model term from a few Gibbs sweeps that start afresh in every update."""

from jax import Array, random

from rbmjax.analysis.dynamics.short_runs import Procedure, start_field
from rbmjax.core.errors import require_choice, require_positive
from rbmjax.model import RBM
from rbmjax.training.estimator import Estimator, Method, ModelTerm
from rbmjax.training.estimators.plain_chains import PlainKernel, fresh_states, sweep_from


def rdm(
    num_chains: int = 500,
    num_sweeps: int = 10,
    chain_start: str = "noise",
    *,
    kernel: PlainKernel | None = None,
) -> Estimator:
    """Chains start afresh. The model learns to give data after `num_sweeps` sweeps from there.

    The start is uniform `noise`, or independent sites with the data's `means`.
    A `kernel` takes the place of `gibbs.step`.
    """
    require_positive(num_chains=num_chains, num_sweeps=num_sweeps)
    require_choice(("noise", "means"), chain_start=chain_start)

    def step(
        key: Array, model: RBM, field: Array, batch: Array, pace: Array
    ) -> tuple[Array, ModelTerm]:
        noise_key, sweep_key = random.split(key)
        starts = fresh_states(noise_key, model, field, num_chains)
        return field, sweep_from(sweep_key, kernel, model, starts, num_sweeps)[1]

    return Estimator(lambda key, model, rows: start_field(model, chain_start, rows), step)


METHOD = Method(
    rdm,
    warning="The model learns a sampling procedure: replay it, with sample --method replay.",
    procedure=lambda own: Procedure("gibbs", own["num_sweeps"], own["chain_start"]),
)

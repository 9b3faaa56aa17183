"""The model term from a few Gibbs sweeps that start at the data."""

from jax import Array

from rbmjax.analysis import Procedure
from rbmjax.core.errors import require_positive
from rbmjax.model import RBM
from rbmjax.training.estimator import Estimator, Method, ModelTerm
from rbmjax.training.estimators.plain_chains import PlainKernel, batch_states, sweep_from


def cd(
    num_chains: int | None = None, num_sweeps: int = 10, *, kernel: PlainKernel | None = None
) -> Estimator:
    """Contrastive divergence: chains start at the rows of the batch, by default one at each.

    A `kernel` takes the place of `gibbs.step`.
    """
    require_positive(num_chains=num_chains, num_sweeps=num_sweeps)

    def step(
        key: Array, model: RBM, state: None, batch: Array, pace: Array
    ) -> tuple[None, ModelTerm]:
        starts = batch_states(key, batch, num_chains or len(batch))
        return None, sweep_from(key, kernel, model, starts, num_sweeps)[1]

    return Estimator(lambda key, model, rows: None, step)


METHOD = Method(
    cd,
    warning="The model learns to leave the data where they are, and may give nothing from noise.",
    procedure=lambda own: Procedure("gibbs", own["num_sweeps"], "data"),
    starts_at_batch=True,
)

"""The model term from a few Gibbs sweeps of chains that persist from update to update."""

import numpy as np
from jax import Array, random

from rbmjax.analysis.dynamics.short_runs import start_field
from rbmjax.core.errors import require_choice, require_positive
from rbmjax.model import RBM
from rbmjax.sampling import gibbs
from rbmjax.training.estimator import Estimator, Method, ModelTerm
from rbmjax.training.estimators.plain_chains import PlainKernel, fresh_states, sweep_from


def pcd(
    num_chains: int = 500,
    num_sweeps: int = 10,
    chain_start: str = "noise",
    *,
    kernel: PlainKernel | None = None,
) -> Estimator:
    """Persistent contrastive divergence: chains go on from where they were.

    On clustered data they stop crossing between clusters, and the weights of these come out wrong.
    They first start from `noise`, from sites with the data's `means`, or from the `data`.
    A `kernel` takes the place of `gibbs.step`.
    """
    require_positive(num_chains=num_chains, num_sweeps=num_sweeps)
    require_choice(("noise", "means", "data"), chain_start=chain_start)

    def init(key: Array, model: RBM, rows: np.ndarray) -> gibbs.State:
        if chain_start == "data":
            return gibbs.init(random.choice(key, rows, (num_chains,)), model.units)
        field = start_field(model, chain_start, rows)
        return gibbs.State(fresh_states(key, model, field, num_chains))

    def step(
        key: Array, model: RBM, state: gibbs.State, batch: Array, pace: Array
    ) -> tuple[gibbs.State, ModelTerm]:
        return sweep_from(key, kernel, model, state.visible, num_sweeps)

    return Estimator(init, step)


METHOD = Method(
    pcd,
    warning="Its persistent chains may lag behind the model: trust the verdict, not their looks.",
    from_trained={"chain_start": "data"},  # From noise, they would miss the model's modes.
)

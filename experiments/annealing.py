"""Each cluster's share of Z, by annealed importance sampling. It uses no tether.

Every cluster has its own annealing path, from a product law with that cluster's means, so no chain
has to cross a barrier. A mode far from all the data would be missed.
"""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from rbmjax import RBM
from rbmjax.model import Binary, free_energy, hidden_field
from rbmjax.sampling import gibbs


@partial(jax.jit, static_argnames=("num_chains", "num_steps"))
def anneal(
    key: Array, model: RBM, rows: np.ndarray, num_chains: int = 256, num_steps: int = 3000
) -> tuple[Array, Array]:
    """End states and log-weights. The mean weight of those in a region is its share of Z."""
    mean = (rows.sum(0) + 0.5) / (len(rows) + 1)
    base = RBM(0 * model.weights, Binary().field_for(mean), hidden_field(model, mean))

    def between(step: Array) -> RBM:
        return jax.tree.map(lambda a, b: a + (b - a) * step / num_steps, base, model)

    def advance(step: Array, carry: tuple[gibbs.State, Array]) -> tuple[gibbs.State, Array]:
        state, log_weight = carry
        before, after = between(step - 1), between(step)
        log_weight += free_energy(before, state.visible) - free_energy(after, state.visible)
        return gibbs.step(jax.random.fold_in(key, step), after, state)[0], log_weight

    start = gibbs.init(
        jax.random.bernoulli(jax.random.fold_in(key, 0), mean, (num_chains, len(mean)))
    )
    state, gained = jax.lax.fori_loop(1, num_steps + 1, advance, (start, jnp.zeros(num_chains)))
    log_z = jax.nn.softplus(base.visible_bias).sum() + jax.nn.softplus(base.hidden_bias).sum()
    return state.visible, log_z + gained

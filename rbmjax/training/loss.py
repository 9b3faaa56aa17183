"""The likelihood as a loss, for an RBM inside a larger model and its optimiser."""

from dataclasses import replace

import jax
from jax import Array, lax
from jaxtyping import Shaped

from rbmjax.model import RBM, Statistics, free_energy
from rbmjax.model.gradient import KindStatistics
from rbmjax.training.estimator import ModelTerm


def likelihood_loss(
    model: RBM, batch: Shaped[Array, "*batch visible"], model_term: Statistics | ModelTerm
) -> Array:
    """A scalar whose gradient is that of the mean of −ln p over the batch.

    `model_term` is ⟨vh⟩, ⟨v⟩ and ⟨h⟩ under the model, or an estimator's `ModelTerm`. It is the
    gradient of ln Z, and is not differentiated. The value is the mean free energy: −ln p less ln Z.
    For binary units the batch may be real, and the gradient reaches it too.

    >>> import jax, jax.numpy as jnp
    >>> from rbmjax.model import statistics
    >>> model = RBM(jnp.zeros((2, 1)), jnp.zeros(2), jnp.zeros(1))
    >>> chains, batch = jnp.array([[0, 1], [1, 0]]), jnp.array([[1, 1], [1, 0]])
    >>> print(jax.grad(likelihood_loss)(model, batch, statistics(model, chains)).visible_bias)
    [-0.5  0. ]
    """
    found = model_term.statistics if isinstance(model_term, ModelTerm) else model_term
    if not isinstance(found, KindStatistics):  # Then any parameters of the kind are held fixed.
        fixed = lax.stop_gradient(model)
        model = replace(model, units=fixed.units, hidden_units=fixed.hidden_units)
    pairs = zip(jax.tree.leaves(lax.stop_gradient(found)), jax.tree.leaves(model), strict=False)
    log_z = sum((mean * (x - lax.stop_gradient(x))).sum() for mean, x in pairs)  # Up to its value.
    return free_energy(model, batch).mean() + log_z

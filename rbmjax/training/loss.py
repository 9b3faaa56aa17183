"""The likelihood as a loss, for an RBM inside a larger model and its optimiser."""

from dataclasses import replace

from jax import Array, lax
from jaxtyping import Shaped

from rbmjax.model import RBM, Statistics, free_energy


def likelihood_loss(
    model: RBM, batch: Shaped[Array, "*batch visible"], model_term: Statistics
) -> Array:
    """A scalar whose gradient is that of the mean of −ln p over the batch.

    `model_term` is ⟨vh⟩, ⟨v⟩ and ⟨h⟩ under the model, from any estimator. It is the gradient of
    ln Z, and is not differentiated. The value is the mean free energy: −ln p less ln Z. For binary
    units the batch may be real, and the gradient reaches it too.

    >>> import jax, jax.numpy as jnp
    >>> from rbmjax.model import statistics
    >>> model = RBM(jnp.zeros((2, 1)), jnp.zeros(2), jnp.zeros(1))
    >>> chains, batch = jnp.array([[0, 1], [1, 0]]), jnp.array([[1, 1], [1, 0]])
    >>> print(jax.grad(likelihood_loss)(model, batch, statistics(model, chains)).visible_bias)
    [-0.5  0. ]
    """
    # The model term says nothing of the hidden units' own parameters, so those are held fixed.
    model = replace(model, hidden_units=lax.stop_gradient(model).hidden_units)
    arrays = model.weights, model.visible_bias, model.hidden_bias
    pairs = zip(lax.stop_gradient(model_term), arrays, strict=True)
    log_z = sum((mean * (x - lax.stop_gradient(x))).sum() for mean, x in pairs)  # Up to its value.
    return free_energy(model, batch).mean() + log_z

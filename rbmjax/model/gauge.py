"""Ways to write the same p(v). A constant may move between a site's colours and a hidden bias."""

from dataclasses import replace

import jax.numpy as jnp
from jax import Array
from jaxtyping import Float

from rbmjax.model.rbm import RBM, as_dense


def change_gauge(model: RBM, reference: Float[Array, "visible colours"] | None = None) -> RBM:
    """The same law, with W and a averaging to zero over each site's `reference` probabilities.

    The default is uniform, the zero-sum gauge. All weight on one colour gives the lattice-gas
    gauge. A binary model has no such freedom, and is returned as it is.

    >>> from rbmjax.model import Potts
    >>> model = RBM(jnp.array([[[1.0], [2.0], [6.0]]]), jnp.zeros((1, 3)), jnp.zeros(1), Potts(3))
    >>> print(change_gauge(model).weights.ravel(), change_gauge(model).hidden_bias)
    [-2. -1.  3.] [3.]
    """
    if model.units.site_shape == ():
        return model
    model = as_dense(model)
    shares = jnp.broadcast_to(1.0 if reference is None else reference, model.visible_bias.shape)
    shares = shares / shares.sum(1, keepdims=True)
    shift = (shares[..., None] * model.weights).sum(1, keepdims=True)
    return replace(
        model,
        weights=model.weights - shift,
        visible_bias=model.visible_bias - (shares * model.visible_bias).sum(1, keepdims=True),
        hidden_bias=model.hidden_bias + shift.sum((0, 1)),
    )

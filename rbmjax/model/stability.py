"""Keep a model whose two layers are both unbounded normalisable.

Far out its energy is a quadratic form, which must be positive. That is certain if every singular
value of σW/√gamma is below one, where gamma is the least curvature of each hidden unit.
"""

from dataclasses import replace

import jax.numpy as jnp
from jax import Array

from rbmjax.core.errors import InputError
from rbmjax.core.product import matmul
from rbmjax.model.rbm import RBM, as_dense

MOST_FEEDBACK = 0.999
"""Of training. Gibbs chains then need about a thousand sweeps along the softest direction."""


def can_diverge(model: RBM) -> bool:
    return model.units.is_real and model.hidden_units.is_unbounded


def feedback(model: RBM) -> Array:
    """The square of the largest of those singular values."""
    return jnp.linalg.eigvalsh(_loop(as_dense(model))[0])[-1]


def log_margin(model: RBM) -> Array:
    """Σ ln(1 − s²) over those singular values, of a dense model."""
    loop = _loop(model)[0]
    return jnp.linalg.slogdet(jnp.eye(len(loop), dtype=loop.dtype) - loop)[1]


def limit_feedback(model: RBM, most: float = MOST_FEEDBACK) -> RBM:
    """Shrink a dense W along those directions only in which its feedback is above `most`."""
    if not can_diverge(model):
        return model
    loop, root = _loop(model)
    values, vectors = jnp.linalg.eigh(loop)
    excess = 1 - jnp.sqrt(most / jnp.maximum(values, most))
    removed = matmul(vectors * excess / root[:, None], vectors.T * root)
    return replace(model, weights=model.weights - matmul(model.weights, removed))


def require_normalisable(model: RBM) -> None:
    if can_diverge(model) and not (found := float(feedback(model))) < 1:
        raise InputError(
            "with Gaussian sites and unbounded hidden units, the singular values of σW/√gamma "
            f"must be below 1 for the model to be normalisable, and one is {found**0.5:.4g}"
        )


def _loop(model: RBM) -> tuple[Array, Array]:
    """The square of that matrix, and √gamma."""
    kind = model.hidden_units
    curvatures = [getattr(kind, x) for x in kind.curvature_names] or [jnp.ones(model.num_hidden)]
    root = jnp.sqrt(jnp.array(curvatures, model.weights.dtype).min(0))
    scaled = model.weights / root
    return matmul(scaled.T * model.units.variance(model.visible_bias), scaled), root

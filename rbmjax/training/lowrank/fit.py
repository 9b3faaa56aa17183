"""Train an RBM whose weights span one to three directions, without Monte Carlo.

After Decelle and Furtlehner (2021). The likelihood then depends on the data only through a few
projections, and Z is a sum over a mesh.
"""

import jax.numpy as jnp
import numpy as np
from scipy.special import expit

from rbmjax import tether
from rbmjax.analysis.equilibrium.mesh import MAX_DIMS, make_mesh
from rbmjax.core.errors import InputError, require_count
from rbmjax.model import RBM
from rbmjax.modes import Components, find_components
from rbmjax.modes.directions import given_directions
from rbmjax.modes.rows import reference_rows
from rbmjax.tether.directions import leading_directions
from rbmjax.training.lowrank.hyperplanes import fit_hyperplanes

DEFAULT_HIDDEN = 16

_NEWTON_STEPS = 12


def fit_low_rank(
    data: np.ndarray,
    num_dims: int | None = None,
    *,
    num_hidden: int = DEFAULT_HIDDEN,
    directions: np.ndarray | None = None,
    sample_weights: np.ndarray | None = None,
    components: Components | None = None,
) -> RBM:
    """An ordinary RBM, which `rbmjax.analysis.solve` can sum and sample. Nothing here is random.

    Args:
        data: 0/1 rows.
        num_dims: The rank. By default the principal components above a gap count, up to three.
        num_hidden: The most hidden units. Those that would gain nothing are left out.
        directions: (dims, visible) vectors for the weights to span. By default they are the slopes
            of the sites' logits along the leading principal components.
        sample_weights: One per row.
        components: Those of the data, if they have been found already.

    >>> rows = np.random.default_rng(0).random((2000, 60)) < np.resize([0.2, 0.2, 0.7], (2000, 1))
    >>> model = fit_low_rank(rows)
    >>> import jax; from rbmjax.model import exact
    >>> print(f"{(exact.sample(jax.random.key(0), model, 5000).mean(1) > 0.45).mean():.1f}")
    0.3
    """
    require_count(num_dims=num_dims, num_hidden=num_hidden)
    if np.ndim(data) != 2 or not np.isin(data, (0, 1)).all():
        raise InputError("low-rank training takes binary data, with one row per sample")
    rows = reference_rows(np.asarray(data), sample_weights).astype(np.float32)
    if not rows.var(0).any():
        raise InputError("all rows are the same, so there is no direction to learn")
    if (num_dims or 0) > MAX_DIMS:
        raise InputError(f"low-rank training takes up to {MAX_DIMS} directions, not {num_dims}")
    if directions is None:
        variances, vectors, *_ = components or find_components(rows)
        axes = leading_directions(variances, vectors, num_dims, "the data")[:MAX_DIMS]
    else:
        axes = given_directions((rows.shape[1],), np.asarray(directions), num_dims)
    if len(axes) > MAX_DIMS:
        raise InputError(f"low-rank training takes up to {MAX_DIMS} directions, not {len(axes)}")
    intercept, slopes = _regress(rows, tether.order_parameters(axes, rows))
    basis = np.linalg.qr((slopes if directions is None else axes).T.astype(float)).Q.T
    mesh = make_mesh(basis, intercept)
    tilt, weights, hidden_bias = fit_hyperplanes(
        mesh, rows @ basis.T, basis @ intercept, num_hidden
    )
    return RBM(
        jnp.asarray(basis.T @ weights, float),
        jnp.asarray(mesh.bias + tilt @ basis, float),
        jnp.asarray(hidden_bias, float),
    )


def _regress(rows: np.ndarray, order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The logistic regression of every site on the order parameters.

    Hidden units move the sites' logits, where principal components describe their probabilities.
    """
    scores = (order - order.mean(0)) / (order.std(0) + 1e-12)
    design = np.column_stack([np.ones(len(rows)), scores]).astype(np.float32)
    size = design.shape[1]
    pairs = (design[:, :, None] * design[:, None]).reshape(len(rows), -1)
    ridge = np.append(0.1, np.ones(size - 1))  # Keeps constant and perfectly split sites finite.
    fitted = np.zeros((rows.shape[1], size))
    for _ in range(_NEWTON_STEPS):
        mean = expit(fitted.astype(np.float32) @ design.T)
        gradient = (rows.T - mean) @ design - ridge * fitted
        curvature = ((mean * (1 - mean)) @ pairs).reshape(-1, size, size) + np.diag(ridge)
        fitted += np.linalg.solve(curvature, gradient[..., None])[..., 0]
    return fitted[:, 0], fitted[:, 1:].T

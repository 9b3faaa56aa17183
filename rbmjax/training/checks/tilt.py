"""Correct the weights of a trained model's clusters, by a small change of its biases.

A cluster's weight is the exponential of a sum over all parameters. Chains that seldom cross leave
it wrong by nats, even though each cluster has the right shape. Few parameters can put that right:
the likelihood is concave in a tilt of the biases, and equilibrium samples give it for all tilts.
"""

from dataclasses import replace

import jax
import numpy as np
import scipy
from scipy.special import logsumexp, softmax

from rbmjax.core.blocks import blocks
from rbmjax.core.estimate import effective_samples
from rbmjax.model import RBM, hidden_mean
from rbmjax.modes.clusters import Cells

_BLOCK_SIZE = 1024
_CAUTION = 20.0  # With so many effective samples, a change inside the clusters is halved.
_EMPHASIS, _LEAST_MASS = 5.0, 1e-9
_BLIND_STEP = 2.0  # The standard deviation of the change in the rows' free energies.


def tilt_biases(
    model: RBM, rows: np.ndarray, cells: Cells, visible: np.ndarray, log_weights: np.ndarray
) -> RBM:
    """The most likely model for the `rows`, among those with tilted biases.

    The states `visible`, with their `log_weights`, follow `model`. The tilts are along the axes of
    the `cells`, and along the differences between the cells' means in either layer.
    """
    of_data, of_model = _units(model, rows), _units(model, visible)
    size = model.visible_bias.size
    membership = np.asarray(cells.membership(of_data[:, :size]))
    shares = membership / np.maximum(membership.sum(0), 1)
    contrasts = shares.T @ of_data - of_data.mean(0)
    is_visible = np.arange(of_data.shape[1]) < size
    axes = np.pad(cells.axes, ((0, 0), (0, model.num_hidden)))
    directions = np.concatenate([axes, contrasts * is_visible, contrasts * ~is_visible])
    _, singular, basis = np.linalg.svd(directions, full_matrices=False)
    basis = basis[singular > 1e-4 * singular[0]]
    if len(basis) == 0:  # Nothing varies.
        return model

    points = (of_data @ basis.T).astype(float)
    inside = points - membership @ (shares.T @ points)
    # Few samples must not reshape the clusters, but they may move mass between them.
    caution = _CAUTION / effective_samples(log_weights)
    prior = caution * (inside.T @ inside / len(inside) + 1e-3 * np.eye(len(basis)))
    masses = np.asarray(cells.membership(of_model[:, :size])), membership.mean(0)
    tilt = _most_likely(of_model @ basis.T - points.mean(0), log_weights, prior, *masses)
    if not masses[0].any(0).all():  # Nothing then tells how far the missing cluster has to rise.
        tilt *= _BLIND_STEP / max(np.std(points @ tilt), _BLIND_STEP)
    tilt = (tilt @ basis).astype(model.weights.dtype)
    return replace(
        model,
        visible_bias=model.visible_bias + tilt[:size].reshape(model.visible_bias.shape),
        hidden_bias=model.hidden_bias + tilt[size:],
    )


def _most_likely(
    excess: np.ndarray,
    log_weights: np.ndarray,
    prior: np.ndarray,
    membership: np.ndarray,
    of_data: np.ndarray,
) -> np.ndarray:
    """The tilt at which the reweighted `excess` of the model over the data has the mean zero.

    Clusters that are a little out of place could meet that with wrong weights. The likelihood of
    the clusters' labels therefore counts again, several times over.
    """
    log_weights = log_weights - logsumexp(log_weights)

    def cost(tilt: np.ndarray) -> tuple[float, np.ndarray]:
        tilted, pull = log_weights + excess @ tilt, prior @ tilt
        probability = softmax(tilted)
        masses, mean = probability @ membership + _LEAST_MASS, probability @ excess
        labels = -of_data @ np.log(masses)
        slope = -(probability * (membership @ (of_data / masses))) @ (excess - mean)
        value = logsumexp(tilted) + tilt @ pull / 2 + _EMPHASIS * labels
        return value, mean + pull + _EMPHASIS * slope

    return scipy.optimize.minimize(cost, np.zeros(len(prior)), jac=True, method="BFGS").x


def _units(model: RBM, visible: np.ndarray) -> np.ndarray:
    """(states, features + hidden): the derivatives of −F by both biases."""
    embedded = np.asarray(model.units.embed(visible)).reshape(len(visible), -1)
    hidden = [
        np.asarray(jax.jit(hidden_mean)(model, visible[index]))[:own]
        for index, own in blocks(len(visible), _BLOCK_SIZE)
    ]
    return np.hstack([embedded, np.concatenate(hidden)])

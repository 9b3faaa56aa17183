"""Gibbs sampling of a small binary RBM without random numbers: laws over all visible states."""

import numpy as np
from scipy.special import expit, softmax


def all_states(num_units):
    return (np.arange(2**num_units)[:, None] >> np.arange(num_units) & 1).astype(float)


def law_of(rows):
    """The share of the rows in each of `all_states`."""
    codes = rows.astype(int) @ 2 ** np.arange(rows.shape[1])
    return np.bincount(codes, minlength=2 ** rows.shape[1]) / len(rows)


def covariance_error(law, rows, num_samples=2000):
    """The mean of the score `covariances` over sets of `num_samples` from `law` and from `rows`.

    It is the squared bias and the variance of both estimates, to first order in 1/`num_samples`.
    """
    states, pairs = all_states(rows.shape[1]), np.triu_indices(rows.shape[1], 1)

    def moments(law):
        centred = states - law @ states
        covariance = ((centred.T * law) @ centred)[pairs]
        return covariance, ((centred.T**2 * law) @ centred**2)[pairs] - covariance**2

    (own, own_variance), (real, real_variance) = moments(law), moments(law_of(rows))
    return np.mean((own - real) ** 2 + (own_variance + real_variance) / num_samples)


class ExactChain:
    def __init__(self, model):
        weights = np.asarray(model.weights, float)
        self.states, hidden = map(all_states, weights.shape)
        logits = self.states @ weights @ hidden.T + hidden @ np.asarray(model.hidden_bias)
        logits += (self.states @ np.asarray(model.visible_bias))[:, None]
        joint = np.exp(logits - logits.max())
        self.equilibrium = joint.sum(1) / joint.sum()
        self._up, self._down = joint / joint.sum(1, keepdims=True), (joint / joint.sum(0)).T
        self._sweep = self._down @ self._up  # From one hidden state to the next.

    @property
    def mixing_time(self):
        """The exponential time, from the second eigenvalue of a sweep."""
        return -1 / np.log(np.sort(np.abs(np.linalg.eigvals(self._sweep)))[-2])

    def after(self, num_sweeps, start=None):
        """The law after so many sweeps from the law `start`, which by default is uniform noise."""
        hidden = self._up.mean(0) if start is None else start @ self._up
        return hidden @ np.linalg.matrix_power(self._sweep, num_sweeps - 1) @ self._down

    def errors_from_noise(self, times, rows):
        return np.array([covariance_error(self.after(time), rows) for time in times])


def share_mostly_on(model):
    """The mass of the states with more than half of the sites on, from all hidden states.

    The cost is linear in the sites, so this also serves models too wide for an `ExactChain`.
    """
    weights, visible_bias, hidden_bias = (
        np.asarray(x, float) for x in (model.weights, model.visible_bias, model.hidden_bias)
    )
    hidden = all_states(len(hidden_bias))
    fields = hidden @ weights.T + visible_bias
    counts = np.zeros((len(hidden), len(visible_bias) + 1))
    counts[:, 0] = softmax(np.logaddexp(0, fields).sum(1) + hidden @ hidden_bias)
    for on in expit(fields).T[:, :, None]:
        counts = counts * (1 - on) + np.roll(counts, 1, axis=1) * on
    return counts[:, len(visible_bias) // 2 + 1 :].sum()

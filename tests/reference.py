"""Brute force in NumPy, against which the package is tested. It shares no arithmetic with it."""

import itertools
from dataclasses import replace

import jax.numpy as jnp
import numpy as np
from scipy import special, stats

from rbmjax.model import RBM, Binary, Potts, Stretches

THRESHOLD = 1e-4


def random_model(num_visible=6, num_hidden=3, num_colours=None, scale=1.0, seed=0):
    rng = np.random.default_rng(seed)
    site = (num_visible,) if num_colours is None else (num_visible, num_colours)
    weights = scale * rng.normal(size=(*site, num_hidden))
    visible_bias = 0.5 * rng.normal(size=site) - weights.sum(-1) / 2
    hidden_bias = 0.5 * rng.normal(size=num_hidden)
    hidden_bias -= weights.reshape(-1, num_hidden).sum(0) / (num_colours or 2)
    arrays = (jnp.asarray(x, float) for x in (weights, visible_bias, hidden_bias))
    return RBM(*arrays, units=Binary() if num_colours is None else Potts(num_colours))


def local_model(num_colours=None, scale=1.0):
    """Seven sites in blocks of two, of which the last is not full, and six hidden units."""
    wiring = Stretches(block=2, span=2, group=1, shared=1)
    model = random_model(7, wiring.num_slots, num_colours, scale)
    return replace(model, hidden_bias=jnp.linspace(-1, 1, wiring.num_hidden(7)), wiring=wiring)


def two_modes(num_visible=120, num_hidden=8, coupling=0.35, field=0.008):
    """A ferromagnet with a high barrier, and its exact law of k = Σv."""
    bias = field - num_hidden * coupling / 2
    threshold = -coupling * num_visible / 2
    model = RBM(
        jnp.full((num_visible, num_hidden), coupling),
        jnp.full(num_visible, bias),
        jnp.full(num_hidden, threshold),
    )
    k = np.arange(num_visible + 1)
    hidden = num_hidden * np.logaddexp(0, coupling * k + threshold)
    return model, special.softmax(stats.binom.logpmf(k, num_visible, 0.5) + bias * k + hidden)


class Enumeration:
    """Every (v, h) of a tiny model."""

    def __init__(self, model):
        self.base = model.units.num_colours
        self.visible = np.array(list(itertools.product(range(self.base), repeat=model.num_visible)))
        self.hidden = np.array(list(itertools.product((0, 1), repeat=model.num_hidden)))
        one_hot = np.eye(self.base)[self.visible].reshape(len(self.visible), -1)
        self.features = self.visible if model.weights.ndim == 2 else one_hot
        weights = np.asarray(model.weights, float).reshape(-1, model.num_hidden)
        self.energy = -(
            self.features @ weights @ self.hidden.T
            + (self.features @ np.asarray(model.visible_bias, float).ravel())[:, None]
            + self.hidden @ np.asarray(model.hidden_bias, float)
        )
        self.log_z = special.logsumexp(-self.energy)
        self.joint = np.exp(-self.energy - self.log_z)
        self.probability = self.joint.sum(1)

    def statistics(self):
        pairs = self.features.T @ self.joint @ self.hidden
        return pairs, self.probability @ self.features, self.joint.sum(0) @ self.hidden

    def order(self, directions):
        return self.features @ np.reshape(directions, (len(directions), -1)).T

    def log_tethered(self, directions, center, stiffness):
        penalty = (stiffness * (center - self.order(directions)) ** 2).sum(1) / 2
        return np.log(self.probability) - penalty

    def tethered(self, directions, center, stiffness):
        return special.softmax(self.log_tethered(directions, center, stiffness))

    def log_profile(self, directions, centers, stiffness):
        weights = [special.logsumexp(self.log_tethered(directions, c, stiffness)) for c in centers]
        return special.log_softmax(weights)

    def p_value(self, samples, probability=None):
        """Chi-square of independent samples, with the rare states pooled."""
        probability = self.probability if probability is None else probability
        codes = np.ravel_multi_index(np.asarray(samples).T, (self.base,) * self.visible.shape[1])
        observed, expected = (
            np.bincount(codes, minlength=len(probability)),
            probability * len(codes),
        )
        rare = expected < max(10, expected[expected > 0].min() * 1.001)
        pooled = [np.append(x[~rare], x[rare].sum()) for x in (observed, expected)]
        return stats.chisquare(*pooled).pvalue

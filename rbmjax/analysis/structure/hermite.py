"""The couplings of Gaussian sites: derivatives of −F, averaged over independent sites.

Those sites are normal, with the centres and scales of the model's frame. The averages are the
coefficients of −F in Hermite polynomials, as those of the zero-sum gauge are in products of spins.
A unit's input is then normal too, so one integral for each unit and order gives them all.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import eval_hermitenorm

from rbmjax.model import RBM, GaussianSites

_REACH, _NUM_POINTS = 8.0, 8001  # Deviations of the input, and points of the trapezoid rule.


class Expansion(NamedTuple):
    """All is per unit of v."""

    weights: np.ndarray  # (sites, hidden)
    bias: np.ndarray
    precision: np.ndarray
    scale: np.ndarray
    derivatives: np.ndarray  # (orders, hidden): the means of Γ', Γ'' and so on.
    error: float

    def fields(self) -> np.ndarray:
        return self.bias + self.weights @ self.derivatives[0]

    def pairs(self) -> np.ndarray:
        return self.weights * self.derivatives[1] @ self.weights.T - np.diag(self.precision)

    def of_sets(self, sites: np.ndarray) -> np.ndarray:
        """For (sets, order) different sites."""
        return np.array([self.weights[x].prod(0) @ self.derivatives[len(x) - 1] for x in sites])


def expand(model: RBM, highest: int) -> Expansion:
    """Up to the `highest` order, which is two or more."""
    units, kind = model.units, model.hidden_units
    assert isinstance(units, GaussianSites)
    weights, scale = np.asarray(model.weights, float), units.scale * np.ones(model.num_visible)
    spread = np.linalg.norm(weights, axis=0)
    z = np.linspace(-_REACH, _REACH, _NUM_POINTS)
    inputs = (np.asarray(model.hidden_bias) + z[:, None] * spread).astype(model.weights.dtype)
    means, variances = (np.asarray(f(inputs), float) for f in (kind.mean, kind.variance))

    def integrate(step: int) -> np.ndarray:
        own = slice(None, None, step)
        density = np.exp(-(z[own] ** 2) / 2)
        density /= density.sum()
        # By parts, each further derivative is a polynomial's degree.
        higher = [
            density * eval_hermitenorm(n, z[own]) @ variances[own] / np.maximum(spread, 1e-6) ** n
            for n in range(highest - 1)
        ]
        return np.array([density @ means[own], *higher])

    fine, per_unit = integrate(1), weights / scale[:, None]
    doubt = np.abs(fine - integrate(2)) + np.finfo(inputs.dtype).eps * np.abs(fine)
    error = max(x @ np.abs(per_unit).max(0) ** order for order, x in enumerate(doubt, 1))
    precision = 1 / np.asarray(units.variance(model.visible_bias), float) / scale**2
    bias = np.asarray(model.visible_bias) / scale
    return Expansion(per_unit, bias, precision, scale, fine, float(error))

"""Learn the weights of a mixture from annealed chains, by regressing their log-weights.

A chain's log-weight is a sum of one term for its component, one for its part in each group, and
noise. The terms can be fitted even when one chain has all the weight.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy
from scipy.special import log_softmax, softmax

from rbmjax.analysis.equilibrium.annealing.passes import Ends, find_chances
from rbmjax.core.estimate import log_mean
from rbmjax.model import RBM
from rbmjax.model.product_mixture import ProductMixture

_STARVED = 0.2  # The share of the chains that light components get together, and light parts too.
_PENALTIES = 10 ** np.arange(-1.5, 3.6, 0.5)
_SCALES_IN_ONE_COMPONENT = 0.1, 0.3, 1.0  # Of a part's terms there, against the one they share.
_MOST_CHAINS = 2048
_NUM_ROUNDS = 4


class Balance(NamedTuple):
    of_components: np.ndarray  # (components,): what each log-weight lacks.
    of_parts: np.ndarray  # (components, parts)
    explained: float  # The variance of the chains' log-weights that better weights would remove.
    remaining: float  # That which only more steps can.
    typical: float  # A chain's log-weight, were the weights right. Missed modes lower it.

    def apply(self, mixture: ProductMixture, gain: float = 1.0) -> ProductMixture:
        """The mixture with a share `gain` of the correction. Nothing is left without chains."""

        def totals(parts: np.ndarray) -> np.ndarray:
            return np.logaddexp.reduce(mixture.by_group(parts), 1)

        parts = mixture.part_log_weights + gain * self.of_parts
        whole = mixture.log_weights + gain * self.of_components + totals(parts).sum(1)
        whole = np.maximum(log_softmax(whole), np.log(_STARVED / len(whole)))
        parts = parts - totals(parts)[:, mixture.group]
        parts = np.maximum(parts, np.log(_STARVED / len(mixture.group)))
        parts -= totals(parts)[:, mixture.group]
        return replace(mixture, log_weights=log_softmax(whole), part_log_weights=parts)


def find_balance(model: RBM, mixture: ProductMixture, ends: Ends) -> Balance:
    visible, hidden, log_weights = (x[:_MOST_CHAINS] for x in ends)
    count, shape = len(visible), mixture.part_log_weights.shape
    chances = find_chances(model, mixture, visible, hidden)
    if not (np.isfinite(log_weights).all() and np.isfinite(chances).all()):
        return Balance(np.zeros(shape[0]), np.zeros(shape), 0, 0, -np.inf)
    columns = [chances[..., mixture.group == 0].sum(2), chances.sum(1)]
    options = [0.0]
    if min(shape) > 1:
        columns.append(chances.reshape(count, -1))
        options = list(_SCALES_IN_ONE_COMPONENT)
    design = np.concatenate(columns, 1).astype(float)
    design -= design.mean(0)
    scalings = [np.where(np.arange(design.shape[1]) < sum(shape), 1, x) for x in options]
    values = log_weights - log_weights.mean()
    trials = [(_cross_validate(design * x, values), x) for x in scalings]
    trial, scales = min(trials, key=lambda pair: _misfit(values - pair[0].predicted))

    terms = scales * fit_log_means(design * scales, values, trial)
    whole, shared, own = np.split(terms, np.cumsum(shape))
    # The spread counts where the weight is, but a few chains cannot show it.
    mattering = softmax(np.minimum(trial.predicted, np.quantile(trial.predicted, 0.8)))
    return Balance(
        whole,
        shared + (own.reshape(shape) if own.size else np.zeros(shape)),
        float(trial.predicted.var()),
        _spread(values - trial.predicted, mattering) ** 2,
        float(np.median(log_weights - trial.predicted)) + log_mean(trial.predicted)[0],
    )


class Trial(NamedTuple):
    """A ridge regression."""

    penalty: float
    terms: np.ndarray
    predicted: np.ndarray  # For each chain, from the others.


def fit_log_means(design: np.ndarray, values: np.ndarray, trial: Trial) -> np.ndarray:
    """The terms x for which `design` @ x is, but for a constant, ln of the mean of exp(`values`).

    Least squares fits the mean of the logarithm, which a few worthless chains drag down. This is a
    gamma regression, on a power of the weights that is low enough for many chains to count.
    """
    power = 1 / max(_spread(values - trial.predicted), 1)

    def cost(x: np.ndarray) -> tuple[float, np.ndarray]:
        residual = power * (values - design @ x)
        misfit = len(values) * np.logaddexp.reduce(residual) / power**2
        slope = -len(values) * softmax(residual) @ design / power
        return misfit + trial.penalty * x @ x / 2, slope + trial.penalty * x

    options = {"maxiter": 50}
    return scipy.optimize.minimize(cost, trial.terms, (), "L-BFGS-B", True, options=options).x


def _cross_validate(design: np.ndarray, values: np.ndarray) -> Trial:
    """The penalty that best predicts a chain left out. Worthless chains count for little."""
    variances, axes = np.linalg.eigh(design.T @ design)
    rotated, predicted = design @ axes, np.zeros(len(values))
    shrinkage = 1 / (variances[:, None] + _PENALTIES)
    leverage = rotated**2 @ shrinkage
    for _ in range(_NUM_ROUNDS):
        residual = values - predicted
        target = np.maximum(
            values, predicted + np.quantile(residual, 0.7) - 3 * max(_spread(residual), 0.5)
        )
        target = (target - target.mean())[:, None]
        terms = shrinkage * (rotated.T @ target)
        left_out = (rotated @ terms - leverage * target) / (1 - leverage)
        best = ((target - left_out) ** 2).sum(0).argmin()
        predicted = left_out[:, best]
    return Trial(_PENALTIES[best], axes @ terms[:, best], predicted)


def _misfit(residual: np.ndarray) -> float:
    return float(np.abs(residual - np.median(residual)).mean())


def _spread(values: np.ndarray, weights: np.ndarray | None = None) -> float:
    """The standard deviation of a normal law with the same upper tail, which alone does harm."""
    order = np.argsort(values)
    weights = np.ones(len(values)) if weights is None else weights[order]
    low, high = np.interp([0.691, 0.977], np.cumsum(weights) / weights.sum(), values[order])
    return float(high - low) / 1.5

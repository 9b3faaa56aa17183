"""Learn the way from the mixture to the model: its tilt, and where to spend the steps.

On the straight way, slow features such as the kind of a digit gain and lose weight as β rises, and
chains cannot follow. A leg's gain of log-weight is therefore regressed on the hidden units, and the
tilt takes the fitted part out. That keeps the units' means about constant along the way.
"""

from typing import NamedTuple

import numpy as np

from rbmjax.model import RBM
from rbmjax.sampling.bridge import Legs

NUM_LEGS = 12

_ROOTS = np.linspace(1, 0, NUM_LEGS + 1)  # √(1 − β): missing states come in at the very end.
_MOBILE = 0.6  # Below this β, where chains still move easily, the tilt is brought back to zero.
_PENALTIES = 10 ** np.arange(-4, 1.1, 0.5)  # Times the largest variance.


class Trace(NamedTuple):
    """What forward chains did on each leg."""

    gains: np.ndarray  # (chains, legs)
    mean_hidden: np.ndarray  # (chains, legs, hidden)


class Route(NamedTuple):
    tilt: np.ndarray  # (legs + 1, hidden)
    shares: np.ndarray  # (legs,): of the steps.

    @classmethod
    def straight(cls, model: RBM) -> "Route":
        tilt = np.zeros((NUM_LEGS + 1, model.num_hidden), model.weights.dtype)
        return cls(tilt, np.full(NUM_LEGS, 1 / NUM_LEGS))

    def legs(self, num_steps: int, reverse: bool = False) -> Legs:
        """Each knot moves to the nearest whole step."""
        marks = np.append(0, np.cumsum(self.shares)) / self.shares.sum()
        rung = np.rint(marks * num_steps).astype(int)
        place = np.interp(rung / num_steps, marks, np.arange(NUM_LEGS + 1))
        place[rung == num_steps] = NUM_LEGS
        blend = np.maximum(1 - np.abs(place[:, None] - np.arange(NUM_LEGS + 1)), 0)
        root, tilt = ((blend @ x).astype(self.tilt.dtype) for x in (_ROOTS, self.tilt))
        if reverse:
            root, tilt, rung = root[::-1], tilt[::-1], num_steps - rung[::-1]
        return Legs(root, tilt, rung)

    def learn(self, trace: Trace, gain: float = 1.0) -> "Route":
        """The route with a share `gain` of the correction that a `trace` along it suggests."""
        if not np.isfinite(trace.gains).all():
            return self
        fits = [_ridge(trace.mean_hidden[:, n], trace.gains[:, n]) for n in range(NUM_LEGS)]
        slopes, variances = (np.array(x) for x in zip(*fits, strict=True))
        change = np.cumsum(slopes[::-1], 0)[::-1]
        change -= change[0] * np.maximum(1 - (1 - _ROOTS[:-1, None] ** 2) / _MOBILE, 0)
        tilt = self.tilt.copy()
        tilt[:-1] += gain * change
        # A leg's variance falls as one over its steps. Their sum is least with these shares.
        best = np.sqrt(variances * self.shares) + 1e-9
        best = 0.8 * best / best.sum() + 0.2 / NUM_LEGS
        return Route(tilt, self.shares + gain * (best - self.shares))


def _ridge(points: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, float]:
    """Slopes, with the penalty of generalised cross-validation, and the variance left over."""
    points, values = points - points.mean(0), values - values.mean(dtype=float)
    count, is_wide = len(points), points.shape[1] > len(points)
    squares, axes = np.linalg.eigh(points @ points.T if is_wide else points.T @ points)
    if not squares[-1] > 0:
        return np.zeros(points.shape[1]), float(values.var())
    shrinkage = 1 / (squares[:, None] + squares[-1] * _PENALTIES)
    slopes = axes @ (shrinkage * (axes.T @ (values if is_wide else values @ points))[:, None])
    slopes = points.T @ slopes if is_wide else slopes
    freedom = np.maximum(1 - (1 + squares @ shrinkage) / count, 1e-3)
    left = ((values[:, None] - points @ slopes) ** 2).mean(0) / freedom**2
    return slopes[:, left.argmin()], float(left.min())

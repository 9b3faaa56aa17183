"""p(m̂) and Ω(m̂) from measured forces, with errors and a verdict."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rbmjax.core.estimate import Estimate, jackknife_error
from rbmjax.core.verdict import Verdict
from rbmjax.tether.checks import examine
from rbmjax.tether.kernel import TetherError
from rbmjax.tether.measure import Ensemble, Measurement
from rbmjax.tether.verdict import Checks, judge


class Region(NamedTuple):
    """A box of m̂, with one bound per direction on each side. Bounds may be infinite."""

    lower: ArrayLike
    upper: ArrayLike

    def bounds(self, num_dims: int) -> tuple[np.ndarray, np.ndarray]:
        lower, upper = (np.atleast_1d(np.asarray(side, float)) for side in self)
        if not lower.shape == upper.shape == (num_dims,):
            raise TetherError(f"a region needs a lower and an upper bound for all {num_dims} dims")
        if not (lower < upper).all():
            raise TetherError(f"the region's lower bounds {lower} are not below its upper {upper}")
        return lower, upper

    def contains(self, points: np.ndarray) -> np.ndarray:
        lower, upper = self.bounds(points.shape[1])
        return np.asarray(((lower <= points) & (points <= upper)).all(1))


@dataclass(frozen=True, repr=False)
class Profile:
    """The law of m̂ over K windows: that of m, blurred by a Gaussian of variance 1/α."""

    log_probability: np.ndarray  # (K,); −inf outside the region, if there is one.
    jackknife: np.ndarray  # (R, K): the same, with each replica left out in turn.
    checks: Checks
    noise_share: np.ndarray  # (K,): each window's part in the variance of the masses.
    spill: np.ndarray  # (K,): the mass that lies beyond each, outside the grid.
    sharpness: float  # The largest α Var(m) of a window that matters. It is 1 where Ω is flat.
    ensemble: Ensemble
    measurement: Measurement
    beta: float = 1.0  # The inverse temperature, if the law is that of an RBM.

    @property
    def centers(self) -> np.ndarray:
        return self.ensemble.windows.centers

    @property
    def directions(self) -> np.ndarray:
        return self.ensemble.directions

    @property
    def stiffness(self) -> np.ndarray:
        return self.ensemble.windows.stiffness

    @property
    def probability(self) -> np.ndarray:
        return np.exp(self.log_probability)

    @property
    def probability_error(self) -> np.ndarray:
        return jackknife_error(np.exp(self.jackknife))

    @property
    def potential(self) -> np.ndarray:
        """αΩ(m̂) = −ln p(m̂) in nats, counted from its minimum."""
        return self.log_probability.max() - self.log_probability

    @property
    def potential_error(self) -> np.ndarray:
        """The standard error of −ln p(m̂). NaN outside the region."""
        return jackknife_error(np.where(np.isfinite(self.jackknife), self.jackknife, np.nan))

    @property
    def verdict(self) -> Verdict:
        return judge(self.checks)

    @property
    def details(self) -> dict[str, object]:
        """What the survey chose, and what the verdict rests on."""
        count, num_dims = self.centers.shape
        chosen = {"dims": num_dims, "windows": count, "stiffness": self.stiffness.tolist()}
        return chosen | self.checks._asdict()

    def mass(self, region: Region) -> Estimate:
        """The probability of the windows whose centres lie in `region`."""
        inside = region.contains(self.centers)
        error = jackknife_error(np.exp(self.jackknife) @ inside)
        return Estimate(self.probability @ inside, error, self.verdict)

    def restrict(self, region: Region) -> "Profile":
        """The profile given that m̂ lies in `region`, with a verdict of its own."""
        return replace(estimate_profile(self.ensemble, self.measurement, region), beta=self.beta)

    def __repr__(self) -> str:
        count, num_dims = self.centers.shape
        heat = f" at β = {self.beta:g}" * (self.beta != 1)
        return f"Profile of {count} windows in {num_dims}-D{heat}, {self.verdict}"


def estimate_profile(
    ensemble: Ensemble, measurement: Measurement, region: Region | None = None
) -> Profile:
    """Integrate the measured forces, for all replicas and for the subsets that check them."""
    inside = np.full(ensemble.windows.num_windows, True)
    if region is not None:
        inside = region.contains(ensemble.windows.centers)
        if not inside.any():
            raise TetherError("no window lies in the region: widen it, or lower the spacing")
    return Profile(*examine(ensemble.windows, measurement, inside), ensemble, measurement)

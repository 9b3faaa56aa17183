"""p(m̂) and Ω(m̂) from measured forces, with errors and a verdict."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_softmax

from rbmjax.tether.kernel import TetherError
from rbmjax.tether.measure import Ensemble, Measurement
from rbmjax.tether.potential import integrate
from rbmjax.tether.verdict import Checks, Verdict, judge, memory, misplaced_mass
from rbmjax.tether.windows import Windows, every_second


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


class Estimate(NamedTuple):
    """A Monte Carlo estimate, with its standard error and the verdict on the profile behind it."""

    value: np.ndarray
    error: np.ndarray
    verdict: Verdict


@dataclass(frozen=True, repr=False)
class Profile:
    """The law of m̂ over K windows: that of m, blurred by a Gaussian of variance 1/α."""

    log_probability: np.ndarray  # (K,); −inf outside the region, if there is one.
    jackknife: np.ndarray  # (R, K): the same, with each replica left out in turn.
    checks: Checks
    ensemble: Ensemble
    measurement: Measurement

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

    def mass(self, region: Region) -> Estimate:
        """The probability of the windows whose centres lie in `region`."""
        inside = region.contains(self.centers)
        error = jackknife_error(np.exp(self.jackknife) @ inside)
        return Estimate(self.probability @ inside, error, self.verdict)

    def restrict(self, region: Region) -> "Profile":
        """The profile given that m̂ lies in `region`, with a verdict of its own."""
        return estimate_profile(self.ensemble, self.measurement, region)

    def __repr__(self) -> str:
        count, num_dims = self.centers.shape
        return f"Profile of {count} windows in {num_dims}-D, {self.verdict}"


def jackknife_error(leave_one_out: np.ndarray) -> np.ndarray:
    """The standard error from estimates that each leave out one replica, along the first axis."""
    return np.sqrt((len(leave_one_out) - 1) * leave_one_out.var(0))


def estimate_profile(
    ensemble: Ensemble, measurement: Measurement, region: Region | None = None
) -> Profile:
    """Integrate the measured forces, for all replicas and for the subsets that check them."""
    windows, replicas = ensemble.windows, np.arange(ensemble.num_replicas)
    inside = np.full(windows.num_windows, True)
    if region is not None:
        inside = region.contains(windows.centers)
        if not inside.any():
            raise TetherError("no window lies in the region: widen it, or lower the spacing")

    def solve(chosen: np.ndarray, on: Windows = windows, kept: Any = ...) -> np.ndarray:
        force, offset, squared = (x[chosen].mean(0)[kept] for x in measurement[:3])
        slope = 1 - windows.stiffness * (squared - offset**2)
        return np.asarray(integrate(on, force, slope), np.float64)

    def restricted(log_weight: np.ndarray) -> np.ndarray:
        return log_softmax(np.where(inside, log_weight, -np.inf), axis=-1)

    whole = solve(replicas)
    jackknife = np.array([solve(np.delete(replicas, r)) for r in replicas])
    log_probability = restricted(whole)

    # Scaled up to the size of the error, so that a mode at −6 ± 5 nats counts as uncertain.
    scatter = np.sqrt(len(replicas) - 1) * (jackknife - whole)
    first, second = (solve(half) for half in np.array_split(replicas, 2))
    coarse, kept = every_second(windows)
    grid = 1.0
    if inside[kept].any():
        grid = misplaced_mass(log_probability[kept], solve(replicas, coarse, kept) - whole[kept])
    probability = np.exp(log_probability)
    checks = Checks(
        noise=float(np.sqrt(np.mean([misplaced_mass(log_probability, s) ** 2 for s in scatter]))),
        starts=misplaced_mass(log_probability, first - second),
        grid=grid,
        edge=float(probability @ windows.on_edge),
        memory=float(memory(probability, measurement.moved, measurement.apart)),
        spacing=float((windows.spacing * np.sqrt(windows.stiffness)).max()),
    )
    return Profile(log_probability, restricted(jackknife), checks, ensemble, measurement)

"""Times, with errors, from a measured autocorrelation function.

A Gibbs sweep has no negative eigenvalue, so C(t) is a sum of decaying exponentials with positive
amplitudes. The time of any stretch of it is therefore a lower bound on the slowest one.
"""

from typing import NamedTuple

import numpy as np

from rbmjax.core.estimate import jackknife_error

_SIGNIFICANT = 4  # Standard errors.
_FEWEST_DECAYS = 3  # Times that the longest lag must span, unless C has fallen into its noise.


class Time(NamedTuple):
    """A number of sweeps.

    >>> print(Time(12.34, 0.42), "|", Time(2048, np.nan, is_lower_bound=True))
    12.3 ± 0.4 sweeps | more than 2,048 sweeps
    """

    value: float
    error: float  # NaN for a bound.
    is_lower_bound: bool = False  # The run was too short for more.

    def __repr__(self) -> str:
        digits = 2 if self.value < 3 else 1 if self.value < 30 else 0
        if self.is_lower_bound:
            return f"more than {self.value:,.{digits}f} sweeps"
        return f"{self.value:,.{digits}f} ± {self.error:,.{digits}f} sweeps"


class Autocorrelation(NamedTuple):
    lags: np.ndarray  # In sweeps, from 0.
    values: np.ndarray  # C(t)/C(0).
    errors: np.ndarray
    exponential: Time  # τ of the tail, A exp(−t/τ).
    integrated: Time  # ½ + Σ C(t)/C(0) over t ≥ 1.
    has_decayed: bool  # Into its noise, before the longest lag.


def fit_decay(lags: np.ndarray, curves: np.ndarray) -> Autocorrelation:
    """`curves` holds C(t)/C(0) of all chains, and then of each jackknife subset."""
    values, errors = curves[0], jackknife_error(curves[1:])
    is_clear = (values > _SIGNIFICANT * errors) & (curves > 0).all(0)
    end = int(np.argmin(np.append(is_clear, False)))
    if end < 2:  # Gone within one sweep: C(1) is at most its noise.
        longest = -1 / np.log(np.clip(values[1] + 2 * errors[1], 1e-30, 0.99))
        times = Time(float(longest / 2), float(longest / 2)), Time(0.5, float(errors[1]))
        return Autocorrelation(lags, values, errors, *times, has_decayed=True)

    rates = _tail_rates(lags[:end], curves[:, :end], errors[:end])
    rate, rate_error = rates[0], float(jackknife_error(rates[1:]))
    has_decayed = end < len(lags)
    is_bound = rate <= 2 * rate_error or (not has_decayed and rate * lags[-1] < _FEWEST_DECAYS)
    if is_bound:
        # Chains that are frozen to the last bit have no noise to set a limit by.
        rates = np.full_like(rates, max(max(rate, 0) + 2 * rate_error, 1e-4 / lags[-1]))
    tail = curves[:, end - 1] / (2 * np.tanh(np.abs(rates) / 2))
    sums = np.trapezoid(curves[:, :end], lags[:end]) + tail
    if is_bound:
        least = max(sums[0] - 2 * jackknife_error(sums[1:]), 0.5)
        times = Time(float(1 / rates[0]), np.nan, True), Time(float(least), np.nan, True)
    else:
        times = (
            Time(float(1 / rate), rate_error / float(rate) ** 2),
            Time(float(sums[0]), float(jackknife_error(sums[1:]))),
        )
    return Autocorrelation(lags, values, errors, *times, has_decayed)


def _tail_rates(lags: np.ndarray, curves: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """1/τ of each curve, fitted from a lag beyond which no slower decay can be seen."""
    precision = curves[0] / np.maximum(errors, max(errors[1:].min(), 1e-7))

    def fit(first: int) -> np.ndarray:
        return -np.polyfit(lags[first:], np.log(curves[:, first:]).T, 1, w=precision[first:])[0]

    # Each stretch is a third of the whole at least: over a short one, noise hides the slope.
    firsts = [n for n in range(len(lags) - 1) if 3 * lags[n] <= 2 * lags[-1]]
    fits = np.array([fit(first) for first in firsts])
    for number, rates in enumerate(fits):
        excess = rates - fits[number + 1 :]
        if (excess[:, 0] <= 2 * jackknife_error(excess[:, 1:].T)).all():
            break
    # A fast decay that has only just sunk into the noise would still shift that fit.
    return fits[min(np.searchsorted(lags, 1.5 * lags[number]), len(fits) - 1)]

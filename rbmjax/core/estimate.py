"""Monte Carlo estimates, and their standard errors."""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from rbmjax.core.verdict import Verdict


class Estimate(NamedTuple):
    """A Monte Carlo estimate, with its standard error and the verdict on the profile behind it."""

    value: np.ndarray
    error: np.ndarray
    verdict: Verdict

    def __repr__(self) -> str:
        if getattr(self.value, "ndim", None) != 0:
            return f"Estimate of\n{self.value}\n±\n{self.error}\n{self.verdict}"
        return f"{self.value:.4g} ± {self.error:.2g}, {self.verdict}"


def jackknife_error(leave_one_out: np.ndarray) -> np.ndarray:
    """The standard error from estimates that each leave out one replica, along the first axis."""
    return np.sqrt((len(leave_one_out) - 1) * leave_one_out.var(0))


def log_mean(log_weights: np.ndarray) -> tuple[float, float]:
    """ln of the mean weight, and its standard error."""
    count = len(log_weights)
    variance = max(1 / effective_samples(log_weights) - 1 / count, 0)
    return float(logsumexp(log_weights) - np.log(count)), float(np.sqrt(variance))


def effective_samples(log_weights: np.ndarray) -> float:
    return float(1 / (softmax(log_weights) ** 2).sum())

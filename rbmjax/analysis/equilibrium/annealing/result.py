"""What annealing returns, and whether it can be trusted."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from rbmjax.core.estimate import effective_samples, log_mean
from rbmjax.core.verdict import TOLERANCE, Verdict, verdict_of

FEWEST_SAMPLES = TOLERANCE**-2
LARGEST_GAP = 0.1
MOST_UNREACHED = 0.005


class AnnealingChecks(NamedTuple):
    effective_samples: float
    reverse_gap: float  # |reverse − forward| ln Z, less three standard errors.
    unreached: float  # The share of the modes' states that forward chains are too few to reach.


@dataclass(frozen=True, repr=False)
class Annealed:
    """The ends of annealed chains. Weighted by `probability`, they follow the model."""

    visible: np.ndarray  # (chains, visible)
    log_weights: np.ndarray  # (chains,): each one's estimate of ln Z.
    log_z_reverse: float  # Errs upwards, where `log_z` errs downwards.
    num_steps: int
    checks: AnnealingChecks
    doubt: float = 0.0  # The error of ln Z that failed checks add to the chains' own scatter.
    advice: str = "--effort 4"  # The option to run it again with, if a check has failed.

    @property
    def probability(self) -> np.ndarray:
        return softmax(self.log_weights)

    @property
    def log_z(self) -> float:
        return log_mean(self.log_weights)[0]

    @property
    def log_z_error(self) -> float:
        return float(np.hypot(log_mean(self.log_weights)[1], self.doubt))

    @property
    def verdict(self) -> Verdict:
        return judge(self.checks, self.advice)

    @property
    def is_roughly_right(self) -> bool:
        """The checks of the verdict, with looser limits."""
        samples, reverse_gap, unreached = self.checks
        return samples >= 200 and reverse_gap <= 0.3 and unreached <= MOST_UNREACHED

    @property
    def details(self) -> dict[str, object]:
        """The reverse estimate, the steps, and what the verdict rests on."""
        found = {"log_z_reverse": self.log_z_reverse, "steps": self.num_steps}
        return found | self.checks._asdict()

    def mean(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The model's mean of (chains, count) `values` of the states, and its standard error."""
        mean, error = weighted_mean(self.log_weights, values)
        # Weight in doubt may lie anywhere.
        misplaced = -np.expm1(-2 * self.doubt) / 2 * np.ptp(np.asarray(values, float), axis=0)
        return mean, np.hypot(error, misplaced)

    def __repr__(self) -> str:
        return f"Annealed: ln Z = {self.log_z:.3f} ± {self.log_z_error:.3f}, {self.verdict}"


def weighted_mean(log_weights: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean of (chains, count) `values`, and the error that the chains' own scatter gives it."""
    probability = softmax(log_weights)
    mean = probability @ values
    squares, deviations = probability**2, (values - mean) ** 2
    # A few heavy chains may agree by chance.
    return mean, np.sqrt(squares @ deviations + squares.sum() ** 2 * deviations.mean(0))


def assess(
    visible: np.ndarray,
    log_weights: np.ndarray,
    num_steps: int,
    from_ends: np.ndarray,
    from_modes: np.ndarray,
    num_modes: int,
) -> Annealed:
    """Check forward chains by the ln Ẑ of chains in reverse.

    These began at draws from the ends, and at the most suspect of `num_modes` states in the modes.
    """
    log_z, error = log_mean(log_weights)
    minus_reverse, reverse_error = log_mean(-from_ends)
    gap = abs(minus_reverse + log_z)
    # A mode that no chain reached can hold up to exp(excess) times the weight that was found.
    excess = from_modes - log_z - np.log(len(visible))
    excess = excess[~(excess < 0)]
    checks = AnnealingChecks(
        effective_samples=effective_samples(log_weights),
        reverse_gap=float(gap - 3 * np.hypot(error, reverse_error)),
        unreached=len(excess) / num_modes,
    )
    doubts = [0.0]
    if checks.effective_samples < FEWEST_SAMPLES or checks.reverse_gap > LARGEST_GAP:
        doubts.append(gap / 2)
    if checks.unreached > MOST_UNREACHED:
        doubts.append(np.logaddexp(0, np.median(excess)) / 2)
    return Annealed(visible, log_weights, -minus_reverse, num_steps, checks, float(max(doubts)))


def judge(checks: AnnealingChecks, advice: str) -> Verdict:
    remedy = f"evaluate or sample it with `{advice}`"
    return verdict_of(
        (
            checks.effective_samples >= FEWEST_SAMPLES,
            f"the annealed chains' weights are uneven, and leave {checks.effective_samples:.0f} "
            f"effective samples: {remedy}",
        ),
        (
            checks.reverse_gap <= LARGEST_GAP,
            f"annealing forward and in reverse differ by {checks.reverse_gap:.2f} nats beyond "
            f"their errors: {remedy}",
        ),
        (
            checks.unreached <= MOST_UNREACHED,
            "annealing does not reach some of the states that other starts fall into, at least "
            f"{checks.unreached:.1%} of them: {remedy}",
        ),
    )

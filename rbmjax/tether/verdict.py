"""Whether a profile can be trusted, and if not, what to change."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from rbmjax.core.verdict import TOLERANCE, Verdict, verdict_of

EDGE_TOLERANCE = 0.005
MEMORY_TOLERANCE = 0.005
WIDEST_SPACING = 2.0
WIDEST_GAP = 4.0
FEWEST_SAMPLES = 30


class Checks(NamedTuple):
    """What a verdict rests on. The first four are shares of the mass that could be misplaced."""

    noise: float  # The standard error, from the scatter of the replicas.
    starts: float  # Between the replicas of one start and those of the other.
    residual: float  # Between paths around the loops of the grid, beyond chance.
    grid: float  # Between all windows and every second one, beyond chance.
    edge: float  # The mass beyond the outermost windows, from the forces on them.
    memory: float  # How much nearer a chain is to its own past than to another's, beyond chance.
    spacing: float  # In widths of the tether, 1/√α.
    gap: float  # The widest step of ⟨m⟩ between neighbours that matter, in deviations of m.
    effective_samples: float  # In each window that matters, over all its replicas.


def judge(checks: Checks) -> Verdict:
    """Reliable if every check is within its limit. NaN is within none."""
    return verdict_of(
        (
            checks.noise <= TOLERANCE / 2,
            f"the replicas scatter, with a standard error of {checks.noise:.2f} of the mass: "
            "raise the effort",
        ),
        (
            checks.starts <= TOLERANCE,
            f"chains from different starts disagree on {checks.starts:.2f} of the mass: "
            "raise the stiffness, the dims or the effort",
        ),
        (
            checks.residual <= TOLERANCE / 2,
            f"the forces fit no potential, with a residual worth {checks.residual:.2f} of the "
            "mass: raise the stiffness or the dims, or lower the spacing",
        ),
        (
            checks.grid <= TOLERANCE,
            f"a grid of every second window moves {checks.grid:.2f} of the mass: "
            "lower the spacing or raise the effort",
        ),
        (
            checks.edge <= EDGE_TOLERANCE,
            f"{checks.edge:.3f} of the mass lies beyond the edge of the grid: "
            "raise the effort, so that the grid can grow, or widen its box",
        ),
        (
            checks.memory <= MEMORY_TOLERANCE,
            "chains in one window stay in different states, so a barrier runs across the "
            "tethered directions: raise the dims or choose other directions",
        ),
        (
            checks.spacing <= WIDEST_SPACING,
            f"the windows are {checks.spacing:.1f} tether widths apart and do not overlap: "
            "lower the spacing or the stiffness",
        ),
        (
            checks.gap <= WIDEST_GAP,
            f"the order parameter jumps by {checks.gap:.0f} deviations from one window to the "
            "next, and leaves a gap: raise the stiffness",
        ),
        (
            checks.effective_samples >= FEWEST_SAMPLES,
            f"the windows that matter have {checks.effective_samples:.0f} effective samples each: "
            "raise the effort, the stiffness or the replicas",
        ),
    )


def misplaced_mass(log_probability: np.ndarray, deviation: np.ndarray) -> float:
    """The total variation that `deviation` causes in p, added to or taken from ln p.

    Both signs count: two estimates that give a mode −20 and −8 nats agree on every mass, but an
    error of 12 nats the other way would make that mode the main one.
    """
    probability = softmax(log_probability)
    shifted = softmax([log_probability + deviation, log_probability - deviation], axis=1)
    return float(np.abs(shifted - probability).sum(1).max() / 2)


def memory(probability: np.ndarray, moved: np.ndarray, apart: np.ndarray) -> float:
    """1 − moved/apart over the windows that carry weight, less four standard errors.

    A chain that has forgotten its past is as far from it as from another chain's, which gives 0.
    """
    scale = (apart @ probability).mean()
    if scale == 0:
        return 0.0
    terms = (apart - moved) * probability / (scale * len(apart))
    return max(0.0, terms.sum() - 4 * np.linalg.norm(terms))

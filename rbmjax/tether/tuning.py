"""The settings of a survey, its first grid, and the better grid that a pilot profile asks for."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from rbmjax.core.blocks import BLOCK_SIZE
from rbmjax.tether import verdict
from rbmjax.tether.directions import default_stiffness
from rbmjax.tether.kernel import TetherError
from rbmjax.tether.profile import Profile, Region
from rbmjax.tether.windows import MAX_WINDOWS, Windows, grid, prune, span, widen

BUDGET = 3_000_000
"""Sweeps of single chains per direction, at an effort of 1. A count, so a seed fixes the result."""

FIRST_SWEEPS = 12
"""Of a new window's burn-in, and of its first measurement."""

# By the number of directions: the first α per site, and the spacing in tether widths. Windows
# multiply with each direction, so both begin as relaxed as they can be.
_DEFAULTS = {1: (100, 0.7), 2: (20, 1.4), 3: (10, 1.6), 4: (6, 1.7)}
_STIFFEST = 1000  # Per site.
_STEPS_OF_STIFFNESS = 4, 8  # The largest factors: a cautious one, and a bold one.
_NEGLIGIBLE = 12.0  # Nats above the lowest potential.
_BLURRED_POINTS = 200_000


@dataclass(frozen=True)
class SurveyConfig:
    """How a profile is measured. What is given is kept, and the rest is tuned.

    Attributes:
        stiffness: α, the same along all directions. By default it starts at 100, 20, 10 or 6 times
            the sites for one to four directions, and rises while a barrier is too sharp for it.
        spacing: Between windows. By default it starts at 0.7 to 1.7 over √α, and halves while the
            grid check fails.
        lower: A corner of a full box of windows, instead of the ones that follow the weight.
        upper: Its opposite corner.
        num_replicas: Chains per window: 16 in one and two dimensions, and 8 in more.
        num_sweeps: Of the chain that each sample gets, and of the first test for stuck chains.
        target_error: Work stops once the checks pass and this share of the mass is uncertain.
        effort: Work also stops after `effort` times `BUDGET` sweeps of single chains per
            direction. The first measurement is always made.
        block_size: Chains that run at a time. Raise it on an accelerator.
    """

    stiffness: float | None = None
    spacing: float | None = None
    lower: tuple[float, ...] | None = None
    upper: tuple[float, ...] | None = None
    num_replicas: int | None = None
    num_sweeps: int = 50
    target_error: float = 0.008
    effort: float = 1.0
    block_size: int = BLOCK_SIZE

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if name not in ("lower", "upper") and value is not None and not 0 < value < np.inf:
                raise TetherError(f"{name} must be a positive number, not {value}")
        if (self.lower is None) != (self.upper is None):
            raise TetherError("a box of windows needs both its lower and its upper corner")
        if self.num_replicas is not None and self.num_replicas < 4:
            raise TetherError("errors and two starts need num_replicas of 4 or more")

    def replicas(self, num_dims: int) -> int:
        return self.num_replicas or (16 if num_dims <= 2 else 8)

    def budget(self, num_dims: int) -> float:
        return self.effort * BUDGET * num_dims

    def windows_for(self, budget: float, num_dims: int) -> float:
        """The most windows whose first measurement `budget` pays for."""
        return min(MAX_WINDOWS, budget / (2 * FIRST_SWEEPS * self.replicas(num_dims)))


def first_grid(
    directions: np.ndarray, points: np.ndarray, config: SurveyConfig, region: Region | None = None
) -> Windows:
    """Twice as coarse as the windows will be."""
    stiffness = config.stiffness or default_stiffness(directions, _defaults(directions)[0])
    if region is not None:
        points = np.concatenate([points, np.clip(points, *region.bounds(len(directions)))])
    return _lay(directions, points, stiffness, config)


def better_grids(
    coarse: Windows, profile: Profile, config: SurveyConfig, points: np.ndarray
) -> Iterator[Windows]:
    """Coarse grids that mend what the profile blames, best first. `points` are the typical m."""
    windows, checks, directions = profile.ensemble.windows, profile.checks, profile.directions
    # While the noise is large, it alone may fail the check of the grid.
    slack = checks.noise if checks.noise > verdict.TOLERANCE / 2 else 0
    is_coarse = checks.grid > verdict.TOLERANCE + slack
    # On a sharp ridge strong hidden units stop flipping, and the force jumps between windows.
    sharpest = 2 if is_coarse else min(3, (2.4 / checks.spacing) ** 2)
    if config.stiffness is None and profile.sharpness > sharpest:
        most = default_stiffness(directions, _STIFFEST)
        # A bold step spares a grid on the way, if its windows can be paid for.
        factors = np.unique(np.clip(profile.sharpness, 2.5, _STEPS_OF_STIFFNESS))
        for factor in factors[::-1] if len(directions) <= 2 else factors[:1]:
            stiffness = np.minimum(factor * windows.stiffness, most)
            if (stiffness > 1.2 * windows.stiffness).any():
                yield _lay(directions, points, stiffness, config, checks.spacing)
    if config.lower is None and checks.edge > verdict.EDGE_TOLERANCE / 2:
        order = np.argsort(-profile.spill)
        count = np.searchsorted(
            np.cumsum(profile.spill[order]), checks.edge - verdict.EDGE_TOLERANCE / 4
        )
        layers = 1 + int(checks.edge > 0.02 and len(directions) <= 2) * 4 // len(directions)
        yield widen(coarse, windows.centers[order[: count + 1]], layers)
    if config.spacing is None and is_coarse:
        lowest = np.nan_to_num(profile.potential - 3 * profile.potential_error, nan=np.inf)
        height = np.nan_to_num(profile.potential, posinf=1e9)
        yield prune(windows, height, lowest < _NEGLIGIBLE) if config.lower is None else windows


def _defaults(directions: np.ndarray) -> tuple[float, float]:
    return _DEFAULTS[min(len(directions), 4)]


def _lay(
    directions: np.ndarray,
    points: np.ndarray,
    stiffness: np.ndarray | float,
    config: SurveyConfig,
    widths_apart: float | None = None,
) -> Windows:
    width = 1 / np.sqrt(stiffness)
    spacing = config.spacing or (widths_apart or _defaults(directions)[1]) * width
    if config.lower is not None and config.upper is not None:
        lower, upper = Region(config.lower, config.upper).bounds(len(directions))
        return grid(lower, upper, 2 * spacing, stiffness)
    # p(m̂) is the law of m, blurred by the tether. More blur fills the gaps between the points.
    gap = np.median(KDTree(points).query(points, k=[min(5, len(points))])[0])
    blur = np.sqrt((1.2 * width) ** 2 + gap**2 / len(directions))
    rng = np.random.default_rng(0)
    blurred = np.resize(points, (max(len(points), _BLURRED_POINTS), points.shape[1]))
    blurred = blurred + blur * rng.standard_normal(blurred.shape)
    return span(blurred, 2 * spacing, stiffness)

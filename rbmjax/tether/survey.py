"""Measure a profile from scratch: lay out windows, start chains, and work until it is good."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array
from scipy.spatial import KDTree

from rbmjax.tether import verdict
from rbmjax.tether.directions import default_stiffness
from rbmjax.tether.kernel import BLOCK_SIZE, Kernel, TetherError, join, take
from rbmjax.tether.measure import Ensemble, Measurement, measure, pool
from rbmjax.tether.profile import Profile, Region, estimate_profile
from rbmjax.tether.windows import MAX_WINDOWS, Windows, cover, refine, widen

BUDGET = 3_000_000
"""Sweeps of single chains per direction, at an effort of 1. A count, so a seed fixes the result."""

# By the number of directions: α per site, and the spacing in tether widths. Windows multiply with
# each direction, so both are relaxed as far as they can be.
_DEFAULTS = {1: (100, 0.5), 2: (60, 1.7), 3: (30, 1.9)}


@dataclass(frozen=True)
class SurveyConfig:
    """How a profile is measured.

    Attributes:
        stiffness: α, the same along all directions. By default 100, 60 and 30 times the sites
            for one, two and more directions.
        spacing: Between windows. By default it starts at 0.5, 1.7 or 1.9 over √α, and halves
            while the grid check fails. A spacing that is given is kept.
        num_replicas: Chains per window: 16 in one dimension and 8 in more.
        num_sweeps: Sweeps of the burn-in and of the first measurement. Later ones double.
        target_error: Work stops once the checks pass and this share of the mass is uncertain.
        effort: Work also stops after `effort` times `BUDGET` sweeps of single chains per
            direction. The first measurement is always made.
        block_size: Chains that run at a time. Raise it on an accelerator.
    """

    stiffness: float | None = None
    spacing: float | None = None
    num_replicas: int | None = None
    num_sweeps: int = 50
    target_error: float = 0.0125
    effort: float = 1.0
    block_size: int = BLOCK_SIZE

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not None and not 0 < value < np.inf:
                raise TetherError(f"{name} must be a positive number, not {value}")
        if self.num_replicas is not None and self.num_replicas < 4:
            raise TetherError("errors and two starts need num_replicas of 4 or more")


class Starts(NamedTuple):
    """States from which chains may begin. Each is a kernel state with a leading batch axis."""

    typical: Any  # From all modes, in any proportion. The windows are laid over these.
    order: np.ndarray  # (count, dims): their order parameters.
    noise: Any


def survey(
    key: Array,
    kernel: Kernel,
    params: Any,
    directions: np.ndarray,
    starts: Starts,
    config: SurveyConfig | None = None,
    region: Region | None = None,
    on_round: Callable[[Profile], None] | None = None,
) -> Profile:
    """Measure p(m̂), or p(m̂ | region). After each round, mend what the checks object to.

    The grid grows where mass reaches its edge and is halved where it is too coarse. Otherwise the
    chains run twice as long. `on_round` sees every interim profile.
    """
    config = config or SurveyConfig()
    num_replicas = config.num_replicas or (16 if len(directions) == 1 else 8)
    # The windows are always a coarser grid split in two, which keeps every second one connected.
    coarse = _first_grid(directions, starts.order, config, region)
    ensemble = _start(directions, refine(coarse), starts, num_replicas)
    budget = config.effort * BUDGET * len(directions)
    history: list[Measurement] = []
    num_sweeps, step = config.num_sweeps, 0

    while True:
        step += 1
        ensemble, measurement = measure(
            jax.random.fold_in(key, step), kernel, params, ensemble, num_sweeps, config.block_size
        )
        budget -= num_sweeps * ensemble.num_chains
        history.append(measurement)
        if len(history) == 1:
            continue
        profile = estimate_profile(ensemble, _after_burn_in(history), region)
        if on_round is not None:
            on_round(profile)
        if profile.verdict.reliable and profile.checks.noise <= config.target_error:
            return profile

        better = _better_grid(coarse, profile, may_refine=config.spacing is None)
        count = 0 if better is None else better.num_windows * 2 ** len(directions)
        affordable = min(MAX_WINDOWS, budget / (2 * config.num_sweeps * num_replicas))
        if better is not None and count <= affordable:
            coarse, history, num_sweeps = better, [], config.num_sweeps
            ensemble = _move(ensemble, refine(coarse))
            continue
        done = sum(measurement.num_sweeps for measurement in history)
        num_sweeps = int(min(done, budget // ensemble.num_chains))
        if num_sweeps < done / 8:
            return profile


def _first_grid(
    directions: np.ndarray, points: np.ndarray, config: SurveyConfig, region: Region | None
) -> Windows:
    """Twice as coarse as the windows will be."""
    num_dims = len(directions)
    per_site, widths_apart = _DEFAULTS[min(num_dims, 3)]
    stiffness = config.stiffness or default_stiffness(directions, per_site)
    width = 1 / np.sqrt(stiffness)
    spacing = config.spacing or widths_apart * width
    if region is not None:
        points = np.concatenate([points, np.clip(points, *region.bounds(num_dims))])
    return cover(points, 2 * spacing, stiffness, margin=4 * float(np.max(width)))


def _start(directions: np.ndarray, windows: Windows, starts: Starts, num_replicas: int) -> Ensemble:
    """Half the replicas start near their windows. Each other one starts all from a single state.

    Those states are noise and far-flung typical ones. A chain that cannot leave its first mode
    then biases a whole replica one way, where scattered starts would average the bias out of sight.
    """
    num_near = -(-num_replicas // 2)
    ranks = np.arange(num_near) % len(starts.order) + 1
    nearest = KDTree(starts.order).query(windows.centers, k=ranks)[1]
    far = _far_flung(starts.order, num_replicas - num_near - 1)
    chains = [
        take(starts.typical, nearest.T.ravel()),
        take(starts.typical, np.repeat(far, windows.num_windows)),
        take(starts.noise, np.arange(windows.num_windows) % len(jax.tree.leaves(starts.noise)[0])),
    ]
    return Ensemble(directions, windows, join(chains))


def _far_flung(points: np.ndarray, count: int) -> list[int]:
    """Points that are each the farthest from the mean and from those before."""
    distance, chosen = np.linalg.norm(points - points.mean(0), axis=1), []
    for _ in range(count):
        chosen.append(int(distance.argmax()))
        distance = np.minimum(distance, np.linalg.norm(points - points[chosen[-1]], axis=1))
    return chosen


def _move(ensemble: Ensemble, windows: Windows) -> Ensemble:
    """Give each new window the chains of the nearest old one."""
    nearest = KDTree(ensemble.windows.centers).query(windows.centers)[1]
    numbers = np.arange(ensemble.num_replicas)[:, None] * ensemble.windows.num_windows + nearest
    return Ensemble(ensemble.directions, windows, take(ensemble.chains, numbers.ravel()))


def _after_burn_in(history: list[Measurement]) -> Measurement:
    """Pool the measurements that began after the first eighth of all sweeps."""
    ends = np.cumsum([measurement.num_sweeps for measurement in history])
    return pool(history[np.searchsorted(ends, ends[-1] / 8) + 1 :])


def _better_grid(coarse: Windows, profile: Profile, may_refine: bool) -> Windows | None:
    """The next coarse grid, if a check blames the present one."""
    windows, checks = profile.ensemble.windows, profile.checks
    if checks.edge > verdict.EDGE_TOLERANCE / 5:
        at_edge = profile.probability * windows.on_edge
        return widen(coarse, windows.centers[at_edge > at_edge.max() / 100], layers=3)
    # The coarser grid has fewer samples too, so noise alone moves it by a few standard errors.
    by_chance = 2 * len(windows.spacing) * checks.noise
    if may_refine and checks.grid > max(verdict.TOLERANCE, by_chance):
        return windows
    return None

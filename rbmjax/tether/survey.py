"""Measure a profile from scratch: lay out windows, start chains, and work until it is good."""

import itertools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import jax
import numpy as np
from jax import Array

from rbmjax.tether import verdict
from rbmjax.tether.allotment import allot
from rbmjax.tether.kernel import Kernel
from rbmjax.tether.measure import Measurement, measure_more
from rbmjax.tether.placement import Starts, move, start
from rbmjax.tether.profile import Profile, Region, estimate_profile
from rbmjax.tether.tuning import FIRST_SWEEPS, SurveyConfig, better_grids, first_grid
from rbmjax.tether.windows import Windows, refine

_LATER_SWEEPS = 5  # For `FIRST_SWEEPS`, in a window whose chains come from one next to it.
_PROBED_CHAINS = 512
_FAR = 1.4  # Times the target error, which a round is not likely to make up.
_LONGEST_PROBE = 8  # Times the first.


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

    The tether stiffens if a barrier is too sharp, and the grid grows where mass reaches its edge,
    or is pruned and halved if it is too coarse. Further sweeps go only to the windows whose noise
    moves the masses. `on_round` sees every interim profile.
    """
    config, num_dims = config or SurveyConfig(), len(directions)
    # The windows are always a coarser grid split in two, which keeps every second one connected.
    coarse = first_grid(directions, starts.order, config, region)
    ensemble = start(directions, refine(coarse), starts, config.replicas(num_dims))
    measurement = Measurement.empty(ensemble)
    budget, steps = config.budget(num_dims), itertools.count()

    def work(chosen: np.ndarray, num_sweeps: int | np.ndarray, counts: bool = True) -> None:
        nonlocal ensemble, measurement, budget
        step_key, size = jax.random.fold_in(key, next(steps)), config.block_size
        ensemble, more = measure_more(
            step_key, kernel, params, ensemble, measurement, chosen, num_sweeps, size
        )
        measurement = more if counts else measurement
        budget -= float(np.mean(num_sweeps)) * max(len(chosen) * ensemble.num_replicas, size)

    probe, is_settled, is_probed, settling = config.num_sweeps, False, False, FIRST_SWEEPS
    while True:
        fresh = np.flatnonzero(measurement.num_sweeps == 0)
        if len(fresh) > 0:
            work(fresh, settling, counts=False)
            work(fresh, settling)
            settling = _LATER_SWEEPS
        profile = estimate_profile(ensemble, measurement, region)
        if on_round is not None:
            on_round(profile)
        is_stuck = is_settled and not profile.checks.memory <= verdict.MEMORY_TOLERANCE
        is_good = profile.verdict.reliable and profile.checks.noise <= config.target_error
        if budget <= 0 or (is_stuck and probe >= _LONGEST_PROBE * config.num_sweeps):
            break

        # Only after a second round have the windows that matter forgotten their starts.
        options = better_grids(coarse, profile, config, starts.order) if is_settled else ()
        most = config.windows_for(0.7 * budget, num_dims) / 2**num_dims
        better = next((grid for grid in options if _new_cells(coarse, grid) <= most), None)
        if better is not None:
            ensemble, measurement = move(ensemble, measurement, refine(better))
            coarse, is_settled = better, False
            continue
        if is_good and is_settled and is_probed:
            break

        probe, earlier = probe * (2 if is_stuck else 1), measurement
        if not (is_good and is_settled):
            work(*_next_sweeps(profile, config, budget))
        # A probe that has passed stands until the work may be about to end.
        is_far = profile.checks.noise > _FAR * config.target_error and budget > 0
        is_probed, is_settled = is_stuck or not (is_settled and is_far), True
        if is_probed:
            work(_weighty(profile, _PROBED_CHAINS // ensemble.num_replicas), probe)
        else:
            measurement = measurement._replace(moved=earlier.moved, apart=earlier.apart)
    return replace(profile, ensemble=ensemble.on_host())


def _new_cells(old: Windows, new: Windows) -> int:
    """Those that a first measurement must pay for."""
    return new.num_windows - old.num_windows * np.array_equal(old.spacing, new.spacing)


def _next_sweeps(
    profile: Profile, config: SurveyConfig, budget: float
) -> tuple[np.ndarray, np.ndarray]:
    """Windows and their sweeps. They halve the variance, or do less if that meets the target."""
    noise, replicas = profile.checks.noise, profile.ensemble.num_replicas
    goal = (
        max(0.5, 0.85 * (config.target_error / noise) ** 2) if noise > config.target_error else 0.5
    )
    done, per_block = profile.measurement.num_sweeps, max(config.block_size // replicas, 1)
    return allot(profile.noise_share, done, goal, 1.05 * budget / replicas, per_block)


def _weighty(profile: Profile, count: int) -> np.ndarray:
    """Windows at even steps of the mass, in which to look for stuck chains."""
    marks = (np.arange(max(count, 1)) + 0.5) / max(count, 1)
    found = np.searchsorted(np.cumsum(profile.probability), marks)
    return np.unique(np.minimum(found, len(profile.centers) - 1))

"""From a measurement to ln p(m̂), its jackknife, the checks, and where more work would pay."""

from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax, softmax

from rbmjax.tether import slopes
from rbmjax.tether.measure import Measurement
from rbmjax.tether.potential import Fit
from rbmjax.tether.verdict import Checks, memory, misplaced_mass
from rbmjax.tether.windows import Windows, every_second

_MATTERS = 0.01  # Mass moved per nat of error on an edge.


class Examination(NamedTuple):
    log_probability: np.ndarray  # (K,)
    jackknife: np.ndarray  # (R, K)
    checks: Checks
    noise_share: np.ndarray  # (K,): each window's part in the variance of the masses.
    spill: np.ndarray  # (K,): the mass that lies beyond each, outside the grid.
    sharpness: float  # The largest α Var(m) of a window that matters. It is 1 where Ω is flat.


def examine(windows: Windows, measurement: Measurement, inside: np.ndarray) -> Examination:
    """Integrate for all replicas and for the subsets that check them, given the mask `inside`."""
    fit, count = Fit(windows), len(measurement.force)
    # Rows: all replicas, the first half, the second half, and all but each one.
    halves = np.arange(count) < -(-count // 2)
    subsets = np.vstack([np.ones(count), halves, ~halves, 1 - np.eye(count)])
    subsets /= subsets.sum(1, keepdims=True)
    force, offset, squared = (np.tensordot(subsets, x, 1) for x in measurement[:3])
    variance = np.maximum(squared - offset**2, 1e-6 / windows.stiffness)

    def scatter(values: np.ndarray) -> np.ndarray:
        """Scaled up to the size of the error, so that a mode at −6 ± 5 nats counts as uncertain."""
        return np.sqrt(count - 1) * (values[3:] - values[0])

    measured = 1 - windows.stiffness * variance
    slope = slopes.blend(windows, force, measured, (scatter(measured) ** 2).mean(0))
    solved, misfit = fit.solve(force, slope)
    restricted = log_softmax(np.where(inside, solved, -np.inf), axis=1)
    log_probability, probability = restricted[0], np.exp(restricted[0])

    flows = _flows(fit, log_probability, scatter(solved))
    flow = np.sqrt((flows**2).mean(0))
    influence = (fit.onto_windows(flow) * windows.stiffness * windows.spacing) ** 2
    # A wide bridge spreads its flow over many edges, of which none would matter alone.
    matters = flow > min(_MATTERS, flow.max(initial=0) / 3)
    excess = np.maximum(misfit[0] ** 2 - 9 * (scatter(misfit) ** 2).mean(0), 0)
    shift = np.subtract(*fit.ends(force[0])) + windows.spacing[fit.axis]
    edge_variance = np.mean(fit.ends(variance[0]), 0)
    of_means = (influence * measurement.offset.var(0, ddof=1)).sum() / count

    coarse, kept = every_second(windows)
    grid = 1.0
    if inside[kept].any():
        # The blended slopes are weighed for the finer spacing only.
        change = Fit(coarse).solve(force[:, kept], measured[:, kept])[0] - solved[:, kept]
        by_chance = 2 * _typical_error(log_probability[kept], scatter(change))
        grid = float(np.maximum(misplaced_mass(log_probability[kept], change[0]) - by_chance, 0))

    spill = probability * _beyond_the_edge(windows, force[0], slope[0])
    checks = Checks(
        noise=_typical_error(log_probability, scatter(solved)),
        starts=misplaced_mass(log_probability, solved[1] - solved[2]),
        residual=float(np.sqrt(flow**2 @ excess)),
        grid=grid,
        edge=float(spill.sum()),
        memory=float(memory(probability, measurement.moved, measurement.apart)),
        spacing=float((windows.spacing * np.sqrt(windows.stiffness)).max()),
        gap=float((np.abs(shift) / np.sqrt(edge_variance))[matters].max(initial=0)),
        effective_samples=float((influence * variance[0]).sum() / of_means) if of_means else np.inf,
    )
    # A window's own scatter is known only roughly, and choosing by it would flatter the errors.
    sweeps = np.maximum(measurement.num_sweeps, 1)[:, None]
    of_force, of_slope = (
        fit.onto_windows(np.mean(fit.ends(sweeps * (scatter(x) ** 2).mean(0)), 0)) / sweeps
        for x in (force, slope)
    )
    # The slope of a window enters its two edges with opposite signs, so it counts at corners.
    turning = (fit.across_windows(flows) ** 2).mean(0)
    of_slope *= turning * (windows.stiffness * windows.spacing**2 / 12) ** 2
    sharpness = (windows.stiffness[fit.axis] * edge_variance)[matters].max(initial=0)
    noise_share = count * (influence * of_force + of_slope).sum(1)
    return Examination(
        log_probability, restricted[3:], checks, noise_share, spill, float(sharpness)
    )


def _beyond_the_edge(windows: Windows, force: np.ndarray, slope: np.ndarray) -> np.ndarray:
    """The weight of each window's missing neighbours over its own, as a geometric series."""
    own, total = np.arange(windows.num_windows)[:, None], np.zeros(windows.num_windows)
    for sign, neighbour in ((1, windows.above), (-1, windows.below)):
        rise = windows.spacing * (sign * force + windows.spacing * np.maximum(slope, 0) / 2)
        series = 1 / np.expm1(np.clip(windows.stiffness * rise, 0.05, 50))
        total += (series * (neighbour == own)).sum(1)
    return total


def _typical_error(log_probability: np.ndarray, deviations: np.ndarray) -> float:
    return float(np.sqrt(np.mean([misplaced_mass(log_probability, x) ** 2 for x in deviations])))


def _flows(fit: Fit, log_probability: np.ndarray, deviations: np.ndarray) -> np.ndarray:
    """The mass that a nat of error on each edge moves, between the parts that the replicas split.

    It is largest on the bridges, which all of the ratio between two modes has to pass.
    """
    probability = sum(softmax(log_probability + sign * deviations, axis=1) for sign in (-1, 1)) / 2

    def centered(values: np.ndarray) -> np.ndarray:
        return values - (probability * values).sum(1, keepdims=True)

    return fit.flow(probability * centered(centered(deviations) > 0))

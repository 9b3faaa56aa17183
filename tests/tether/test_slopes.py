"""Forces and variances are made up from a known potential, with the noise that chains have."""

import numpy as np

from rbmjax import tether

STIFFNESS, REPLICAS = 1e4, 16


def measured(windows, force, slope, draws):
    """Precise forces, and the variance of m from so many draws in each chain."""
    rng, shape = np.random.default_rng(0), (REPLICAS, *force.shape)
    forces = force + rng.normal(0, 1e-5, shape)
    squared = (1 - slope) / STIFFNESS * rng.chisquare(draws, shape) / draws
    ones = np.ones(shape[:2])
    measurement = tether.Measurement(forces, 0 * forces, squared, ones, ones, draws * ones[0])
    ensemble = tether.Ensemble(np.eye(force.shape[1]), windows, np.zeros(ones.size))
    return tether.estimate_profile(ensemble, measurement)


def misplaced(profile, potential):
    exact = np.exp(-STIFFNESS * potential)
    return np.abs(profile.probability - exact / exact.sum()).sum() / 2


def test_a_smooth_force_spares_the_masses_the_noise_of_the_variances():
    windows = tether.grid([-0.2, -0.2], [0.2, 0.2], 0.014, STIFFNESS)
    x = windows.centers
    profile = measured(windows, 0.05 * x, 0.05, 10)
    # The variances alone would misplace 0.005.
    assert misplaced(profile, 0.025 * (x**2).sum(1)) < 0.001
    assert profile.checks.noise < 0.001


def test_a_ridge_keeps_the_slope_that_its_chains_measured():
    windows = tether.grid([-0.2], [0.2], 0.014, STIFFNESS)
    middle = windows.num_windows // 2
    x = windows.centers - windows.centers[middle]
    force, slope = 0.3 * x - 0.03 * np.tanh(x / 0.01), 0.3 - 3 / np.cosh(x / 0.01) ** 2
    found = measured(windows, force, slope, 200).log_probability
    miss = found - tether.integrate(windows, force, slope)
    # Differences of the force alone would miss the height of the ridge by over 0.1 nats.
    assert abs(miss[middle] - miss[middle - 3]) < 0.06

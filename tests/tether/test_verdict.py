"""Each check is shown to fail on the fault that it is there for, and to pass without it."""

import numpy as np
import pytest

from rbmjax import tether
from rbmjax.tether.verdict import misplaced_mass

STIFFNESS = 1e4


def profile_of(force, lower=-0.5, spacing=0.004, moved=0.5, frozen=False, variance=1.0):
    """The profile of eight replicas that measured `force(centers, replica)`."""
    windows = tether.grid([lower], [0.5], spacing, STIFFNESS)
    forces = np.array([force(windows.centers, replica) for replica in range(8)])
    ones = np.ones(forces.shape[:2])
    squared = np.full_like(forces, variance / STIFFNESS)
    offset = frozen * np.sqrt(squared) * (-1) ** np.arange(8)[:, None, None]
    measurement = tether.Measurement(
        forces, offset, squared, moved * ones, 0.5 * ones, 100 * ones[0]
    )
    ensemble = tether.Ensemble(np.ones((1, 1)), windows, np.zeros(ones.size))
    return tether.estimate_profile(ensemble, measurement)


def double_well(x, replica=0, width=0.02):
    return 0.1 * (x - 0.25 * np.tanh((x - 0.001) / width))


def test_a_sound_measurement_is_reliable():
    assert profile_of(double_well).verdict == (True, ())


@pytest.mark.parametrize(
    ("fault", "phrase"),
    [
        ({"force": lambda x, r: double_well(x) + 2e-4 * (-1) ** r}, "replicas scatter"),
        ({"force": lambda x, r: double_well(x) + 4.8e-5 * (r < 4)}, "different starts"),
        ({"force": lambda x, r: double_well(x, width=1e-4), "variance": 2}, "every second window"),
        ({"force": double_well, "lower": -0.28}, "edge of the grid"),
        ({"force": double_well, "moved": 0.45}, "barrier runs across"),
        ({"force": lambda x, r: 0.02 * x, "spacing": 0.025}, "do not overlap"),
        ({"force": double_well, "variance": 0.01}, "leaves a gap"),
        ({"force": double_well, "frozen": True}, "effective samples"),
    ],
)
def test_each_fault_gives_its_own_reason(fault, phrase):
    reliable, reasons = profile_of(**fault).verdict
    assert not reliable
    assert len(reasons) == 1
    assert phrase in reasons[0]


def test_forces_that_go_round_leave_a_residual():
    windows = tether.grid([-0.1, -0.1], [0.1, 0.1], 0.01, STIFFNESS)
    x, rng = windows.centers, np.random.default_rng(0)

    def checks(curl):
        force = 0.25 * x + curl * x[:, ::-1] * [1, -1] + rng.normal(0, 1e-4, (8, *x.shape))
        ones = np.ones(force.shape[:2])
        squared = np.full_like(force, 0.75 / STIFFNESS)
        measurement = tether.Measurement(force, 0 * force, squared, ones, ones, ones[0])
        ensemble = tether.Ensemble(np.eye(2), windows, np.zeros(ones.size))
        return tether.estimate_profile(ensemble, measurement)

    assert checks(0.0).verdict.reliable
    assert "fit no potential" in checks(0.2).verdict.reasons[0]


def test_a_sharp_ridge_counts_however_many_windows_share_it():
    windows = tether.grid([-0.4, 0], [0.4, 2], [0.004, 0.01], STIFFNESS)
    x = windows.centers
    force = np.array([(double_well(x) + 1e-5 * replica) * [1, 0] for replica in range(8)])
    ones = np.ones(force.shape[:2])
    squared = np.where(abs(x) < [0.02, 0], 9.0, 1.0) / STIFFNESS + 0 * force
    measurement = tether.Measurement(force, 0 * force, squared, ones, ones, ones[0])
    ensemble = tether.Ensemble(np.eye(2), windows, np.zeros(ones.size))
    assert tether.estimate_profile(ensemble, measurement).sharpness == pytest.approx(9)


def test_nan_is_not_reliable():
    assert not profile_of(lambda x, r: np.nan * x).verdict.reliable


def test_a_light_mode_with_a_large_error_counts_as_uncertain():
    assert misplaced_mass(np.array([0.0, -8.0]), np.array([0.0, -12.0])) > 0.9
    assert misplaced_mass(np.array([0.0, -80.0]), np.array([0.0, -12.0])) < 1e-6

"""Each check is shown to fail on the fault that it is there for, and to pass without it."""

import numpy as np
import pytest

from rbmjax import tether
from rbmjax.tether.verdict import misplaced_mass

STIFFNESS = 1e4


def profile_of(force, lower=-0.5, spacing=0.004, moved=0.5):
    """The profile of eight replicas that measured `force(centers, replica)`."""
    windows = tether.grid([lower], [0.5], spacing, STIFFNESS)
    forces = np.array([force(windows.centers, replica) for replica in range(8)])
    ones = np.ones(forces.shape[:2])
    variance = np.full_like(forces, 1 / STIFFNESS)
    measurement = tether.Measurement(forces, 0 * forces, variance, moved * ones, 0.5 * ones, 100)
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
        ({"force": lambda x, r: double_well(x, width=1e-4)}, "every second window"),
        ({"force": double_well, "lower": -0.28}, "edge of the grid"),
        ({"force": double_well, "moved": 0.45}, "barrier runs across"),
        ({"force": lambda x, r: 0.02 * x, "spacing": 0.025}, "do not overlap"),
    ],
)
def test_each_fault_gives_its_own_reason(fault, phrase):
    reliable, reasons = profile_of(**fault).verdict
    assert not reliable
    assert len(reasons) == 1
    assert phrase in reasons[0]


def test_nan_is_not_reliable():
    assert not profile_of(lambda x, r: np.nan * x).verdict.reliable


def test_a_light_mode_with_a_large_error_counts_as_uncertain():
    assert misplaced_mass(np.array([0.0, -8.0]), np.array([0.0, -12.0])) > 0.9
    assert misplaced_mass(np.array([0.0, -80.0]), np.array([0.0, -12.0])) < 1e-6

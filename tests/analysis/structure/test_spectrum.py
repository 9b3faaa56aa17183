import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rbmjax import RBM, analysis
from rbmjax.analysis.structure.spectrum import critical_coupling

RNG = np.random.default_rng(0)
PATTERNS = 1.0 - 2 * (np.arange(400) >> np.arange(2)[:, None] & 1)
SIGNS = RNG.choice([-1, 1], (2000, 2))
DATA = RNG.random((2000, 400)) < (1 + SIGNS * [0.5, 0.3] @ PATTERNS) / 2
NOISE, HIDDEN = RNG.normal(size=(400, 100)), np.linalg.qr(RNG.normal(size=(100, 2))).Q.T


def planted(strengths, noise):
    """Every unit is on half of the time."""
    weights = noise * NOISE + PATTERNS.T / 20 * strengths @ HIDDEN
    return RBM(weights, -weights.sum(1) / 2, -weights.sum(0) / 2)


def test_planted_modes_leave_the_bulk_in_turn_and_align_with_the_components():
    models = [planted(x, 0.01) for x in ([0, 0], [0.1, 0], [1, 0.1], [3, 2])]
    found = analysis.spectrum([0, 10, 100, 1000], iter(models), DATA, num_modes=3)
    assert_array_equal(found.exit_ages, [100, 1000, np.nan])
    assert_allclose(found.edge, 0.01 * (20 + 10), rtol=0.04)
    assert_allclose(found.values[-1, :2], [3, 2], rtol=0.02)
    assert_allclose(found.overlaps[-1, :2, :2], np.eye(2), atol=0.05)
    assert found.overlaps[0].max() < 0.25
    assert_allclose(found.spread[-1, :2], [0.25, 0.15], atol=0.01)
    assert_allclose(found.magnetisation[-1], DATA.mean(0) @ found.vectors.T / 20, atol=1e-5)
    assert "never" in str(found).splitlines()[3]


@pytest.mark.parametrize("noise", [0.01, 0.15])
def test_a_mode_of_strength_four_lies_on_the_critical_line_in_any_bulk(noise):
    found = analysis.spectrum([0], [planted([4, 0], noise)], DATA)
    assert_allclose(found.disorder, noise / 4 * 200**0.5, rtol=0.05)
    assert_allclose(found.coupling, critical_coupling(found.disorder, found.shape), rtol=0.04)

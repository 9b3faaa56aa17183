import numpy as np
from numpy.testing import assert_array_equal

from rbmjax.sampling import tethered
from rbmjax.tether import Ensemble
from rbmjax.tether.allotment import allot
from rbmjax.tether.measure import Measurement, measure_more
from rbmjax.tether.windows import grid

COSTS = np.random.default_rng(0).lognormal(0, 2, 400)
DONE = np.full(400, 100)


def variance(chosen, sweeps):
    return (COSTS / (DONE + np.bincount(chosen, sweeps, 400))).sum() / (COSTS / DONE).sum()


def test_the_variance_is_halved_for_far_less_than_twice_the_work():
    chosen, sweeps = allot(COSTS / DONE, DONE, 0.5, np.inf, 4)
    assert abs(variance(chosen, sweeps) - 0.5) < 0.02
    assert sweeps.sum() < DONE.sum() / 3
    assert not np.ptp(sweeps.reshape(-1, 4), axis=1).any()


def test_a_round_keeps_to_the_budget_and_is_never_empty():
    assert 900 < allot(COSTS / DONE, DONE, 0.5, 1000, 4)[1].sum() < 1100
    for shares in np.zeros(400), np.full(400, np.nan), COSTS:
        assert len(allot(shares, DONE, 0.5, 1, 4)[0]) == 4


def test_each_window_gets_its_own_sweeps_and_the_others_keep_their_chains(key):
    def count(key, params, state, tether):
        return state + 1, tethered.Info(None, tether.center, tether.center)

    windows = grid([0.0], [4.0], 1.0, 1.0)
    ensemble = Ensemble(np.ones((1, 2)), windows, np.zeros((4 * 5, 2), np.int32))
    chosen, sweeps = np.array([3, 0, 4]), np.array([9, 9, 2])  # The last block is half full.
    ends, found = measure_more(
        key, count, None, ensemble, Measurement.empty(ensemble), chosen, sweeps, 8
    )
    assert_array_equal(found.num_sweeps, [9, 0, 0, 9, 2])
    assert_array_equal(ends.chains[:, 0], np.tile(found.num_sweeps, 4))
    assert_array_equal(found.force[..., 0], np.tile([0, 0, 0, 3, 4], (4, 1)))
    assert not ensemble.chains.any()

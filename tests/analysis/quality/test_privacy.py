"""The genetic scores, and the warning of copies."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from rbmjax.analysis import Genome, Scorer
from rbmjax.analysis.quality.genetics import Genetics
from rbmjax.analysis.quality.scores import tabulate

RNG = np.random.default_rng(0)
# Each common site differs from the one before it with the probability 0.2. The rest are rare.
ROWS = np.c_[(RNG.random((1500, 200)) < 0.2).cumsum(1) % 2, RNG.random((1500, 60)) < 0.01]
ROWS[:, :200] ^= RNG.integers(2, size=(1500, 1))
TRAIN, TEST, FRESH = np.split(ROWS, [900, 1200])


def table(samples, test=TEST, data=TRAIN):
    scorer = Scorer(data, test, num_samples=300, genome=Genome(), training=data)
    return tabulate(scorer, [scorer.score(samples)])


@pytest.mark.parametrize("test", [TEST, None], ids=["held out", "split"])
def test_copies_and_near_copies_are_named_and_fresh_rows_are_not(test):
    blurred = TRAIN[:300] ^ (RNG.random((300, 260)) < 0.03)
    assert "100.0% of the samples are copies" in table(TRAIN[:300], test).warnings[0]
    assert "100.0% of the samples are near copies" in table(blurred, test).warnings[-1]
    assert "0.3% of the samples are copies" in table(np.r_[FRESH[1:], TRAIN[:1]], test).warnings[0]
    assert table(FRESH, test).warnings == []


def test_repeats_that_real_rows_have_too_are_no_copies():
    assert table(FRESH[:, :6], TEST[:, :6], TRAIN[:, :6]).warnings == []


def test_the_privacy_loss_is_zero_for_fresh_rows_and_a_half_for_the_training_set():
    losses = [table(x, data=TRAIN[:300]).scores["privacy_loss"][0] for x in (FRESH, TRAIN[:300])]
    assert_allclose(losses, [0, 0.5], atol=0.06)


def test_linkage_decays_as_it_was_planted_whatever_the_order_of_the_columns():
    order = RNG.permutation(260)
    genetics = Genetics(ROWS[:, order], Genome(np.zeros(260), 100 * order))
    assert_allclose(genetics.distances[:2], [100, 200])
    assert_allclose(genetics.decay(ROWS[:, order])[[0, 1, -1]], [0.6**2, 0.6**4, 0], atol=0.01)


def test_each_genetic_score_sees_its_own_fault():
    faults = {
        "linkage_decay": RNG.permuted(FRESH, axis=0),
        "lost_alleles": FRESH * (np.arange(260) < 200),
        "rare_alleles": FRESH | ((RNG.random(FRESH.shape) < 0.04) & (np.arange(260) >= 200)),
        "common_alleles": FRESH * (RNG.random(FRESH.shape) < 0.7),
    }
    fresh = table(FRESH)
    for name, rows in faults.items():
        assert table(rows).scores[name] > 5 * max(fresh.scores[name], fresh.floor[name]), name

import gzip
import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from rbmjax import InputError, analysis
from rbmjax.analysis import Scorer
from rbmjax.analysis.quality import distances, summaries
from rbmjax.model import Binary, Potts
from tests.reference import two_modes


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(summaries, "_BLOCK", 9)
    monkeypatch.setattr(distances, "_BLOCK", 9)


def draw(units, seed, shape=(40, 12)):
    rng = np.random.default_rng(seed)
    return (rng.random(shape) ** rng.uniform(0.5, 2, shape[1]) * units.num_colours).astype(np.uint8)


@pytest.mark.parametrize("units", [Binary(), Potts(3)], ids=["binary", "potts"])
def test_scores_follow_their_definitions(units):
    real, fake = draw(units, 0), draw(units, 1)
    scores = Scorer(real, draw(units, 2), units=units).score(fake)
    x, y = (np.asarray(units.embed(rows), float).reshape(40, -1) for rows in (real, fake))
    site = np.repeat(np.arange(12), x.shape[1] // 12)
    covariance = (np.cov(x.T, ddof=0) - np.cov(y.T, ddof=0))[site[:, None] < site]
    picked = x.var(0).reshape(12, -1).argmax(1) + np.searchsorted(site, np.arange(12))
    third = [
        (x - x.mean(0))[:, triple].prod(1).mean() - (y - y.mean(0))[:, triple].prod(1).mean()
        for triple in itertools.combinations(picked, 3)
    ]

    def accuracy(own, other):
        within = (cdist(own, own, "hamming") + 9 * np.eye(40)).min(1)
        across = cdist(own, other, "hamming").min(1)
        assert (within == across).any()
        return np.mean((within < across) + (within == across) / 2)

    expected = {
        "means": np.mean((x.mean(0) - y.mean(0)) ** 2),
        "covariances": np.mean(covariance**2),
        "third_moments": np.mean(np.square(third)),
        "spectrum": np.mean((np.linalg.svdvals(x) - np.linalg.svdvals(y)) ** 2) / 40,
        "adversarial": (accuracy(real, fake) - 0.5) ** 2 + (accuracy(fake, real) - 0.5) ** 2,
        "accuracy_real": accuracy(real, fake),
    }
    assert_allclose([scores[name] for name in expected], list(expected.values()), rtol=1e-4)


def test_the_spectrum_of_more_sites_than_rows():
    rows = draw(Binary(), 0, (7, 30))
    assert_allclose(summaries.singular_values(Binary(), rows), np.linalg.svdvals(rows) / 7**0.5)


def test_stripes_have_their_power_in_one_ring():
    stripes = np.tile([1, 1, 0, 0], (20, 16))  # Images of 8 x 8 with a period of four.
    power = summaries.log_power_spectrum(stripes, (8, 8))
    assert_allclose(np.exp(power[0]), 32**2, rtol=0.05)
    assert power[2] > 3 > 0 > np.delete(power, [0, 2]).max()


def test_copies_and_collapse_show(rows):
    scorer = Scorer(rows[::2], rows[1::2], image_shape=(6, 4))
    copies, collapsed = scorer.score(rows[::2]), scorer.score(np.repeat(rows[:1], 150, axis=0))
    assert copies["means"] == copies["covariances"] == copies["power_spectrum"] == 0
    assert copies["adversarial"] > 0.4 > 0.02 > scorer.floor["adversarial"]
    assert collapsed["gzip"] < -0.9 < -0.05 < scorer.floor["gzip"] < 0.05
    assert summaries.gzip_size(Binary(), rows) == len(gzip.compress(np.packbits(rows), 6))


def test_sorted_data_are_split_fairly_and_sets_have_one_size(rows):
    scorer = Scorer(rows)
    assert (scorer.num_samples, Scorer(rows, rows[:9]).num_samples) == (150, 9)
    assert scorer.floor["means"] < 0.02  # The first half against the second would give 0.18.
    with pytest.raises(InputError, match="needs 150 rows of 24 columns"):
        scorer.score(rows[:149])


def test_chains_from_noise_reach_the_floor_and_those_from_the_data_begin_there(key):
    model = two_modes(field=0.0)[0]
    data = analysis.sample(key, model, analysis.solve(key, model), 600).visible
    scorer = Scorer(data)
    noise, rest = (
        analysis.scores_in_time(key, model, scorer, [0, 20], analysis.Procedure(start=start), data)
        for start in ("noise", "data")
    )
    assert_array_equal(noise.times, [0, 20])
    at_start, *settled = *noise.scores["covariances"], *rest.scores["covariances"]
    assert at_start > 20 * scorer.floor["covariances"] > 5 * max(settled)
    assert noise.best_time("covariances") == 20

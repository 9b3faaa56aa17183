"""The claims of experiments/regimes hold for small models, and each fails for a wrong control.

The library trains the models, and the scripts' own functions judge them. The models are so small
that their equilibrium, and with 12 sites the law of Gibbs chains at any time, are exact sums.
"""

import os

import jax
import numpy as np
import optax
import pytest
from scipy.special import softmax
from scipy.stats import binom

import rbmjax
from experiments.regimes import (
    components,
    faces,
    low_rank,
    mixing_with_age,
    other_dynamics,
    plateau,
    short_runs,
    tethered,
    transition,
)
from rbmjax import Procedure, analysis, training
from rbmjax.analysis.quality.scores import tabulate
from rbmjax.model import init_model
from tests.experiments.exact_chain import ExactChain, covariance_error, law_of, share_mostly_on

pytestmark = pytest.mark.long

SITES, ROWS, CHAINS, K = 12, 2000, 100, 10
TIMES = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000]
SGD, ADAM = optax.sgd(0.2), optax.adam(0.05)

TWO = np.array([[1] * SITES, [0] * SITES]), [0.8, 0.2]
THREE = np.repeat(np.eye(3), SITES // 3, axis=1), [0.6, 0.3, 0.1]
# Eight sites switch together, and the other four do so independently of them.
FOUR = np.repeat([[1, 1], [1, 0], [0, 1], [0, 0]], [8, 4], axis=1), [0.35, 0.35, 0.15, 0.15]
WIDE = np.repeat(TWO[0], 2, axis=1), [0.6, 0.4]


@pytest.fixture(scope="module", params=range(int(os.environ.get("RBMJAX_SEEDS", 1))))
def seed(request):
    """After a change to a threshold, try it on more seeds, with RBMJAX_SEEDS=5."""
    return request.param


def clustered(seed, patterns, weights, flips):
    """Copies of the patterns, in which each site is flipped with the probability `flips`."""
    rng = np.random.default_rng(seed)
    rows = patterns[rng.choice(len(patterns), ROWS, p=weights)]
    return (rows != (rng.random(rows.shape) < flips)).astype(np.uint8)


def train(seed, estimator, optimizer, rows, num_updates=1000, settling=0.5, num_hidden=6):
    """The models at the end of every chunk, by age."""
    start_key, key = jax.random.split(jax.random.key(seed))
    trainer = training.Trainer(estimator, optimizer, rows, batch_size=CHAINS)
    state = trainer.init(key, init_model(start_key, rows, num_hidden))
    chunks = trainer.chunks(state, training.make_plan(num_updates, settling))
    return {chunk.age: chunk.model for chunk in chunks}


def last(models):
    return models[max(models)]


def held(claims):
    return [bool(x) for x in claims.values()]


@pytest.fixture(scope="module")
def rdm(seed):
    """One method on two data sets, whose mixing times lie on either side of k."""
    sets = {"slow": clustered(seed, *TWO, 0.1), "fast": clustered(seed, *TWO, 0.27)}
    return {
        name: (rows, train(seed, training.rdm(CHAINS, K), SGD, rows)) for name, rows in sets.items()
    }


def test_below_the_mixing_time_rdm_is_best_after_k_sweeps_and_worse_later(rdm):
    slow, fast = (ExactChain(last(x)).errors_from_noise(TIMES, rows) for rows, x in rdm.values())
    assert held(short_runs.judge("", K, TIMES[2:], slow[2:])) == [True, True]
    assert slow[0] > 2 * slow.min()
    assert held(short_runs.judge("", 10 * K, TIMES, slow)) == [False, True]
    assert not held(short_runs.judge("", K, TIMES, fast))[1]


def test_above_the_mixing_time_rdm_reaches_a_plateau_as_good_as_the_data(rdm):
    def judge(rows, models):
        chain = ExactChain(last(models))
        errors = chain.errors_from_noise(TIMES, rows)
        return held(plateau.judge("", K, TIMES, errors, chain.mixing_time))

    assert judge(*rdm["fast"]) == [True, True]
    assert judge(*rdm["slow"]) == [False, False]
    # An untrained model has a plateau too, but a higher one.
    rows, models = rdm["fast"]
    young, old = (
        covariance_error(ExactChain(x).equilibrium, rows) for x in (models[1], last(models))
    )
    assert old < 2 * covariance_error(law_of(rows), rows) < young


def test_samples_are_like_the_data_and_no_copies(seed):
    rows, key = clustered(seed, *WIDE, 0.25), jax.random.key(seed)
    # Like faces of other people, the held-out rows come from a somewhat different law.
    test = clustered(seed + 1, *WIDE, 0.33)
    models = train(seed, training.pcd(CHAINS, K), SGD, rows, 400, num_hidden=4)
    scorer = analysis.Scorer(rows, test, num_samples=500)

    def judge(samples):
        sets = {"samples": samples, "held out": test}
        nearest = {name: faces.median_distance(x[:200], rows) for name, x in sets.items()}
        return held(faces.judge(tabulate(scorer, [scorer.score(samples)]), nearest))

    assert judge(analysis.short_run(key, last(models), Procedure(), 500)) == [True, True]
    assert judge(analysis.short_run(key, models[1], Procedure(), 500)) == [False, True]
    assert judge(rows[-500:]) == [True, False]


def test_cd_gives_nothing_useful_from_noise_and_nothing_new_from_the_data(seed, rdm):
    def judge(rows, model):
        chain, start = ExactChain(model), Procedure(start="data")
        ends = analysis.snapshots(jax.random.key(seed), model, start, [0, K], ROWS, rows)
        from_data = covariance_error(chain.after(K, law_of(rows)), rows)
        best = chain.errors_from_noise(TIMES, rows).min()
        return held(other_dynamics.judge_cd(best, from_data, other_dynamics.share_moved(*ends)))

    rows = clustered(seed, *THREE, 0.005)
    assert judge(rows, last(train(seed, training.cd(CHAINS, K), ADAM, rows))) == [True, True]
    rows, models = rdm["fast"]
    assert judge(rows, last(models)) == [False, False]


def test_a_tap_model_works_under_its_own_dynamics_only(seed, rdm):
    def judge(rows, model):
        own = analysis.short_run(jax.random.key(seed), model, Procedure("tap", K), 4 * ROWS)
        best = ExactChain(model).errors_from_noise(TIMES[:7], rows).min()
        return held(other_dynamics.judge_tap(best, covariance_error(law_of(own), rows)))

    rows = clustered(seed, *THREE, 0.1)
    assert judge(rows, last(train(seed, training.tap(CHAINS, K), ADAM, rows))) == [True]
    rows, models = rdm["slow"]
    assert judge(rows, last(models)) == [False]


@pytest.fixture(scope="module")
def histories(seed):
    """Training on data with two components, and on the same columns without correlations."""
    rows = clustered(seed, *FOUR, 0.05)
    sets = {"clustered": rows, "shuffled": np.random.default_rng(seed).permuted(rows, axis=0)}
    found = {name: train(seed, training.rdm(CHAINS, K), SGD, x, 400, 0) for name, x in sets.items()}
    return {
        name: (models, analysis.spectrum(list(models), models.values(), rows, 2))
        for name, models in found.items()
    }


def test_singular_values_leave_the_bulk_along_the_principal_components(histories):
    (_, spectrum), (_, control) = histories.values()
    assert held(components.judge("", spectrum.overlaps)) == [True]
    assert spectrum.exit_ages[0] < spectrum.exit_ages[1]
    assert held(components.judge("", control.overlaps)) == [False]


def test_the_mixing_time_jumps_once_the_first_mode_has_left_the_bulk(histories):
    (models, spectrum), (control, _) = histories.values()
    ages, exit_age = list(models), spectrum.exit_ages[0]

    def times(models):
        return np.array([ExactChain(model).mixing_time for model in models])

    grown = times(models.values())
    assert held(mixing_with_age.judge("", ages, grown, exit_age))[0]
    assert grown[-1] > 100 * grown[0]
    assert held(mixing_with_age.judge("", ages, times(control.values()), exit_age)) == [False] * 2
    assert held(mixing_with_age.judge("", ages, grown, ages[-1])) == [False, True]


def masses(model):
    """Of the clusters of `WIDE`, in equilibrium."""
    high = share_mostly_on(model)
    return np.array([high, 1 - high])


@pytest.fixture(scope="module")
def far_apart(seed):
    """Rows, their clusters' weights, and the masses in a typical one of PCD's late models.

    The masses swing, so that any single model may be right by chance.
    """
    rows = clustered(seed, *WIDE, 0.1)
    high = (rows.mean(1) > 0.5).mean()
    models = train(seed, training.pcd(CHAINS, K), SGD, rows, 1500, 0, num_hidden=4)
    late = [masses(models[age]) for age in range(600, 1501, 60)]
    late.sort(key=lambda found: abs(found[0] - high))
    return rows, np.array([high, 1 - high]), late[len(late) // 2]


def test_tethered_training_gets_the_weights_of_clusters_which_pcd_misses(seed, far_apart):
    rows, weights, of_pcd = far_apart
    model = last(train(seed, training.tethered(CHAINS), SGD, rows, num_hidden=4))
    assert held(tethered.judge_masses("", np.abs(masses(model) - weights).sum() / 2)) == [True]
    assert held(tethered.judge_masses("", np.abs(of_pcd - weights).sum() / 2)) == [False]


def test_the_low_rank_model_gets_them_too(far_apart):
    rows, weights, of_pcd = far_apart
    fitted = masses(training.fit_low_rank(rows, 1, num_hidden=4))
    assert held(low_rank.judge_masses(weights, of_pcd, fitted)) == [True, True]
    assert held(low_rank.judge_masses(weights, fitted, of_pcd)) == [False, False]


def test_the_low_rank_model_also_weighs_clusters_of_unequal_widths(seed):
    """Between equal widths, the prefactor of its saddle point would cancel."""
    rng = np.random.default_rng(seed)
    rows = rng.random((ROWS, 48)) < np.where(rng.random((ROWS, 1)) < 0.6, 0.92, 0.25)
    model = training.fit_low_rank(rows, 1, num_hidden=4)
    assert share_mostly_on(model) == pytest.approx((rows.mean(1) > 0.5).mean(), abs=0.02)


def test_a_tether_measures_the_profile_over_a_barrier_that_gibbs_chains_do_not_cross(seed):
    pattern, key = np.ones(24), jax.random.key(seed)
    model = rbmjax.from_spins(np.full((24, 4), 0.4), np.full(24, 0.02), np.zeros(4))
    weak = rbmjax.from_spins(np.full((24, 4), 0.1), np.full(24, 0.02), np.zeros(4))
    profile = analysis.profile(key, model, directions=pattern)

    def judge(model):
        start, end = analysis.snapshots(key, model, Procedure(), [20, 200], 512)
        escaped = np.mean((start.mean(1) > 0.5) != (end.mean(1) > 0.5))
        exact = low_rank.exact_profile(model, pattern, profile)
        return held(low_rank.judge_sampling(escaped, np.abs(profile.probability - exact).sum() / 2))

    assert judge(model) == [True, True]
    assert judge(weak) == [False, False]


def exact_susceptibility(num_sites, num_hidden, weight):
    """The variance of |u·v| about the middle, for spins that all have the same weight."""
    on = np.arange(num_sites + 1)
    field = weight * (2 * on - num_sites)
    law = softmax(binom.logpmf(on, num_sites, 0.5) + num_hidden * np.logaddexp(field, -field))
    order = np.abs(on - num_sites / 2) / np.sqrt(num_sites)
    return law @ order**2 - (law @ order) ** 2


def test_fluctuations_peak_at_the_transition_and_grow_with_the_sites(seed, monkeypatch):
    """For Curie-Weiss models, whose critical coupling is 1 in the limit of many units."""
    monkeypatch.setattr(transition, "KEY", jax.random.key(seed))
    couplings = np.array([0.3, 0.7, 1.1, 2.0])

    def measure(num_sites, num_hidden):
        rows, found = transition.two_clusters(num_sites, 300), []
        for weight in couplings / np.sqrt(num_sites * num_hidden):
            weights = np.full((num_sites, num_hidden), weight)
            model = rbmjax.from_spins(weights, np.zeros(num_sites), np.zeros(num_hidden))
            found.append(transition.fluctuations(model, rows, 256, 64))
            exact = exact_susceptibility(num_sites, num_hidden, weight)
            assert found[-1][0] == pytest.approx(exact, abs=4 * found[-1][1])
        return np.array(found).T

    found = {sites: measure(sites, sites // 6) for sites in (24, 96)}
    peaks = [transition.find_peak(sites, couplings, x) for sites, x in found.items()]
    assert held(transition.judge("", peaks)) == [True, True]
    assert [peak["at"] for peak in peaks] == [1.1, 1.1]
    assert peaks[1]["susceptibility"] > 1.5 * peaks[0]["susceptibility"]
    # Below the transition there is no peak, and the fluctuations do not depend on the size.
    small, large = (transition.find_peak(n, couplings[:2], x[:, :2]) for n, x in found.items())
    assert not held(transition.judge("", [small, large]))[0]
    assert large["susceptibility"] < 1.5 * small["susceptibility"]

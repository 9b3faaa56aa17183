import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

from rbmjax import RBM, InputError, Region, SurveyConfig, analysis, storage, tether
from rbmjax.model import free_energy, statistics
from rbmjax.sampling import advance, powered, tethered
from tests.reference import THRESHOLD, Enumeration, random_model, two_modes

TINY = random_model(8, 4)
FLAT = RBM(*map(jnp.zeros, [(120, 8), 120, 8]))  # It shares the programs of `two_modes`.


def assert_within_errors(value, error, expected):
    """No outlier, and error bars that are neither too narrow nor uselessly wide."""
    z = ((value - np.reshape(expected, np.shape(value))) / error).ravel()
    assert abs(z).max() < 6
    assert 0.15 < np.sqrt(np.mean(z**2)) < 2.2


@pytest.fixture(scope="module", params=[1, 2], ids=["d=1", "d=2"])
def tiny_profile(request):
    config = SurveyConfig(stiffness=60.0, spacing=0.05, num_replicas=16, num_sweeps=100)
    return analysis.profile(jax.random.key(0), TINY, num_dims=request.param, config=config)


def test_the_potential_agrees_with_the_sum(tiny_profile):
    p = tiny_profile
    expected = Enumeration(TINY).log_profile(p.directions, p.centers, p.stiffness)
    assert p.verdict.reliable
    assert_allclose(p.probability.sum(), 1)
    assert_within_errors(p.log_probability, p.potential_error, expected)
    assert_within_errors(p.probability, p.probability_error, np.exp(expected))


def test_averages_and_the_gradient_agree_with_the_sums(tiny_profile, key):
    truth = Enumeration(TINY)

    def observable(v):
        return {"term": statistics(TINY, v[None]), "spins": (2 * v - 1).sum() ** 2}

    value, error, verdict = analysis.average(key, TINY, tiny_profile, observable)
    expected = {
        "term": truth.statistics(),
        "spins": truth.probability @ (2 * truth.visible - 1).sum(1) ** 2,
    }
    flat = (
        np.concatenate([np.ravel(x) for x in jax.tree.leaves(t)]) for t in (value, error, expected)
    )
    assert verdict.reliable
    assert error["term"].pairs.max() < 0.01
    assert_within_errors(*flat)


@pytest.mark.slow
def test_the_profile_gradient_and_samples_of_potts_units_agree_with_the_sums(key):
    model = random_model(4, 3, num_colours=3)
    config = SurveyConfig(stiffness=40.0, spacing=0.05, num_replicas=16, num_sweeps=100)
    truth, p = Enumeration(model), analysis.profile(key, model, num_dims=2, config=config)
    assert p.verdict.reliable
    expected = truth.log_profile(p.directions, p.centers, p.stiffness)
    assert_within_errors(p.log_probability, p.potential_error, expected)
    value, error, _ = analysis.average(key, model, p, lambda v: statistics(model, v[None]).pairs)
    assert_within_errors(value, error, truth.statistics()[0])
    assert truth.p_value(analysis.sample(key, model, p, 5000).visible) > THRESHOLD


def test_samples_follow_the_model_and_its_regions(tiny_profile, key):
    truth, p = Enumeration(TINY), tiny_profile
    assert truth.p_value(analysis.sample(key, TINY, p, 5000).visible) > THRESHOLD

    cut = p.probability @ p.centers[:, 0]
    others = [np.inf] * (p.centers.shape[1] - 1)
    region = Region([cut, *np.negative(others)], [np.inf, *others])
    inside = p.centers[region.contains(p.centers)]
    law = sum(np.exp(truth.log_tethered(p.directions, c, p.stiffness)) for c in inside)
    samples = analysis.sample(key, TINY, p.restrict(region), 5000).visible
    assert truth.p_value(samples, law / law.sum()) > THRESHOLD
    assert truth.p_value(samples) < THRESHOLD


def test_modes_that_gibbs_chains_never_leave_get_their_masses(key):
    model, law = two_modes()
    assert np.log(law.max() / law[60]) > 12
    profile = analysis.profile(key, model)
    mass = profile.mass(Region(0.5, np.inf))
    assert profile.verdict.reliable
    assert abs(mass.value - law[61:].sum()) < 4 * mass.error < 0.05
    samples = analysis.sample(key, model, profile, 3000)
    assert abs((samples.visible.sum(1) > 60).mean() - law[61:].sum()) < 0.04
    assert len(np.unique(samples.visible, axis=0)) == 3000


def test_a_soft_tether_is_called_unreliable(key):
    config = SurveyConfig(stiffness=30.0, effort=0.02)
    verdict = analysis.profile(key, two_modes()[0], config=config).verdict
    assert not verdict.reliable
    assert any("different starts" in reason for reason in verdict.reasons)


def test_a_barrier_across_the_directions_is_called_unreliable(key):
    across = np.resize([1.0, -1.0], 120)
    config = SurveyConfig(effort=0.05)
    verdict = analysis.profile(key, two_modes()[0], directions=across, config=config).verdict
    assert any("barrier runs across" in reason for reason in verdict.reasons)


def test_a_region_far_in_the_tail_is_reached(key):
    profile = analysis.profile(key, FLAT, directions=np.ones(120), region=Region(0.85, 0.95))
    share = analysis.sample(key, FLAT, profile, 200).visible.mean(1)
    assert profile.verdict.reliable
    assert 0.82 < share.mean() < 0.86


def test_the_grid_grows_to_where_the_mass_is(key):
    directions = tether.scale_directions(np.ones((1, 120)))
    states = tethered.init(np.arange(120) < np.array([[59], [60]]))
    starts = tether.Starts(states, tether.order_parameters(directions, states.visible), states)
    edges = []
    profile = tether.survey(
        key,
        tethered.step,
        FLAT,
        directions,
        starts,
        on_round=lambda p: edges.append(p.checks.edge),
    )
    assert edges[0] > 0.01 > edges[-1]
    variance = np.cov(profile.centers[:, 0], aweights=profile.probability, bias=True)
    assert_allclose(variance, 0.25 / 120 + 1 / profile.stiffness[0], rtol=0.1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"data": np.zeros((3, 5))}, "8 visible units, but the data have 5 columns"),
        ({"data": np.full((3, 8), 2)}, "integers from 0 to 1"),
        ({"directions": np.ones((1, 5))}, r"shape \(dims, 8\)"),
        ({"directions": "data"}, "need the data"),
        ({"num_dims": 0}, "num_dims must be a positive"),
    ],
)
def test_bad_input(key, options, message):
    with pytest.raises(InputError, match=message):
        analysis.profile(key, TINY, **options)


@pytest.mark.parametrize("beta", [pytest.param(2.0, marks=pytest.mark.slow), 1.45])
def test_an_inverse_temperature_is_exact_in_profiles_averages_and_samples(key, tmp_path, beta):
    truth, config = Enumeration(TINY), SurveyConfig(stiffness=60.0, spacing=0.05, num_sweeps=100)
    law = softmax(-beta * np.asarray(free_energy(TINY, truth.visible), float))
    found = analysis.profile(key, TINY, num_dims=1, config=config, beta=beta)
    blurred = law @ np.exp(-30 * (truth.visible @ found.directions.T - found.centers.T) ** 2)
    assert found.verdict.reliable
    assert_within_errors(found.probability, found.probability_error, blurred / blurred.sum())
    storage.save_profile(tmp_path / "p.npz", found)
    found = storage.load_profile(tmp_path / "p.npz").restrict(Region(-9, 9))
    value, error, _ = analysis.average(key, TINY, found, lambda v: v)
    assert_within_errors(value, error, law @ truth.visible)
    assert truth.p_value(analysis.sample(key, TINY, found, 4000).visible, law) > THRESHOLD


@pytest.mark.slow
def test_an_average_at_another_temperature_measures_its_own_profile(key):
    states, found = Enumeration(TINY).visible, analysis.profile(key, TINY, num_dims=1)
    law = softmax(-0.4 * np.asarray(free_energy(TINY, states), float))
    value, error, _ = analysis.average(key, TINY, found, lambda v: v, beta=0.4)
    assert_within_errors(value, error, law @ states)


def test_the_sweep_at_an_inverse_temperature_is_exact_where_the_nearby_model_is_not(key):
    model, truth = random_model(8, 4, scale=2.0), Enumeration(TINY)
    hold = tether.Tether(np.full((1, 8), 1 / 8), np.array([0.6]), np.array([10.0]))
    energies = 1.45 * np.asarray(free_energy(model, truth.visible), float)
    law = softmax(-energies - 5 * (truth.visible.mean(1) - 0.6) ** 2)
    (step, power), chains = powered.kernel_for(model, 1.45, truth.visible), np.zeros((20_000, 8))
    for kernel, params, is_right in (step, power, True), (tethered.step, power.nearby, False):
        ends = advance(key, kernel, params, tethered.init(chains), hold, num_sweeps=200)
        assert (truth.p_value(ends.visible, law) > THRESHOLD) == is_right

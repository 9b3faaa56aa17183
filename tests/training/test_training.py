import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rbmjax import InputError, training
from rbmjax.model import RBM, Potts, exact, init_model, statistics
from rbmjax.training import Estimator, ModelTerm, Plan, Trainer, make_plan
from rbmjax.training.config import make_penalty
from tests.reference import Enumeration, random_model, two_modes

EXACT = Estimator(
    lambda key, model, rows: None,
    lambda key, model, state, batch, pace: (None, ModelTerm(exact.model_statistics(model), {})),
)


def model_terms(key, estimator, model, rows, num_updates):
    """The estimator's terms on a model that stands still, after as many updates of burn-in."""

    def update(state, key):
        state, term = estimator.step(key, model, state, jnp.asarray(rows), jnp.array(0.0))
        return state, term.statistics

    keys = jax.random.split(key, 2 * num_updates)
    terms = jax.lax.scan(update, estimator.init(key, model, np.asarray(rows)), keys)[1]
    return jax.tree.map(lambda x: np.asarray(x[num_updates:]), terms)


def last(trainer, state, plan):
    *_, chunk = trainer.chunks(state, plan)
    return chunk.state


ESTIMATORS = {
    "tethered d=1": training.tethered(600, num_dims=1),
    "tethered d=2": training.tethered(1500, num_dims=2),
    "jump": training.jump(300, jumping=0.3),
    "steered": training.steered(300),
    "pt": training.pt(300, num_levels=3),
    "ptt": training.ptt(2000, 1),
    "pcd": training.pcd(300, 1),
    "cd": training.cd(300, 30),
    "rdm": training.rdm(300, 30),
}


@pytest.mark.parametrize(
    ("name", "shape"),
    [(name, (10, 4)) for name in ESTIMATORS]
    + [pytest.param(name, (6, 4, 3), marks=pytest.mark.slow) for name in [*ESTIMATORS][1:]],
    ids=str,
)
def test_in_equilibrium_every_estimator_gives_the_exact_model_term(key, name, shape):
    estimator, model = ESTIMATORS[name], random_model(*shape, scale=0.7)
    terms = model_terms(key, estimator, model, exact.sample(key, model, 2000), 200)
    for term, expected in zip(terms, Enumeration(model).statistics(), strict=True):
        assert_allclose(term.mean(0).reshape(expected.shape), expected, atol=0.012)


@pytest.mark.long
@pytest.mark.slow
def test_tethers_and_jumps_weigh_modes_that_chains_cannot_leave(key):
    model, law = two_modes()
    rows = np.random.default_rng(0).random((200, 120)) < np.resize([0.2, 0.8], (200, 1))
    expected = law @ np.arange(121) / 120

    def error(estimator):
        return abs(model_terms(key, estimator, model, rows, 1000).visible.mean() - expected)

    assert error(training.tethered()) < 0.015
    assert error(training.jump()) < 0.015
    assert error(training.pcd(200, 1)) > 0.08


@pytest.mark.parametrize("options", [{}, {"num_chains": 50, "spacing": 0.01}])
def test_windows_follow_a_mode_that_lies_outside_the_data(key, options):
    model, _ = two_modes()
    rows = (np.random.default_rng(0).random((200, 120)) < 0.2).astype(np.uint8)
    estimator = training.tethered(directions=np.ones(120), **options)
    before = estimator.init(key, model, rows)
    after = estimator.revise(key, model, before, rows)
    assert before.chains.visible.mean(1).max() < 0.5 < 0.8 < after.chains.visible.mean(1).max()
    assert jax.tree.map(jnp.shape, before) == jax.tree.map(jnp.shape, after)
    assert estimator.revise(key, model, after, rows) is after


def test_jumps_reach_a_mode_that_the_data_lack_once_scouts_have_found_it(key):
    model, law = two_modes(num_hidden=40, coupling=0.35)
    rows = np.zeros((200, 120), np.uint8)
    estimator = training.jump()
    before = estimator.init(key, model, rows)

    @jax.jit
    def upper_share(state):
        def update(state, key):
            return estimator.step(key, model, state, jnp.asarray(rows), 1.0)[0], None

        return jax.lax.scan(update, state, jax.random.split(key, 300))[0].chains.visible.mean()

    assert upper_share(before) < 0.01
    assert abs(upper_share(estimator.revise(key, model, before, rows)) - law[61:].sum()) < 0.07


@pytest.mark.parametrize("num_chains", [7, 101])
def test_any_number_of_chains_is_used_in_full(key, rows, num_chains):
    layout = training.tethered(num_chains).init(key, init_model(key, rows, 2), rows).layout
    assert len(layout.window_of) == layout.occupancy.sum() == num_chains
    assert (np.diff(np.unique(layout.window_of)) == 1).all()


def test_too_few_chains_for_a_given_spacing_are_refused(key, rows):
    with pytest.raises(InputError, match="10 chains are too few"):
        training.tethered(10, spacing=0.01).init(key, init_model(key, rows, 2), rows)


@pytest.mark.parametrize("centered", [True, False])
def test_an_update_of_sgd_follows_the_equations(key, centered):
    model = random_model()
    data = Enumeration(model).visible[5:25]
    trainer = Trainer(EXACT, optax.sgd(0.1), data, centered=centered)
    new = last(trainer, trainer.init(key, model), Plan(1, 1)).model
    pairs, v, h = map(np.asarray, statistics(model, data))
    dw, da, db = (
        d - m for d, m in zip((pairs, v, h), Enumeration(model).statistics(), strict=True)
    )
    if centered:
        dw = dw - np.outer(da, h) - np.outer(v, db)
        da, db = da - dw @ h, db - v @ dw
    for got, old, step in zip(*map(jax.tree.leaves, (new, model)), (dw, da, db), strict=True):
        assert_allclose(got, old + 0.1 * step, atol=1e-5)


@pytest.mark.parametrize("optimizer", ["whitened", "adamw"])
def test_tethered_training_learns_the_weights_of_clusters(key, rows, optimizer):
    chosen = training.whitened_sgd(rows, 4) if optimizer == "whitened" else optax.adamw(0.02)
    trainer = Trainer(training.tethered(), chosen, rows)
    model = last(trainer, trainer.init(key, init_model(key, rows, 4)), make_plan(800)).model
    assert abs((exact.sample(key, model, 5000).sum(1) > 12).mean() - 0.7) < 0.04
    entropy = -24 * (0.85 * np.log(0.85) + 0.15 * np.log(0.15)) + 0.61
    assert exact.log_likelihood(model, rows).mean() > -entropy - 0.3


def test_sample_weights_are_learnt(key, rows):
    weights = np.where(np.arange(300) < 210, 1.0, 7.0)  # The small cluster becomes three quarters.
    trainer = Trainer(EXACT, training.whitened_sgd(rows, 4), rows, sample_weights=weights)
    model = last(trainer, trainer.init(key, init_model(key, rows, 4)), make_plan(600)).model
    assert abs((exact.sample(key, model, 5000).sum(1) < 12).mean() - 0.75) < 0.04


@pytest.mark.long
def test_potts_units_train_through_the_same_code(key):
    data = np.repeat([[0] * 8, [1] * 8, [2] * 8], [30, 15, 5], axis=0)
    data[np.arange(50), np.arange(50) % 8] = 1
    model = init_model(key, data, 4, units=Potts(3))
    trainer = Trainer(training.tethered(), optax.adam(0.05), data)
    trained = last(trainer, trainer.init(key, model), make_plan(300)).model
    assert exact.log_likelihood(trained, data).mean() > exact.log_likelihood(model, data).mean() + 3


def test_chunks_change_no_bit_and_compile_once(key, rows):
    traces, estimator = [], training.tethered(50)

    def counted(*args):
        traces.append(None)
        return estimator.step(*args)

    trainer = Trainer(estimator._replace(step=counted), optax.adam(0.05), rows, batch_size=32)
    plan, start = make_plan(230), trainer.init(key, init_model(key, rows, 4))
    chunks = trainer.chunks(start, plan)
    next(chunks)
    traced = len(traces)
    chunks = list(chunks)
    for middle in (c.state for c in chunks if c.age in (13, 100)):
        assert_array_equal(
            last(trainer, middle, plan).model.weights, chunks[-1].state.model.weights
        )
    assert len(traces) == traced


def test_whitening_scales_each_component_to_the_level():
    data = np.random.default_rng(0).normal(size=(20_000, 6)) * [10, 4, 1, 0.5, 0.5, 0.5]
    gradient = RBM(jnp.ones((6, 2)), jnp.ones(6), jnp.ones(2))
    whiten = training.whiten_visible(data, level=2.0, num_components=2)
    step, _ = whiten.update(gradient, whiten.init(gradient))
    assert_allclose(step.visible_bias, [0.02, 0.125, 1, 1, 1, 1], atol=0.02)
    assert_allclose(step.weights[:, 1], step.visible_bias, atol=1e-6)
    assert_array_equal(step.hidden_bias, 1)


def test_trajectory_tempering_freezes_levels_and_goes_back_from_a_collapse(key):
    model, _ = two_modes()
    estimator = training.ptt(200)
    state = estimator.init(key, model, np.asarray(exact.sample(key, model, 2000)))
    step = jax.jit(lambda moved: estimator.step(key, moved, state, None, 1.0))

    def after(shift):
        bias = model.visible_bias + shift * (-1) ** jnp.arange(120)
        new, term = step(RBM(model.weights, bias, model.hidden_bias))
        return int(new.num_levels), float(term.rate), np.array_equal(term.model.visible_bias, bias)

    assert after(0.02) == (1, 1.0, True)
    assert after(0.42) == (2, 1.0, True)
    assert after(2.0) == (1, 0.5, False)


def test_an_update_obeys_an_estimator_that_goes_back_and_slows_down(key):
    model, earlier = random_model(), random_model(seed=1)
    data = Enumeration(model).visible[5:25]
    term = ModelTerm(exact.model_statistics(earlier), {}, earlier, 0.5)
    slowed = Trainer(EXACT._replace(step=lambda *_: (None, term)), optax.sgd(0.2), data)
    plain = Trainer(EXACT, optax.sgd(0.1), data)
    got = last(slowed, slowed.init(key, model), Plan(1, 1)).model
    expected = last(plain, plain.init(key, earlier), Plan(1, 1)).model
    assert_allclose(got.weights, expected.weights, atol=1e-6)


def test_held_out_rows_are_learnt_only_after_their_release_and_averages_are_quiet(key, rows):
    trainer = Trainer(
        EXACT, optax.sgd(0.2), rows, held_out=np.arange(300) >= 210, batch_size=4, averaging=0.5
    )

    def miss(model, data):
        return abs(exact.model_statistics(model).visible - data.mean(0)).mean()

    *_, chunk = trainer.chunks(trainer.init(key, init_model(key, rows, 4)), Plan(400, 400))
    assert miss(chunk.model, rows[:210]) < 0.015 < miss(chunk.state.model, rows[:210])
    trainer.release()
    *_, chunk = trainer.chunks(chunk.state, make_plan(2000))
    assert miss(chunk.state.model, rows) < 0.08


def test_the_default_penalty_lets_weak_structure_be_learnt(key):
    rng = np.random.default_rng(0)
    data = (rng.random((2000, 24)) < np.resize([0.42, 0.58], (2000, 1))).astype(np.uint8)
    penalty = make_penalty(training.TrainConfig(), 2000, data.mean(0))
    optimizer = optax.chain(penalty, optax.sgd(1.0))
    trainer, first = Trainer(EXACT, optimizer, data), init_model(key, data, 4, scale=0.003)
    model = last(trainer, trainer.init(key, first), make_plan(1500)).model
    assert (exact.log_likelihood(model, data) - exact.log_likelihood(first, data)).mean() > 0.03


def test_penalties_pull_on_the_weights_alone():
    model = RBM(jnp.array([[2.0, -3.0, 0.02]]), jnp.ones(1), jnp.ones(3))
    pull, _ = training.penalize_weights(0.1, 1.0).update(optax.tree.zeros_like(model), (), model)
    assert_allclose(pull.weights, [[1.2, -1.3, 0.012]], rtol=1e-6)
    assert not pull.visible_bias.any() and not pull.hidden_bias.any()


def test_l1_pulls_on_the_norm_of_a_potts_site():
    model = RBM(
        jnp.array([[3.0, -4, 0], [0, 0, 0]])[..., None], jnp.ones((2, 3)), jnp.ones(1), Potts(3)
    )
    pull, _ = training.penalize_weights(0, 1.0).update(optax.tree.zeros_like(model), (), model)
    assert_allclose(pull.weights[..., 0], [[0.6, -0.8, 0], [0, 0, 0]], rtol=1e-6)

from functools import partial

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from rbmjax import training
from rbmjax.model import RBM, expansion, random_visible
from rbmjax.sampling import mean_field, run, tap
from tests.reference import Enumeration, random_model


@partial(jax.jit, static_argnames=("kernel", "order"))
def log_z_at_fixed_point(key, kernel, order, model):
    state = kernel.init(model, np.zeros(model.num_visible, np.uint8))
    means = run(key, kernel.step, model, state, num_sweeps=100)[0]
    return expansion.log_partition(model, means, order)


@pytest.mark.parametrize("num_colours", [None, 3], ids=["binary", "potts"])
def test_ln_z_approaches_the_exact_one_as_the_weights_shrink(key, num_colours):
    """Halving them cuts the error of mean field by 4, and that of TAP by 8."""
    full, errors = random_model(6, 3, num_colours), []
    with jax.enable_x64():
        for scale in (0.016, 0.008, 0.004, 0.002):
            weights, *biases = (np.asarray(x, float) for x in jax.tree.leaves(full))
            model = RBM(scale * weights, *biases, full.units)
            estimates = [
                log_z_at_fixed_point(key, kernel, order, model)
                for kernel, order in [(mean_field, expansion.MEAN_FIELD), (tap, expansion.TAP)]
            ]
            errors.append(Enumeration(model).log_z - np.array(estimates))
    naive, second_order = np.transpose(errors)
    assert_allclose(naive[:-1] / naive[1:], 4, rtol=0.05)
    assert_allclose(second_order[:-1] / second_order[1:], 8, rtol=0.15)
    assert (np.abs(second_order) < naive / 10).all()


@pytest.mark.parametrize(("kernel", "reaction"), [(mean_field, 0), (tap, 1)])
def test_a_step_and_the_model_term_follow_the_equations(key, kernel, reaction):
    model, rng = random_model(6, 3), np.random.default_rng(0)
    w, a, b = (np.asarray(x) for x in jax.tree.leaves(model))
    m, n = rng.random((5, 6)), rng.random((5, 3))
    state, info = kernel.step(key, model, kernel.State(m, n), None, 0.3)
    new_n = 0.3 * n + 0.7 * expit(b + m @ w + reaction * (0.5 - n) * ((m - m**2) @ w**2))
    r = new_n - new_n**2
    new_m = 0.3 * m + 0.7 * expit(a + new_n @ w.T + reaction * (0.5 - m) * (r @ w.T**2))
    assert_allclose(state.hidden, new_n, atol=1e-6)
    assert_allclose(state.visible, new_m, atol=1e-6)
    assert_allclose(info.change, np.abs(new_n - n).max(1), atol=1e-6)
    pairs = (new_m.T @ new_n + reaction * w * ((new_m - new_m**2).T @ r)) / 5
    assert_allclose(expansion.statistics(model, state, 1 + reaction).pairs, pairs, atol=1e-6)
    one_by_one = jax.vmap(lambda x: kernel.step(key, model, x, None, 0.3)[0])(kernel.State(m, n))
    assert_allclose(one_by_one.visible, state.visible, atol=1e-6)


def test_clamped_means_stay_and_potts_states_are_drawn_from_theirs(key):
    model, clamped = random_model(4, 3, 3), np.array([True, False, False, True])
    state = tap.init(model, random_visible(key, model, 1))
    moved = tap.step(key, model, state, clamped)[0].visible
    assert_array_equal(moved[:, clamped], state.visible[:, clamped])
    assert (moved[:, ~clamped] > 0).all()
    drawn = model.units.draw_from_means(key, np.repeat(moved, 20_000, axis=0))
    assert_allclose(model.units.embed(drawn).mean(0), moved[0], atol=0.015)


@pytest.mark.parametrize("start", ["noise", "data"])
def test_the_tap_estimator_gives_the_exact_model_term_for_weak_weights(key, start):
    model, estimator = random_model(10, 4, scale=0.3), training.tap(8, 40, start)
    rows = np.eye(10, dtype=np.uint8)
    term = jax.jit(estimator.step)(key, model, estimator.init(key, model, rows), rows, 1.0)[1]
    for found, expected in zip(term.statistics, Enumeration(model).statistics(), strict=True):
        assert_allclose(found, expected, atol=0.002)

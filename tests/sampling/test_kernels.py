import re
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rbmjax.model import Mixture, random_visible
from rbmjax.sampling import annealing, gibbs, jump, run, tempering, tethered
from rbmjax.sampling.sweeps import site_sweep
from rbmjax.tether import Tether, scale_directions
from tests.reference import THRESHOLD, Enumeration, random_model

BINARY, POTTS = random_model(6, 3), random_model(4, 3, num_colours=3)


def make_tether(model, num_dims, stiffness=40.0):
    vectors = np.random.default_rng(1).normal(size=(num_dims, *model.visible_bias.shape))
    center = np.array([0.15, -0.1, 0.05][:num_dims])
    return Tether(scale_directions(vectors), center, stiffness * np.arange(1, num_dims + 1))


def poor_mixture(model):
    fields = np.random.default_rng(2).normal(size=(2, model.visible_bias.size + 3))
    visible = fields[:, 3:].reshape(2, *model.visible_bias.shape)
    return Mixture(
        jnp.log(jnp.array([0.8, 0.2])), *map(jnp.asarray, (visible, fields[:, :3])), model.units
    )


PROPOSAL = jump.Proposal(
    jnp.log(jnp.array([0.8, 0.2])), jnp.array([[1.5, -1.0, 0.5], [-1.0, 2.0, 0.0]])
)


def relax(key, step, model, *args, num_chains=20_000):
    chains = gibbs.init(random_visible(key, model, num_chains))
    return run(key, step, model, chains, *args, num_sweeps=40)[0]


def keep_info(state, info):
    return info


def hold(key, step, model, tether, num_chains):
    """The state and the info of the last of 40 sweeps, from one compilation."""
    chains = gibbs.init(random_visible(key, model, num_chains))
    state, infos = run(key, step, model, chains, tether, num_sweeps=40, record=keep_info)
    return state, jax.tree.map(lambda leaf: leaf[-1], infos)


@pytest.mark.parametrize("model", [BINARY, POTTS], ids=["binary", "potts"])
def test_gibbs_samples_the_model(key, model):
    assert Enumeration(model).p_value(relax(key, gibbs.step, model).visible) > THRESHOLD


CASES = {"d1": (BINARY, 1), "d2": (BINARY, 2), "d3": (BINARY, 3), "potts": (POTTS, 2)}
VARIANTS = {"site": tethered.step_by_site, "block": partial(tethered.step_by_block, num_blocks=2)}


@pytest.mark.parametrize(
    ("step", "model", "num_dims", "num_chains"),
    [
        *(
            pytest.param(step, *case, 20_000, id=f"{variant}-{name}")
            for variant, step in VARIANTS.items()
            for name, case in CASES.items()
        ),
        pytest.param(tethered.step_by_site, BINARY, 1, site_sweep.PART_SIZE // 2, id="three-parts"),
        pytest.param(
            partial(tethered.step_by_block, num_blocks=3),
            random_model(7, 3),
            1,
            20_000,
            id="padded",
        ),
    ],
)
def test_the_tethered_sweep_samples_its_window_and_measures_its_force(
    key, step, model, num_dims, num_chains
):
    truth, tether = Enumeration(model), make_tether(model, num_dims)
    law = truth.tethered(*tether)
    state, info = hold(key, step, model, tether, num_chains)
    assert truth.p_value(state.visible, law) > THRESHOLD

    embedded = np.asarray(model.units.embed(state.visible)).reshape(len(state.visible), -1)
    assert_allclose(info.order, embedded @ tether.directions.reshape(num_dims, -1).T, atol=1e-5)
    force = np.asarray(info.force, float)
    error = force.std(0) / np.sqrt(len(force))
    assert (
        abs(force.mean(0) - tether.center + law @ truth.order(tether.directions)) < 4 * error
    ).all()


@pytest.mark.parametrize("step", VARIANTS.values(), ids=VARIANTS)
@pytest.mark.parametrize("stiffness", [[0.0, 0.0], [0.0, 80.0]], ids=["both", "one"])
def test_a_direction_without_stiffness_is_free(key, step, stiffness):
    truth, tether = Enumeration(BINARY), make_tether(BINARY, 2)
    tether = tether._replace(stiffness=np.array(stiffness))
    state, info = hold(key, step, BINARY, tether, 20_000)
    assert truth.p_value(state.visible, truth.tethered(*tether)) > THRESHOLD
    assert np.isfinite(info.force).all()


@pytest.mark.parametrize("model", [BINARY, POTTS], ids=["binary", "potts"])
def test_jumps_from_a_poor_proposal_sample_the_model(key, model):
    state = relax(key, jump.step, model, PROPOSAL)
    assert Enumeration(model).p_value(state.visible) > THRESHOLD
    assert 0.1 < jump.step(key, model, state, PROPOSAL)[1].accepted.mean() < 0.9


@pytest.mark.parametrize("model", [BINARY, POTTS], ids=["binary", "potts"])
def test_annealing_samples_the_law_between_mixture_and_model_and_sums_to_z(key, model):
    truth, mixture = Enumeration(model), poor_mixture(model)
    visible, hidden = (
        np.asarray(x, float).reshape(2, -1) for x in (mixture.visible_field, mixture.hidden_field)
    )
    terms = np.exp((visible @ truth.features.T)[..., None] + (hidden @ truth.hidden.T)[:, None])
    terms *= (np.array([0.8, 0.2]) / terms.sum((1, 2)))[:, None, None]
    start = annealing.init(*mixture.draw(key, 20_000))
    assert truth.p_value(start.visible, terms.sum((0, 2))) > THRESHOLD

    law = (truth.joint**0.4 * (terms**0.6).sum(0)).sum(1)
    state, _ = run(key, annealing.step, model, start, mixture, 0.4, num_sweeps=40)
    assert truth.p_value(state.visible, law / law.sum()) > THRESHOLD

    # Five steps are far from equilibrium, so only the right weights give Z.
    ratio = np.exp(annealing.anneal(jax.random.key(1), model, start, mixture, 5)[1] - truth.log_z)
    assert abs(ratio.mean() - 1) < 4 * ratio.std() / np.sqrt(len(ratio)) < 0.15


@pytest.mark.parametrize("model", [BINARY, POTTS], ids=["binary", "potts"])
def test_tempering_samples_every_level(key, model):
    ladder = tempering.temperature_ladder(model, jnp.array([0.2, 0.4, 0.7, 1.0]))
    state = tempering.init(np.zeros((4, 10_000, model.num_visible)))
    state, trips = run(
        key, tempering.step, ladder, state, num_sweeps=40, record=lambda _, info: info.round_trip
    )
    for number, beta in enumerate([0.2, 0.4, 0.7, 1.0]):
        level = jax.tree.map(lambda x, beta=beta: beta * x, model)
        assert Enumeration(level).p_value(state.visible[number]) > THRESHOLD
    assert not trips[:6].any() and trips[6:].any()  # Three swaps up and three down.


def test_a_slightly_wrong_kernel_fails_the_same_test(key):
    truth, tether = Enumeration(BINARY), make_tether(BINARY, 1)
    state = relax(key, tethered.step, BINARY, tether._replace(stiffness=1.2 * tether.stiffness))
    assert truth.p_value(state.visible, truth.tethered(*tether)) < THRESHOLD
    hotter = jax.tree.map(lambda x: 0.9 * x, BINARY)
    assert truth.p_value(relax(key, gibbs.step, hotter).visible) < THRESHOLD


def test_windows_batch_along_leading_axes_and_under_vmap(key):
    truth, tether = Enumeration(BINARY), make_tether(BINARY, 2)
    centers = np.array([[0.2, 0.0], [-0.2, 0.1]])
    chains = tethered.init(jnp.zeros((2, 10_000, 6)))

    def in_window(key, chains, center):
        held = tether._replace(center=center)
        return run(key, tethered.step, BINARY, chains, held, num_sweeps=40)[0].visible

    batched = in_window(key, chains, centers[:, None])
    mapped = jax.vmap(in_window)(jax.random.split(key), chains, centers)
    for visible in (batched, mapped):
        for samples, center in zip(visible, centers, strict=True):
            law = truth.tethered(*tether._replace(center=center))
            assert truth.p_value(samples, law) > THRESHOLD


BOTH_WAYS = pytest.mark.parametrize("step", [tethered.step_by_site, tethered.step_by_block])


@BOTH_WAYS
def test_the_force_is_far_quieter_than_the_plain_gap(key, step):
    model = random_model(200, 10, scale=0.1)
    tether = make_tether(model, 1, stiffness=10_000.0)._replace(center=np.zeros(1))
    info = hold(key, step, model, tether, 500)[1]
    assert info.force.var() < info.order.var() / 10


@BOTH_WAYS
def test_a_stiff_tether_evens_out_a_lopsided_state(key, step):
    model = jax.tree.map(jnp.zeros_like, random_model(400, 1))
    tether = Tether(np.full((1, 400), 1 / 400), np.array([0.5]), np.array([2e5]))
    state = tethered.init(np.tile(np.arange(400) < 200, (50, 1)))
    visible = run(key, step, model, state, tether, num_sweeps=15)[0].visible
    assert abs(visible[:, :100].mean() - 0.5) < 0.05


KERNELS = {
    "gibbs": (gibbs.step, ()),
    "jump": (jump.step, (PROPOSAL,)),
    "tethered": (tethered.step, (make_tether(BINARY, 2),)),
}


@pytest.mark.parametrize(("step", "args"), KERNELS.values(), ids=KERNELS)
class TestMechanics:
    def test_jit_and_vmap_give_what_a_loop_over_single_chains_gives(self, key, step, args):
        keys, state = jax.random.split(key, 3), gibbs.init(random_visible(key, BINARY, 3))
        mapped = jax.vmap(lambda key, state: step(key, BINARY, state, *args))(keys, state)
        with jax.disable_jit():
            for n in range(3):
                single = step(keys[n], BINARY, gibbs.init(state.visible[n]), *args)
                assert_array_equal(single[0].visible, mapped[0].visible[n])
                assert_array_equal(single[1].hidden, mapped[1].hidden[n])

    def test_new_parameters_are_not_traced_again(self, key, step, args):
        traces = []

        def counted(*inputs):
            traces.append(None)
            return step(*inputs)

        for factor in (1.0, 0.5):
            model, *rest = jax.tree.map(lambda x, factor=factor: factor * x, (BINARY, *args))
            run(key, counted, model, gibbs.init(jnp.zeros((4, 6))), *rest, num_sweeps=3)
        assert len(traces) == 1

    def test_float64(self, key, step, args):
        with jax.enable_x64():
            model = random_model(6, 3)
            assert model.weights.dtype == jnp.float64
            truth = Enumeration(model)
            law = truth.tethered(*args[0]) if step is tethered.step else None
            assert truth.p_value(relax(key, step, model, *args).visible, law) > THRESHOLD

    def test_every_product_has_full_precision_on_accelerators(self, key, step, args):
        state = gibbs.init(jnp.zeros((4, 6)))
        lowered = jax.export.export(step, platforms=("cuda", "tpu"))(key, BINARY, state, *args)
        products = re.findall(r"stablehlo.dot_general.*", lowered.mlir_module())
        assert products
        assert all("[HIGHEST, HIGHEST]" in product for product in products)

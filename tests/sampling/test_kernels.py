import re
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rbmjax import use_precision
from rbmjax.model import Mixture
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


def noise(model, num_chains):
    shape = num_chains, model.num_visible
    return gibbs.State(
        np.random.default_rng(0).integers(model.units.num_colours, size=shape, dtype=np.uint8)
    )


def keep_info(state, info):
    return info


def relax(key, step, model, *args, num_chains=20_000):
    """The state and the info of the last of 20 sweeps, from one compilation."""
    chains = noise(model, num_chains)
    state, infos = run(key, step, model, chains, *args, num_sweeps=20, record=keep_info)
    return state, jax.tree.map(lambda leaf: np.asarray(leaf)[-1], infos)


SHIPPED = pytest.mark.as_shipped
BOTH_KINDS = pytest.mark.parametrize(
    "model", [pytest.param(BINARY, id="binary", marks=SHIPPED), pytest.param(POTTS, id="potts")]
)


@SHIPPED
@pytest.mark.parametrize("model", [BINARY, POTTS], ids=["binary", "potts"])
def test_gibbs_samples_the_model(key, model):
    assert Enumeration(model).p_value(relax(key, gibbs.step, model)[0].visible) > THRESHOLD


BY_SITE, BY_BLOCK = tethered.step_by_site, partial(tethered.step_by_block, num_blocks=2)
SEVEN = random_model(7, 3)


@pytest.mark.parametrize(
    ("step", "model", "num_dims"),
    [
        pytest.param(BY_SITE, BINARY, 3, id="site", marks=SHIPPED),
        pytest.param(BY_SITE, POTTS, 2, id="site-potts"),
        pytest.param(BY_SITE, SEVEN, 1, id="site-in-three-parts"),
        pytest.param(tethered.step_fused, BINARY, 2, id="fused"),
        pytest.param(tethered.step_fused, POTTS, 1, id="fused-potts", marks=pytest.mark.slow),
        pytest.param(BY_BLOCK, BINARY, 3, id="block", marks=SHIPPED),
        pytest.param(BY_BLOCK, POTTS, 2, id="block-potts"),
        pytest.param(partial(tethered.step_by_block, num_blocks=3), SEVEN, 1, id="block-padded"),
    ],
)
def test_the_tethered_sweep_samples_its_window_and_measures_its_force(
    key, step, model, num_dims, monkeypatch
):
    if model is SEVEN:
        monkeypatch.setattr(site_sweep, "PART_SIZE", 40_000)
    truth, tether = Enumeration(model), make_tether(model, num_dims)
    law = truth.tethered(*tether)
    state, info = relax(key, step, model, tether)
    assert truth.p_value(state.visible, law) > THRESHOLD

    embedded = (
        np.eye(3)[state.visible].reshape(20_000, -1)
        if model is POTTS
        else np.asarray(state.visible)
    )
    assert_allclose(info.order, embedded @ tether.directions.reshape(num_dims, -1).T, atol=1e-5)
    force = np.asarray(info.force, float)
    error = force.std(0) / np.sqrt(len(force))
    assert (
        abs(force.mean(0) - tether.center + law @ truth.order(tether.directions)) < 4 * error
    ).all()


@pytest.mark.parametrize("step", [BY_SITE, BY_BLOCK], ids=["site", "block"])
@pytest.mark.parametrize("stiffness", [[0.0, 0.0, 0.0], [40.0, 0.0, 120.0]], ids=["all", "one"])
def test_a_direction_without_stiffness_is_free(key, step, stiffness):
    truth, tether = Enumeration(BINARY), make_tether(BINARY, 3)
    tether = tether._replace(stiffness=np.array(stiffness))
    state, info = relax(key, step, BINARY, tether)
    assert truth.p_value(state.visible, truth.tethered(*tether)) > THRESHOLD
    assert np.isfinite(info.force).all()


@BOTH_KINDS
def test_jumps_from_a_poor_proposal_sample_the_model(key, model):
    state, info = relax(key, jump.step, model, PROPOSAL)
    assert Enumeration(model).p_value(state.visible) > THRESHOLD
    assert 0.1 < info.accepted.mean() < 0.9


@BOTH_KINDS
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
    state, _ = run(key, annealing.step, model, start, mixture, 0.4, num_sweeps=20)
    assert truth.p_value(state.visible, law / law.sum()) > THRESHOLD

    # Five steps are far from equilibrium, so only the right weights give Z.
    log_z = annealing.anneal(jax.random.key(1), model, start, mixture, 5)[1]
    ratio = np.exp(np.asarray(log_z) - truth.log_z)
    assert abs(ratio.mean() - 1) < 4 * ratio.std() / np.sqrt(len(ratio)) < 0.15


@BOTH_KINDS
def test_tempering_samples_every_level(key, model):
    ladder = jax.jit(tempering.temperature_ladder)(model, np.array([0.2, 0.4, 0.7, 1.0]))
    state = tempering.init(np.zeros((4, 10_000, model.num_visible)))
    state, trips = run(
        key, tempering.step, ladder, state, num_sweeps=20, record=lambda _, info: info.round_trip
    )
    visible, trips = jax.device_get((state.visible, trips))
    for number, beta in enumerate([0.2, 0.4, 0.7, 1.0]):
        level = jax.tree.map(lambda x, beta=beta: beta * np.asarray(x), model)
        assert Enumeration(level).p_value(visible[number]) > THRESHOLD
    assert not trips[:6].any() and trips[6:].any()  # Three swaps up and three down.


def test_a_slightly_wrong_kernel_fails_the_same_test(key):
    truth, tether = Enumeration(BINARY), make_tether(BINARY, 3)
    state, _ = relax(key, BY_SITE, BINARY, tether._replace(stiffness=1.2 * tether.stiffness))
    assert truth.p_value(state.visible, truth.tethered(*tether)) < THRESHOLD
    hotter = jax.tree.map(lambda x: 0.9 * x, BINARY)
    assert truth.p_value(relax(key, gibbs.step, hotter)[0].visible) < THRESHOLD


def test_windows_batch_along_leading_axes_and_under_vmap(key):
    truth, tether = Enumeration(BINARY), make_tether(BINARY, 2)
    centers = np.array([[0.2, 0.0], [-0.2, 0.1]])
    chains = tethered.init(jnp.zeros((2, 10_000, 6)))

    def in_window(key, chains, center):
        held = tether._replace(center=center)
        return run(key, tethered.step, BINARY, chains, held, num_sweeps=20)[0].visible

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
    info = relax(key, step, model, tether, num_chains=500)[1]
    assert info.force.var() < info.order.var() / 10


@BOTH_WAYS
def test_a_stiff_tether_evens_out_a_lopsided_state(key, step):
    model = jax.tree.map(jnp.zeros_like, random_model(400, 1))
    tether = Tether(np.full((1, 400), 1 / 400), np.array([0.5]), np.array([2e5]))
    state = tethered.init(np.tile(np.arange(400) < 200, (50, 1)))
    visible = np.asarray(run(key, step, model, state, tether, num_sweeps=15)[0].visible)
    assert abs(visible[:, :100].mean() - 0.5) < 0.05


def test_a_compiled_sweep_gives_what_its_operations_give_one_by_one(key):
    compiled = gibbs.step(key, BINARY, noise(BINARY, 3))
    with jax.disable_jit():
        jax.tree.map(assert_array_equal, gibbs.step(key, BINARY, noise(BINARY, 3)), compiled)


KERNELS = {
    "gibbs": (gibbs.step, ()),
    "jump": (jump.step, (PROPOSAL,)),
    "tethered": (tethered.step, (make_tether(BINARY, 2),)),
}


@pytest.mark.parametrize(("step", "args"), KERNELS.values(), ids=KERNELS)
class TestMechanics:
    def test_new_parameters_are_not_traced_again(self, key, step, args):
        traces = []

        def counted(*inputs):
            traces.append(None)
            return step(*inputs)

        for factor in (1.0, 0.5):
            model, *rest = jax.tree.map(
                lambda x, factor=factor: factor * np.asarray(x), (BINARY, *args)
            )
            run.trace(key, counted, model, noise(BINARY, 4), *rest, num_sweeps=3)
        assert len(traces) == 1

    def test_float64(self, key, step, args):
        with jax.enable_x64():
            model = random_model(6, 3)
            assert model.weights.dtype == jnp.float64
            truth = Enumeration(model)
            law = truth.tethered(*args[0]) if step is tethered.step else None
            assert truth.p_value(relax(key, step, model, *args)[0].visible, law) > THRESHOLD

    def test_every_product_has_full_precision_on_accelerators(self, key, step, args):
        state = gibbs.init(jnp.zeros((4, 6)))
        lowered = jax.export.export(step, platforms=("cuda", "tpu"))(key, BINARY, state, *args)
        products = re.findall(r"stablehlo.dot_general.*", lowered.mlir_module())
        assert products
        assert all("[HIGHEST, HIGHEST]" in product for product in products)


@pytest.mark.parametrize("model", [BINARY, POTTS], ids=["binary", "potts"])
def test_the_fused_sweep_lowers_to_one_kernel_for_cuda(key, model):
    arguments = key, model, noise(model, 70), make_tether(model, 2)
    text = tethered.step_fused.trace(*arguments).lower(lowering_platforms=("cuda",)).as_text()
    assert len(re.findall(r"custom_call @\w*\$?\w*\.?\w*\.?triton", text)) == 1
    assert "while" not in text
    state, info = tethered.step_fused(*arguments)
    embedded = np.reshape(model.units.embed(state.visible), (70, -1))
    assert_allclose(info.order, embedded @ arguments[3].directions.reshape(2, -1).T, atol=1e-5)


@pytest.mark.parametrize(("precision", "allowed"), [("bfloat16x3", 1.0), ("bfloat16x2", 100.0)])
@pytest.mark.parametrize("colours", [None, 3])
def test_split_weights_give_the_fields_of_float32(precision, allowed, colours):
    model = random_model(800, 50, num_colours=colours)
    visible = noise(model, 200).visible
    embedded = np.array(model.units.embed(visible), float).reshape(200, -1)
    exact = embedded @ np.asarray(model.matrix, float)
    project = jax.jit(model.units.project)
    usual = np.std(np.asarray(project(visible, model.weights)) - exact)
    with use_precision(precision):
        assert 0 < np.std(np.asarray(project(visible, model.weights)) - exact) < allowed * usual


@pytest.mark.parametrize("step", [gibbs.step, tethered.step], ids=["gibbs", "tethered"])
def test_with_split_weights_the_sweeps_multiply_in_bfloat16_and_keep_their_law(key, step):
    truth, extra = Enumeration(BINARY), [] if step is gibbs.step else [make_tether(BINARY, 1)]
    with use_precision("bfloat16x3"):
        traced = step.trace(key, BINARY, noise(BINARY, 64), *extra)
        text = traced.lower(lowering_platforms=("cuda",)).as_text()
        state = relax(key, step, BINARY, *extra)[0]
    assert len(re.findall(r"dot_general.*xbf16>\) -> tensor<\w+xf32>", text)) >= 6
    law = truth.tethered(*extra[0]) if extra else None
    assert truth.p_value(state.visible, law) > THRESHOLD

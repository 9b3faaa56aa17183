"""The seam of the hidden units, tried with a kind that the package does not have."""

import re
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import nnx
from numpy.testing import assert_allclose
from scipy.special import logsumexp, softmax

import rbmjax
from rbmjax import InputError, analysis, nn, storage, training
from rbmjax import model as rbm
from rbmjax.model import Binary, HiddenUnits, Potts, exact, expansion
from rbmjax.modes.search import scout
from rbmjax.sampling import advance, gibbs, jump, tap, tempering, tethered
from rbmjax.tether import Tether
from tests.reference import THRESHOLD, Enumeration, random_model


@dataclass(frozen=True)
class Springs(HiddenUnits):
    """U(h) = gamma h²/2, with a gamma for each unit."""

    gamma: jax.Array
    name = "springs"
    parameter_names = ("gamma",)

    def potential(self, state):
        return self.gamma * state**2 / 2

    def log_normalizer(self, field):
        return (field**2 / self.gamma + jnp.log(2 * np.pi / self.gamma)) / 2

    def mean(self, field):
        return field / self.gamma

    def variance(self, field):
        return jnp.ones_like(field) / self.gamma

    def field_for(self, mean):
        return mean * self.gamma

    def draw(self, key, field):
        return self.mean(field) + jax.random.normal(key, field.shape) / jnp.sqrt(self.gamma)

    def grown(self, count):
        return Springs(jnp.append(self.gamma, jnp.ones(count)))


GAMMA = np.array([1.0, 2.0, 0.7], np.float32)
MODEL = replace(random_model(6, 3, scale=0.5), hidden_units=Springs(GAMMA))
STATES = Enumeration(random_model(6, 3))


def minus_free_energy(weights, visible_bias, hidden_bias, gamma):
    """Of every visible state, with each hidden unit integrated over a grid."""
    h, step = np.linspace(-20, 20, 401, retstep=True)
    field = hidden_bias + STATES.visible @ weights
    units = logsumexp(field[..., None] * h - gamma[:, None] * h**2 / 2, -1) + np.log(step)
    return STATES.visible @ visible_bias + units.sum(1)


ARRAYS = [np.asarray(x, float) for x in jax.tree.leaves(MODEL)]
LOG_WEIGHTS = minus_free_energy(*ARRAYS)
LAW, LOG_Z = softmax(LOG_WEIGHTS), logsumexp(LOG_WEIGHTS)


def test_only_a_kind_with_parameters_adds_leaves():
    def paths(model):
        return [jax.tree_util.keystr(path) for path, _ in jax.tree.leaves_with_path(model)]

    assert paths(random_model()) == [".weights", ".visible_bias", ".hidden_bias"]
    assert paths(MODEL) == [*paths(random_model()), ".gamma"]


def test_energies_and_exact_sums(key):
    v, h = STATES.visible, np.array([0.3, -1.5, 2.0])
    weights, visible_bias, hidden_bias, gamma = ARRAYS
    energy = gamma @ h**2 / 2 - v @ (weights @ h + visible_bias) - hidden_bias @ h
    assert_allclose(jax.jit(rbm.energy)(MODEL, v, h), energy, atol=1e-5)
    assert_allclose(-jax.jit(rbm.hidden_free_energy)(MODEL, h), logsumexp(-energy), atol=1e-5)
    assert_allclose(-jax.jit(rbm.free_energy)(MODEL, v), LOG_WEIGHTS, atol=1e-5)
    assert_allclose(exact.log_partition(MODEL), LOG_Z, atol=1e-5)
    assert STATES.p_value(exact.sample(key, MODEL, 20_000), LAW) > THRESHOLD
    other = jax.tree.map(lambda x: 1.3 * x, MODEL)
    change = LOG_WEIGHTS - minus_free_energy(*(1.3 * x for x in ARRAYS))
    assert_allclose(jax.jit(rbm.free_energy_change)(MODEL, other, v), change, atol=1e-5)


def test_the_gradient_reaches_the_parameters_of_the_kind():
    chosen, rng = [0, 3, 40, 63], np.random.default_rng(0)

    @jax.jit
    def gradients(model, data):
        term = exact.model_statistics(model)
        return (
            rbm.plain_gradient(model, rbm.statistics(model, data), term),
            jax.grad(training.likelihood_loss)(model, data, term),
            jax.grad(lambda model: exact.log_likelihood(model, data).mean())(model),
        )

    def likelihood(number, change):
        values = minus_free_energy(
            *(x + change if n == number else x for n, x in enumerate(ARRAYS))
        )
        return values[chosen].mean() - logsumexp(values)

    plain, of_loss, whole = map(jax.tree.leaves, gradients(MODEL, STATES.visible[chosen]))
    for number, found in enumerate(whole):
        along = rng.normal(size=found.shape)
        slope = (likelihood(number, 1e-5 * along) - likelihood(number, -1e-5 * along)) / 2e-5
        assert_allclose(np.vdot(found, along), slope, atol=1e-4)
        assert_allclose(plain[number], found, atol=1e-5)
        assert_allclose(of_loss[number], -plain[number], atol=1e-5)


TETHER = Tether(np.full((1, 6), 1 / 6), np.array([0.7]), np.array([20.0]))
HELD = softmax(LOG_WEIGHTS - 10 * (STATES.visible.mean(1) - 0.7) ** 2)
PROPOSAL = jump.Proposal(np.zeros(2), np.array([[1.0, -1.0, 0.5], [-1.0, 2.0, 0.0]]))


@pytest.mark.parametrize(
    ("step", "args", "law"),
    [(gibbs.step, (), LAW), (jump.step, (PROPOSAL,), LAW), (tethered.step, (TETHER,), HELD)],
    ids=["gibbs", "jump", "tethered"],
)
def test_kernels_sample_the_law(key, step, args, law):
    chains = advance(key, step, MODEL, gibbs.init(np.zeros((10_000, 6))), *args, num_sweeps=20)
    assert STATES.p_value(chains.visible, law) > THRESHOLD
    binary = STATES.tethered(*TETHER) if step is tethered.step else STATES.probability
    assert STATES.p_value(chains.visible, binary) < THRESHOLD


def test_annealing_gives_ln_z(key):
    result = analysis.anneal(key, MODEL, config=analysis.AnnealingConfig(4, target_error=0.02))
    assert result.verdict.reliable
    assert abs(result.log_z - LOG_Z) < 4 * result.log_z_error < 0.05


def test_mean_field_bounds_ln_z_and_tap_comes_nearer(key):
    weak = replace(MODEL, weights=0.3 * MODEL.weights)
    log_z = logsumexp(minus_free_energy(0.3 * ARRAYS[0], *ARRAYS[1:]))
    bound = scout(key, weak, np.full((1, 6), 1 / 6), STATES.visible).bound.max()

    @jax.jit
    def second_order(model):
        means = advance(key, tap.step, model, tap.init(model, np.zeros(6)), num_sweeps=60)
        return expansion.log_partition(model, means)

    assert 0 < 5 * abs(log_z - second_order(weak)) < log_z - bound < 0.1


def test_the_flax_layer_and_its_estimator_give_the_gradient():
    estimator, batch = training.jump(500), np.eye(6, dtype=np.uint8)
    unborn = Springs(np.zeros(0))
    layer = nn.RBM(6, 3, hidden_units=unborn, estimator=estimator, rngs=nnx.Rngs(0))
    layer.load(MODEL)
    layer.revise(batch)
    step = nnx.jit(nnx.grad(lambda layer: layer.loss(batch)))
    found = np.mean([step(layer)["weights"][...] for _ in range(80)][20:], 0)

    def pairs(visible, shares):
        return shares * visible.T @ ((ARRAYS[2] + visible @ ARRAYS[0]) / GAMMA)

    assert_allclose(found, pairs(STATES.visible, LAW) - pairs(batch, 1 / 6), atol=0.03)
    with pytest.raises(InputError, match="hidden units are springs, not binary"):
        layer.load(random_model())


def test_the_kind_survives_wherever_a_model_is_rebuilt(key):
    @jax.jit
    def rebuild(model, rows):
        term = rbm.statistics(model, rows)
        return [
            rbm.from_centered(rbm.to_centered(model, term), term),
            tempering.level(tempering.temperature_ladder(model, jnp.linspace(0, 1, 3)), 0),
            rbm.sketch(model, rows, rbm.hidden_mean(model, rows), jnp.ones((64, 1))),
            rbm.add_hidden(key, model, term.visible, 2),
            rbm.init_model(key, rows, 2, hidden_units=Springs(jnp.zeros(0))),
        ]

    expected = [GAMMA, GAMMA, GAMMA, [*GAMMA, 1, 1], [1, 1]]
    for rebuilt, gamma in zip(rebuild(MODEL, STATES.visible), expected, strict=True):
        assert_allclose(rebuilt.hidden_units.gamma, gamma)


def test_what_is_about_binary_hidden_units_refuses_others_by_name(key, tmp_path):
    wide = replace(random_model(30, 3), hidden_units=Springs(GAMMA))
    assert not exact.is_enumerable(wide)
    sums = exact.log_partition, partial(analysis.solve, key)
    for call in (*sums, partial(storage.save_model, tmp_path / "m.h5"), storage.to_spins):
        with pytest.raises(InputError, match=r"needs binary hidden units.* are springs"):
            call(wide)
    with pytest.raises(InputError, match="your own kind springs"):
        storage.save_model(tmp_path / "m.npz", wide)
    with pytest.raises(InputError, match=r"a run.* your own kind springs"):
        rbmjax.train(STATES.visible, tmp_path / "run", initial=MODEL, progress=False)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "kind", [Binary(), Potts(3), Springs(GAMMA)], ids=["binary", "potts", "own"]
)
def test_mean_and_variance_are_the_derivatives_of_the_log_normaliser(kind):
    @jax.jit
    def pairs(field):
        def total(field):
            return kind.log_normalizer(field).sum()

        return [
            (kind.mean(field), jax.grad(total)(field)),
            (kind.variance(field), jnp.diag(jax.hessian(total)(field))),
            (kind.field_for(kind.mean(field)), field),
        ]

    for found, expected in pairs(np.array([-2.0, 0.5, 1.5])):
        assert_allclose(found, expected, atol=1e-5)


SIGNS = re.compile(
    r"sigmoid|softplus|expit|logit|\.logistic|logaddexp\(0|half on|BINARY\.|\(BINARY,"
    r"|(2 ?\*\*|1 ?<<) ?[\w.]*num_hidden|\b(n|h|hidden) \* \(1 - |hidden: UInt8"
    r"|hidden.*(uint8|STATE_DTYPE)"
)
BY_NATURE = {
    "model/exact.py": "Only binary hidden units are summed over",
    "analysis/equilibrium/static.py": "by nature about binary hidden units",
    "analysis/structure/fourier.py": "by nature about binary hidden units",
    "training/lowrank/hyperplanes.py": "by nature about binary hidden units",
}
"""Files that are about binary hidden units, and the words in which they say so."""

ABOUT_OTHER_THINGS = {
    "analysis/equilibrium/annealing/result.py": r"logaddexp",  # What unreached modes add to ln Z.
    "analysis/equilibrium/mesh.py": r"expit|softplus",  # Of binary visible sites.
    "analysis/equilibrium/tempering.py": r"expit",  # Bennett's ratio.
    "training/lowrank/fit.py": r"expit|logits",  # Of binary visible sites.
}


def assumptions(name, text):
    lines = (line for line in text.splitlines() if not line.lstrip().startswith(">>>"))
    other = ABOUT_OTHER_THINGS.get(name, "$^")
    return [f"{name}: {line.strip()}" for line in lines if SIGNS.search(re.sub(other, "", line))]


def test_no_other_file_assumes_that_a_hidden_unit_is_binary():
    package, found = Path(rbmjax.__file__).parent, []
    for path in sorted(package.rglob("*.py")):
        name, text = path.relative_to(package).as_posix(), path.read_text(encoding="utf-8")
        if name in BY_NATURE:
            assert BY_NATURE[name] in " ".join(text.split('"""')[1].split())
        elif not name.startswith("model/units/"):
            found += assumptions(name, text)
    assert found == []


@pytest.mark.parametrize(
    "line",
    [
        "mean = jax.nn.sigmoid(field)",
        "hidden = BINARY.draw(key, field)",
        "count = 2**model.num_hidden",
        "variance = hidden * (1 - hidden)",
        "hidden = hidden.astype(np.uint8)",
    ],
)
def test_a_new_assumption_is_noticed(line):
    assert assumptions("analysis/equilibrium/tempering.py", line)

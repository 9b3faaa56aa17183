import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from flax import nnx
from jax.flatten_util import ravel_pytree
from numpy.testing import assert_allclose, assert_array_equal

from rbmjax import InputError, nn, training
from rbmjax.model import Potts, Statistics, exact, statistics
from tests.reference import Enumeration, random_model


def exact_gradient(model, batch):
    of_model = Enumeration(model).statistics()
    pairs = zip(of_model, statistics(model, batch), strict=True)
    return np.concatenate([np.ravel(m) - np.ravel(d) for m, d in pairs])


def gradient_of(layer, batch):
    found = nnx.grad(lambda layer: layer.loss(batch, 0.0))(layer)
    names = "weights", "visible_bias", "hidden_bias"
    return jnp.concatenate([found[name][...].ravel() for name in names])


@pytest.mark.parametrize("colours", [None, 3])
def test_with_the_exact_model_term_the_gradient_is_the_likelihoods(colours):
    model = random_model(4, 3, colours)
    batch = np.random.default_rng(0).integers(colours or 2, size=(9, 4))
    pairs, visible, hidden = Enumeration(model).statistics()
    term = Statistics(
        pairs.reshape(model.weights.shape), visible.reshape(model.visible_bias.shape), hidden
    )
    found = jax.jit(jax.grad(training.likelihood_loss))(model, batch, term)
    wanted = jax.jit(jax.grad(lambda model: -exact.log_likelihood(model, batch).mean()))(model)
    assert_allclose(ravel_pytree(found)[0], ravel_pytree(wanted)[0], atol=1e-5)


@pytest.mark.parametrize(
    "method", ["pcd", "rdm", "jump", "tethered", pytest.param("ptt", marks=pytest.mark.slow)]
)
def test_the_layers_gradient_is_the_likelihoods(key, method):
    model, batch = random_model(), np.eye(6, dtype=bool)
    data = exact.sample(key, model, 500)
    layer = nn.RBM(6, 3, estimator=getattr(training, method)(500), rngs=nnx.Rngs(0))
    layer.load(model)
    layer.restart(data)
    step = nnx.jit(gradient_of)
    found = [step(layer, batch) for _ in range(60)]
    assert not np.array_equal(found[-1], found[-2])
    assert_allclose(np.mean(found[20:], 0), exact_gradient(model, batch), atol=0.03)
    layer.revise(data)
    jax.tree.map(assert_array_equal, layer.model, model)


def test_a_potts_layer_learns_with_any_optimiser():
    data = np.resize([[0, 1, 2, 0], [2, 2, 1, 1]], (50, 4))
    layer = nn.RBM(4, 3, units=Potts(3), data=data, rngs=nnx.Rngs(0))
    optimizer = nnx.Optimizer(layer, optax.adam(0.05), wrt=nnx.Param)
    step = nnx.jit(lambda x, by: by.update(x, nnx.grad(lambda x: x.loss(data))(x)))
    for _ in range(100):
        step(layer, optimizer)
    assert exact.log_likelihood(layer.model, data).mean() > -1.2  # Independent sites have −2.8.
    with pytest.raises(InputError, match="columns"):
        layer.restart(data[:, :3])


def test_the_gradient_reaches_what_feeds_the_layer():
    layer, codes = nn.RBM(6, 3, rngs=nnx.Rngs(0)), jnp.eye(6)
    layer.load(model := random_model())
    found = nnx.jit(nnx.grad(lambda layer, x: layer.loss(x), argnums=1))(layer, codes)
    assert_allclose(6 * found, -model.visible_bias - layer(codes) @ model.weights.T, atol=1e-5)

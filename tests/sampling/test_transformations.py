"""Every kernel inside a caller's own `grad`, `vmap`, `scan` and `checkpoint`."""

import inspect

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from numpy.testing import assert_allclose, assert_array_equal

from rbmjax import sampling
from rbmjax.model import Mixture, free_energy
from rbmjax.sampling import Metropolis, annealing, gibbs, jump, mean_field, tap, tempering, tethered
from rbmjax.tether import Tether
from tests.reference import random_model

RNG = np.random.default_rng(0)
BINARY, POTTS = random_model(4, 3), random_model(4, 3, num_colours=3)
VISIBLE = RNG.integers(2, size=(2, 4), dtype=np.uint8)  # Two chains.
CHAINS = gibbs.State(VISIBLE)
MEANS = mean_field.State(RNG.random((2, 4), np.float32), RNG.random((2, 3), np.float32))
MIXTURE = Mixture(*(RNG.standard_normal(x, np.float32) for x in [2, (2, 4), (2, 3)]))


def tether_for(model):
    directions = RNG.standard_normal((1, *model.visible_bias.shape), np.float32) / 4
    return Tether(directions, np.float32([0.1]), np.float32([5.0]))


TETHER = tether_for(BINARY)
LADDER = jax.tree.map(lambda x: np.stack([np.asarray(x) / 2, x]), BINARY)
LEVELS = tempering.State(np.stack([VISIBLE] * 2), np.zeros((2, 2), np.int8), np.zeros(2, np.int32))
PAIRS = annealing.State(VISIBLE, VISIBLE[:, :3])

KERNELS = {
    "gibbs": (gibbs.step, BINARY, CHAINS),
    "jump": (jump.step, BINARY, CHAINS, jump.Proposal(MIXTURE.log_weights, MIXTURE.hidden_field)),
    "tethered": (tethered.step, BINARY, CHAINS, TETHER),
    "by-site-potts": (tethered.step_by_site, POTTS, CHAINS, tether_for(POTTS)),
    "by-block": (tethered.step_by_block, BINARY, CHAINS, TETHER),
    "fused": (tethered.step_fused, BINARY, CHAINS, TETHER),
    "annealing": (annealing.step, BINARY, PAIRS, MIXTURE, np.float32(0.4)),
    "tempering": (tempering.step, LADDER, LEVELS),
    "mean-field": (mean_field.step, BINARY, MEANS),
    "tap": (tap.step, BINARY, MEANS),
    "metropolis": (Metropolis(free_energy, jnp.mean, 4), BINARY, VISIBLE, TETHER),
}


def test_no_kernel_is_missing_from_the_table():
    modules = [x for name in sampling.__all__ if inspect.ismodule(x := getattr(sampling, name))]
    steps = {x for module in modules for name, x in vars(module).items() if name.startswith("step")}
    assert len(steps) > 1
    assert steps <= {row[0] for row in KERNELS.values()}


def total(result):
    """A loss of all that a kernel returns. Real numbers pass their gradient on to it."""
    return sum((leaf.astype(np.float32) ** 2).sum() for leaf in jax.tree.leaves(result))


@pytest.mark.parametrize("name", KERNELS)
def test_grad_vmap_scan_and_checkpoint_give_what_plain_calls_give(key, name):
    step, model, chains, *args = KERNELS[name]
    keys, inputs = jax.random.split(key, (2, 2)), (model, args)  # Two sweeps for each chain.

    def transformed(inputs):
        @jax.checkpoint
        def sweep(state, key):
            result = step(key, inputs[0], state, *inputs[1])
            return result[0], total(result)

        ends, losses = jax.vmap(lambda state, keys: lax.scan(sweep, state, keys))(chains, keys)
        return losses.sum(), ends

    def plain(inputs):
        ends, loss = [], 0.0
        for number, own_keys in enumerate(keys):
            state = jax.tree.map(lambda leaf, number=number: leaf[number], chains)
            for sweep_key in own_keys:
                state, _ = result = jax.device_get(step(sweep_key, inputs[0], state, *inputs[1]))
                loss += total(result)
            ends.append(state)
        return loss, jax.tree.map(lambda *leaves: np.stack(leaves), *ends)

    found, gradient = jax.jit(jax.value_and_grad(transformed, has_aux=True))(inputs)
    jax.tree.map(lambda a, b: assert_allclose(a, b, rtol=1e-5), found, plain(inputs))

    # So short a step changes no draw, which the gradient takes as fixed.
    rng = np.random.default_rng(1)
    along = jax.tree.map(lambda x: rng.standard_normal(x.shape, np.float32), inputs)
    up, down = (
        plain(jax.tree.map(lambda x, d, size=size: np.asarray(x) + size * d, inputs, along))[0]
        for size in (1e-3, -1e-3)
    )
    slope = sum(jax.tree.leaves(jax.tree.map(np.vdot, gradient, along)))
    assert_allclose(slope, (up - down) / 2e-3, rtol=0.01, atol=0.005)


def test_a_loss_may_draw_its_own_tethered_samples(key):
    def loss(model):
        visible = tethered.step(key, model, CHAINS, TETHER)[0].visible
        return free_energy(model, visible).mean(), visible

    gradient, visible = jax.grad(loss, has_aux=True)(BINARY)
    assert_array_equal(gradient.visible_bias, -np.mean(np.asarray(visible), 0))

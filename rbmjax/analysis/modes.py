"""Find the modes of an RBM, by letting states fall from many starts."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.scipy.special import entr

from rbmjax.model import (
    RBM,
    hidden_free_energy,
    hidden_mean,
    random_visible,
    sample_visible,
    visible_mean,
)
from rbmjax.model.rbm import matmul
from rbmjax.sampling import gibbs, run
from rbmjax.tether import Starts, order_parameters

_CHAINS_PER_KIND = 256
_NUM_SWEEPS = 100
_NUM_DESCENTS = 15


def find_starts(key: Array, model: RBM, directions: np.ndarray, data: np.ndarray | None) -> Starts:
    """The data, and the ends of Gibbs chains begun at it, at noise and all along the directions.

    A mode that none of them falls into can still be missed.
    """
    noise_key, seed_key, data_key, run_key = jax.random.split(key, 4)
    noise = random_visible(noise_key, model, _CHAINS_PER_KIND)
    seeds = [noise, _spread(seed_key, model, directions)]
    if data is not None:
        seeds.append(jax.random.choice(data_key, data, (_CHAINS_PER_KIND,)))
    chains = gibbs.init(jnp.concatenate(seeds))
    typical = np.asarray(run(run_key, gibbs.step, model, chains, num_sweeps=_NUM_SWEEPS)[0].visible)
    if data is not None:
        typical = np.concatenate([typical, data.astype(typical.dtype)])
    order = order_parameters(directions, model.units.embed(typical))
    return Starts(gibbs.init(typical), order, gibbs.State(noise))


@jax.jit
def scout(key: Array, model: RBM, directions: Array, known: Array) -> tuple[Array, Array]:
    """Descend in mean field from the states `known` and from far and wide.

    Returns a state from the end of each descent, and the mean-field lower bound on the logarithm
    of its mode's share of Z.
    """
    spread_key, draw_key = jax.random.split(key)

    def descend(_: Array, hidden: Array) -> Array:
        visible = visible_mean(model, hidden).reshape(len(hidden), -1)
        return jax.nn.sigmoid(model.hidden_bias + matmul(visible, model.matrix))

    starts = jnp.concatenate([known, _spread(spread_key, model, directions)])
    hidden = lax.fori_loop(0, _NUM_DESCENTS, descend, hidden_mean(model, starts))
    bound = (entr(hidden) + entr(1 - hidden)).sum(1) - hidden_free_energy(model, hidden)
    return sample_visible(draw_key, model, hidden), bound


@jax.jit
def _spread(key: Array, model: RBM, directions: Array) -> Array:
    """States that reach across the range of m, and states drawn from random hidden layers."""
    tilt_key, draw_key, level_key, hidden_key, visible_key = jax.random.split(key, 5)
    # A direction's entries are about 1/sites, so these fields are of order 2.
    tilt = 2 * model.num_visible * jax.random.normal(tilt_key, (_CHAINS_PER_KIND, len(directions)))
    field = matmul(tilt, directions.reshape(len(directions), -1))
    tilted = model.units.draw(draw_key, field.reshape(-1, *model.visible_bias.shape))
    level = jax.random.uniform(level_key, (_CHAINS_PER_KIND, 1))
    hidden = jax.random.bernoulli(hidden_key, level, (_CHAINS_PER_KIND, model.num_hidden))
    return jnp.concatenate([tilted, sample_visible(visible_key, model, hidden)])

"""One block of chains, annealed in one direction."""

from typing import NamedTuple

import jax
import numpy as np
from jax import Array
from scipy.special import softmax

from rbmjax.core.blocks import blocks, join, take
from rbmjax.core.devices import gather
from rbmjax.core.stream import host_generator
from rbmjax.model import RBM, Mixture
from rbmjax.model.product_mixture import ProductMixture
from rbmjax.modes.mixtures import complete
from rbmjax.sampling import annealing, bridge
from rbmjax.sampling.chains import draw


class Ends(NamedTuple):
    """Of chains that went forward."""

    visible: np.ndarray
    hidden: np.ndarray
    log_weights: np.ndarray


def climb(
    key: Array, model: RBM, mixture: ProductMixture, num_steps: int, count: int, size: int
) -> Ends:
    """Anneal `count` fresh draws of the mixture, `size` at a time."""
    path, rng, parts = bridge.build(model, mixture), host_generator(key), []
    for number, (_, own) in enumerate(blocks(count, size)):
        draw_key, run_key = jax.random.split(jax.random.fold_in(key, number))
        on_sites, on_units = mixture.draw_fields(rng, size)
        chains = annealing.State(
            draw(draw_key, model.units, on_sites), model.hidden_units.draw_on_host(rng, on_units)
        )
        chains, log_weights = take(
            bridge.cross(run_key, path, chains, num_steps, False), slice(own)
        )
        parts.append(Ends(chains.visible, chains.hidden, log_weights.astype(float)))
    return join(parts)


def descend(
    key: Array, model: RBM, mixture: ProductMixture, num_steps: int, states: np.ndarray, size: int
) -> np.ndarray:
    """The ln Ẑ of a chain in reverse from each visible state, `size` at a time.

    ln Ẑ − ln Z is by how many nats too seldom forward chains end at that state.
    """
    path, parts = bridge.build(model, mixture), []
    for number, (index, own) in enumerate(blocks(len(states), size)):
        hidden_key, run_key = jax.random.split(jax.random.fold_in(key, number))
        chains = complete(hidden_key, model, states[index])
        parts.append(take(bridge.cross(run_key, path, chains, num_steps, True)[1], slice(own)))
    return np.concatenate(parts).astype(float)


def forward(
    key: Array, model: RBM, mixture: Mixture, num_steps: int, num_chains: int
) -> tuple[annealing.State, np.ndarray]:
    """Anneal fresh draws of a plain mixture. Returns the chains and their estimates of ln Z."""
    draw_key, run_key = jax.random.split(key)
    # What `Mixture.draw` does, from programs that are compiled already.
    rng, host = host_generator(key), jax.device_get(mixture)
    weights = softmax(np.asarray(host.log_weights, float))
    component = rng.choice(len(weights), num_chains, p=weights)
    visible = draw(draw_key, model.units, np.asarray(host.visible_field)[component])
    hidden = model.hidden_units.draw_on_host(rng, np.asarray(host.hidden_field)[component])
    chains = annealing.State(visible, hidden)
    chains, log_weights = gather(
        annealing.anneal(run_key, model, chains, mixture, num_steps, False)
    )
    return chains, np.asarray(log_weights, float)

"""Blocks of chains, annealed in one direction."""

from typing import NamedTuple

import jax
import numpy as np
from jax import Array
from jax.typing import ArrayLike
from scipy.special import softmax

from rbmjax.analysis.equilibrium.annealing import contest
from rbmjax.analysis.equilibrium.annealing.route import Route, Trace
from rbmjax.core.blocks import blocks, join, take
from rbmjax.core.devices import gather
from rbmjax.core.stream import host_generator
from rbmjax.core.together import run_together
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


class Plan(NamedTuple):
    """Where chains start, and the way that they take."""

    mixture: ProductMixture
    route: Route


def climb(
    key: Array, model: RBM, plan: Plan, num_steps: int, count: int, size: int
) -> tuple[Ends, Trace]:
    """Anneal `count` fresh draws of the mixture, `size` at a time."""
    laid_out, legs = bridge.build(model, plan.mixture), plan.route.legs(num_steps)
    rng = host_generator(key)
    if contest.matters(rng, plan.mixture):
        choices, bonus = contest.hold(rng, plan.mixture, count)
    else:
        choices, bonus = plan.mixture.draw(rng, count), np.zeros(count)

    def call(number: int, index: np.ndarray) -> dict[str, object]:
        draw_key, run_key = jax.random.split(jax.random.fold_in(key, number))
        on_sites, on_units = plan.mixture.fields(take(choices, index))
        chains = annealing.State(
            draw(draw_key, model.units, on_sites), model.hidden_units.draw_on_host(rng, on_units)
        )
        return {"key": run_key, "bridge": laid_out, "state": chains, "legs": legs}

    calls = (call(number, index) for number, (index, _) in enumerate(blocks(count, size)))
    parts = [take(x, slice(None)) for x in run_together(bridge.cross, calls)]
    (visible, hidden), log_z, *trace = take(join(parts), slice(count))
    return Ends(visible, hidden, log_z + bonus), Trace(*trace)


def descend(
    key: Array, model: RBM, plan: Plan, num_steps: int, states: np.ndarray, size: int
) -> np.ndarray:
    """The ln Ẑ of a chain in reverse from each visible state, `size` at a time.

    ln Ẑ − ln Z is by how many nats too seldom forward chains end at that state.
    """
    laid_out, legs = bridge.build(model, plan.mixture), plan.route.legs(num_steps, reverse=True)
    rng, parts = host_generator(key), []
    has_contest = contest.matters(rng, plan.mixture)

    def call(number: int, index: np.ndarray) -> dict[str, object]:
        hidden_key, run_key = jax.random.split(jax.random.fold_in(key, number))
        chains = complete(hidden_key, model, states[index])
        return {"key": run_key, "bridge": laid_out, "state": chains, "legs": legs}

    calls = (call(number, index) for number, (index, _) in enumerate(blocks(len(states), size)))
    for crossing in run_together(bridge.cross, calls):
        chains, log_z = gather(crossing[:2])
        log_z = np.asarray(log_z, float)
        if has_contest:
            winners = plan.mixture.draw_given(rng, find_chances(model, plan.mixture, *chains))
            log_z += contest.replay(rng, plan.mixture, winners)
        parts.append(log_z)
    return np.concatenate(parts)[: len(states)]


def find_chances(
    model: RBM, mixture: ProductMixture, visible: ArrayLike, hidden: ArrayLike
) -> np.ndarray:
    """(states, components, parts): how likely each state is to come from each."""
    sites = np.asarray(model.units.embed(visible))
    return mixture.weigh(sites.reshape(len(sites), -1), np.asarray(hidden))[1]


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

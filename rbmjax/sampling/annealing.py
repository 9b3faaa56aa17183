"""Simulated annealing from a mixture to an RBM, with the weights of importance sampling.

At the inverse temperature β the law is π(v, h) ∝ exp(−βE) Σ_k (w_k q_k)^(1−β). At β = 0 that is the
mixture, and at β = 1 the model. With one component it is the usual path. With one in every mode,
no chain has to cross a barrier, and the weights settle what each mode holds.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike
from jaxtyping import Float, Shaped

from rbmjax.core.devices import split
from rbmjax.core.stream import pick
from rbmjax.model import RBM, Mixture, energy, hidden_field, visible_field
from rbmjax.model.units import BINARY, HiddenUnits, Units
from rbmjax.sampling import jump


class State(NamedTuple):
    visible: Shaped[Array, "*batch visible"]
    hidden: Shaped[Array, "*batch hidden"]


class Info(NamedTuple):
    """Of the state from which the sweep began."""

    energy: Float[Array, "*batch"]
    log_terms: Float[Array, "*batch components"]


def init(
    visible: ArrayLike, hidden: ArrayLike, hidden_units: HiddenUnits = BINARY, units: Units = BINARY
) -> State:
    return State(units.as_state(visible), hidden_units.as_state(hidden))


@jax.jit
def step(
    key: Array, model: RBM, state: State, mixture: Mixture, beta: float | Array
) -> tuple[State, Info]:
    """One sweep at `beta`: a component given (v, h), then h, a jump of h, and v.

    The jump proposes the component's own law of h. It frees strong hidden units, which would freeze
    before the end.
    """
    pick_key, old_key, new_key, visible_key = jax.random.split(key, 4)
    state = jax.tree.map(split, state)
    info = Info(energy(model, *state), mixture.log_terms(*state))
    component = pick(jax.random.uniform(pick_key, info.energy.shape), (1 - beta) * info.log_terms)

    def between(of_mixture: Array, of_model: Array) -> Array:
        return (1 - beta) * of_mixture[component] + beta * of_model

    def candidate(key: Array, field: Array) -> jump.Candidate:
        hidden = model.hidden_units.draw(key, field)
        excess = beta * (model.hidden_bias - own_field)
        on_sites = between(mixture.visible_field, visible_field(model, hidden))
        return jump.Candidate(hidden, on_sites, (hidden * excess).sum(-1))

    own_field = mixture.hidden_field[component]
    old = candidate(old_key, between(mixture.hidden_field, hidden_field(model, state.visible)))
    chains, jumped = jump.decide(visible_key, model.units, old, candidate(new_key, own_field))
    return State(chains.visible, jumped.hidden), info


@jax.jit
def anneal(
    key: Array,
    model: RBM,
    state: State,
    mixture: Mixture,
    num_steps: int | Array,
    reverse: bool | Array = False,
) -> tuple[State, Float[Array, "chains"]]:
    """Take chains from β = 0 to 1, or in `reverse`. Returns them and their ln Ẑ.

    The steps shrink towards β = 1, where the states that the mixture lacks come in.
    From draws of the mixture, the mean of Ẑ is Z, and the chains weighted by Ẑ follow the model.
    In reverse, from draws of the model, the mean of 1/Ẑ is 1/Z. The last two arguments are traced.

    >>> model = RBM(jnp.ones((2, 1)), jnp.zeros(2), jnp.zeros(1))  # Z = 4 + (1 + e)²
    >>> flat = Mixture(jnp.zeros(1), jnp.zeros((1, 2)), jnp.zeros((1, 1)))
    >>> chains = init(*flat.draw(jax.random.key(0), 2000))
    >>> chains, log_z = anneal(jax.random.key(1), model, chains, flat, 100)
    >>> print(f"{jnp.exp(log_z).mean():.0f}")
    18
    """

    def gap(info: Info) -> Array:
        return -info.energy - info.log_terms.max(-1)

    # The sum is kept near zero, where float32 resolves its small terms.
    offset = gap(Info(energy(model, *state), mixture.log_terms(*state)))

    def advance(number: Array, carry: tuple[State, Array]) -> tuple[State, Array]:
        rung = jnp.where(reverse, num_steps - 1 - number, number)
        lower, upper = (1 - (1 - n / num_steps) ** 2 for n in (rung, rung + 1))
        beta = jnp.where(reverse, lower, upper).astype(offset.dtype)
        state, info = step(jax.random.fold_in(key, number), model, carry[0], mixture, beta)
        terms = info.log_terms - info.log_terms.max(-1, keepdims=True)
        overlap = [jax.nn.logsumexp((1 - b) * terms, -1) for b in (lower, upper)]
        gained = (gap(info) - offset) * (upper - lower) + overlap[1] - overlap[0]
        return state, carry[1] + gained.astype(offset.dtype)

    state, gained = lax.fori_loop(0, num_steps, advance, (state, jnp.zeros_like(offset)))
    return state, gained + offset - jnp.log(len(mixture.log_weights))

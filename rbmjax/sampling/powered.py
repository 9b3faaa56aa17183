"""The tethered sweep of p(v)^β, at any inverse temperature β.

No RBM need have that law, but `at_temperature` gives one that is close. Its sweep visits the sites
in an order that is as likely as the reverse one, so it can serve as a Metropolis proposal.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from rbmjax.core.product import matmul
from rbmjax.model import RBM, Gaussian, at_temperature, free_energy
from rbmjax.model.design import typical_mean
from rbmjax.model.rbm import features
from rbmjax.sampling import tethered
from rbmjax.sampling.tethered import Info, State
from rbmjax.tether.kernel import Kernel, Tether


class Power(NamedTuple):
    """The parameters of `step`."""

    model: RBM
    nearby: RBM
    beta: float


def kernel_for(model: RBM, beta: float, states: np.ndarray) -> tuple[Kernel, Any]:
    """A tethered kernel and its parameters. It is quickest around these typical `states`."""
    if beta == 1:
        return tethered.step, model
    nearby = at_temperature(model, 1 / beta, typical_mean(model, states))
    if beta == round(beta) or isinstance(model.hidden_units, Gaussian):
        return tethered.step, nearby
    return step, Power(model, nearby, beta)


@jax.jit
def step(key: Array, power: Power, state: State, tether: Tether) -> tuple[State, Info]:
    """`Info.hidden` is that of the nearby model."""
    sweep_key, accept_key = jax.random.split(key)
    proposed, info = tethered.step_by_site(sweep_key, power.nearby, state, tether)
    old, new = (
        free_energy(power.nearby, x.visible) - power.beta * free_energy(power.model, x.visible)
        for x in (state, proposed)
    )
    accepted = jnp.log(jax.random.uniform(accept_key, old.shape)) < new - old
    visible = jnp.where(accepted[..., None], proposed.visible, state.visible)
    directions = jnp.reshape(tether.directions, (len(tether.directions), -1))
    order = matmul(features(power.model, visible), directions.T.astype(old.dtype))
    return State(visible), Info(info.hidden, order, (tether.center - order).astype(order.dtype))

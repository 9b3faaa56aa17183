"""Tethered training of any energy of a discrete state."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike

from rbmjax import tether
from rbmjax.core.errors import require_positive
from rbmjax.sampling.metropolis import Metropolis
from rbmjax.training.windows.layout import default_chains, lay_out
from rbmjax.training.windows.weighing import TetheredState, fill, weigh

_STIFFNESS = 20  # Per site. Without control variates, the noise of the force grows with it.


def hold_chains(
    key: Array,
    kernel: Metropolis,
    params: Any,
    states: ArrayLike,
    num_chains: int | None = None,
    *,
    stiffness: float | None = None,
    spacing: float | None = None,
) -> TetheredState:
    """The chains for `energy_loss`, in windows over the `states`, such as the training set.

    The windows also reach noise and the states of one colour, since nothing would push back on a
    mode outside them. They stay as they are: if the metric `edge_mass` grows, call this again.
    """
    require_positive(num_chains=num_chains, stiffness=stiffness, spacing=spacing)
    noise_key, fill_key = jax.random.split(key)
    states, directions = kernel.check(states), kernel.directions()
    count = len(states)
    states = np.concatenate([states, kernel.noise(noise_key, 64), kernel.uniform_states()])
    order = kernel.orders(states)
    num_chains = num_chains or default_chains(directions, order, spacing)
    alpha = stiffness or tether.default_stiffness(directions, _STIFFNESS)
    layout = lay_out(directions, order[:count], order[count:], num_chains, alpha, spacing)
    return fill(fill_key, kernel, params, directions, layout, states, order)


def energy_loss(
    params: Any,
    key: Array,
    kernel: Metropolis,
    chains: TetheredState,
    data_energy: ArrayLike,
    *,
    num_sweeps: int = 1,
    pace: Array | float = 1.0,
) -> tuple[Array, tuple[TetheredState, dict[str, Array]]]:
    """⟨E⟩ over the data less ⟨E⟩ over the model, with the advanced chains and their metrics.

    Its gradient is that of −ln p, if `data_energy` is computed from the same `params`: the energy
    of each row of the batch, or its free energy if the model has latent sites. `pace` is the
    learning rate over the full one. The lower it is, the longer the forces are averaged.
    """
    chains, weights, metrics = weigh(
        key, kernel, lax.stop_gradient(params), chains, num_sweeps, pace
    )
    energies = jax.vmap(kernel.energy, (None, 0))(params, chains.chains)
    return jnp.mean(data_energy) - (weights * jnp.ravel(energies)).sum(), (chains, metrics)

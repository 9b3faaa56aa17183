"""Profiles and averages by Tethered Monte Carlo: of an RBM, and of any other energy."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import jax
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from rbmjax import tether
from rbmjax.analysis.equilibrium.annealing import Annealed
from rbmjax.analysis.equilibrium.pilot import set_up
from rbmjax.analysis.limits import config_for
from rbmjax.core.blocks import BLOCK_SIZE
from rbmjax.core.errors import InputError, require_positive
from rbmjax.core.estimate import Estimate
from rbmjax.model import RBM, at_temperature
from rbmjax.model.design import typical_mean
from rbmjax.model.units import STATE_DTYPE
from rbmjax.modes.directions import Directions
from rbmjax.modes.rows import guiding_rows
from rbmjax.sampling import advance, powered, tethered
from rbmjax.sampling.metropolis import Metropolis
from rbmjax.tether import Profile, Region, SurveyConfig
from rbmjax.tether.kernel import Kernel

_NUM_STARTS = 512


def profile(
    key: Array,
    model: RBM,
    data: np.ndarray | None = None,
    *,
    directions: Directions | None = None,
    num_dims: int | None = None,
    region: Region | None = None,
    config: SurveyConfig | None = None,
    on_round: Callable[[Profile], None] | None = None,
    beta: float = 1.0,
    earlier: Annealed | None = None,
) -> Profile:
    """p(m̂) of the model, with errors and a verdict.

    Args:
        key: Any JAX key.
        model: The RBM.
        data: Its training set, which guides the directions, the windows and the starts.
        directions: ``"data"`` (the default with data), ``"weights"``, or your own vectors.
        num_dims: How many of them. By default, those of the first four along which Gibbs chains
            stay apart.
        region: Measure p(m̂ | region) instead. The windows reach it, however unlikely it is.
        config: Stiffness, spacing and effort.
        on_round: Called with every interim profile.
        beta: An inverse temperature. The law is then p(v)^β, also in averages and samples that are
            made from the profile.
        earlier: An annealing of this model. It shows where the weight is, in place of a pilot.

    >>> import jax.numpy as jnp
    >>> model = RBM(jnp.ones((120, 8)) / 2, -2 * jnp.ones(120), -30 * jnp.ones(8))  # two modes
    >>> result = profile(jax.random.key(0), model)
    >>> print(result.verdict, result.mass(Region(0.5, np.inf)).value.round(1))
    reliable 0.5
    """
    data = guiding_rows(model, data)
    config = config or config_for(SurveyConfig, model)
    pilot_key, survey_key = jax.random.split(key)
    require_positive(beta=beta)
    nearby = model if beta == 1 else at_temperature(model, 1 / beta, typical_mean(model, data))
    known = earlier if beta == 1 else None
    chosen, starts = set_up(pilot_key, nearby, data, directions, num_dims, config, region, known)
    kernel = powered.kernel_for(model, beta, starts.typical.visible)
    found = tether.survey(survey_key, *kernel, chosen, starts, config, region, on_round)
    return replace(found, beta=beta)


def kernel_of(model: RBM, profile: Profile) -> tuple[Kernel, Any]:
    """The kernel, and its parameters, with which the chains of a profile go on."""
    weighty = np.tile(profile.probability, profile.ensemble.num_replicas)
    chosen = np.argsort(-weighty)[:BLOCK_SIZE]
    return powered.kernel_for(model, profile.beta, profile.ensemble.chains.visible[chosen])


def average(
    key: Array,
    model: RBM,
    profile: Profile,
    observable: Callable[[Array], Any],
    *,
    num_sweeps: int = 50,
    block_size: int = BLOCK_SIZE,
    beta: float | None = None,
) -> Estimate:
    """⟨O⟩ for a JAX function of one visible state, whose value may be a pytree.

    It is at the inverse temperature of the profile. For another `beta`, the whole profile is first
    measured again along the same directions.
    """
    require_positive(num_sweeps=num_sweeps, block_size=block_size)
    of_state = _OfState(observable)
    if beta is not None and beta != profile.beta:
        key, profile = jax.random.fold_in(key, 1), _again(key, model, profile, beta)
    kernel = kernel_of(model, profile)
    return tether.average(key, *kernel, profile, of_state, num_sweeps, block_size)


def _again(key: Array, model: RBM, earlier: Profile, beta: float) -> Profile:
    if not np.isfinite(earlier.log_probability).all():
        raise InputError("this profile keeps to a region: measure one with that region and `beta`")
    states = earlier.ensemble.chains.visible
    return profile(key, model, states, directions=earlier.directions, beta=beta)


@dataclass(frozen=True)
class _OfState:
    """Unlike two closures, two of these are equal, and so are compiled once."""

    observable: Callable[[Array], Any] = field(hash=False)

    def __call__(self, state: tethered.State) -> Any:
        visible = state.visible
        # Signed, so that 2 * v - 1 does not wrap around as it would in the chains' own type.
        return self.observable(visible.astype(int) if visible.dtype == STATE_DTYPE else visible)


def profile_energy(
    key: Array,
    kernel: Metropolis,
    params: Any,
    starts: ArrayLike | None = None,
    *,
    region: Region | None = None,
    config: SurveyConfig | None = None,
    on_round: Callable[[Profile], None] | None = None,
) -> Profile:
    """p(m̂) of the kernel's energy, with errors and a verdict, as `profile` gives it for an RBM.

    `tether.average` and `tether.generate` take it from there. The windows cover the places to which
    free chains fall from noise, from the states of one colour, and from your `starts`. Give those
    for any mode that the others would miss.
    """
    config = config or SurveyConfig()
    noise_key, fall_key, survey_key = jax.random.split(key, 3)
    noise = kernel.noise(noise_key, _NUM_STARTS)
    kinds = [noise, kernel.uniform_states(), *([] if starts is None else [kernel.check(starts)])]
    share = _NUM_STARTS // len(kinds)
    first = np.concatenate([x[np.arange(share) * len(x) // share] for x in kinds])
    typical = np.asarray(advance(fall_key, kernel, params, first, num_sweeps=config.num_sweeps))
    begun = tether.Starts(typical, kernel.orders(typical), noise)
    directions = kernel.directions()
    return tether.survey(survey_key, kernel, params, directions, begun, config, region, on_round)

"""An RBM in equilibrium, by Tethered Monte Carlo: its profile, its averages and its samples."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array

from rbmjax import tether
from rbmjax.analysis.directions import Directions, choose_directions
from rbmjax.analysis.modes import find_starts
from rbmjax.errors import InputError, require_positive
from rbmjax.model import RBM
from rbmjax.sampling import tethered
from rbmjax.tether import Estimate, Profile, Region, SurveyConfig, Verdict
from rbmjax.tether.kernel import BLOCK_SIZE

MAX_REFERENCE_ROWS = 10_000


class Samples(NamedTuple):
    visible: np.ndarray  # (samples, visible), uint8
    verdict: Verdict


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
) -> Profile:
    """p(m̂) of the model, with errors and a verdict.

    Args:
        key: Any JAX key.
        model: The RBM.
        data: Its training set, which guides the directions, the windows and the starts.
        directions: ``"data"`` (the default with data), ``"weights"``, or your own vectors.
        num_dims: How many of them. By default, those above a gap in the spectrum, up to three.
        region: Measure p(m̂ | region) instead. The windows reach it, however unlikely it is.
        config: Stiffness, spacing and effort.
        on_round: Called with every interim profile.

    >>> import jax.numpy as jnp
    >>> model = RBM(jnp.full((12, 1), 2.0), jnp.full(12, -1.0), jnp.array([-12.0]))  # two modes
    >>> result = profile(jax.random.key(0), model)
    >>> print(result.verdict, result.mass(Region(0.5, np.inf)).value.round(1))
    reliable 0.5
    """
    if data is not None:
        check_states(model, data)
        data = reference_rows(np.asarray(data))
    chosen = choose_directions(model, data, directions, num_dims)
    start_key, survey_key = jax.random.split(key)
    starts = find_starts(start_key, model, chosen, data)
    return tether.survey(survey_key, tethered.step, model, chosen, starts, config, region, on_round)


def sample(
    key: Array,
    model: RBM,
    profile: Profile,
    num_samples: int,
    *,
    num_sweeps: int = 50,
    block_size: int = BLOCK_SIZE,
) -> Samples:
    """Equilibrium samples, each from a chain of its own in a window drawn from `profile`."""
    require_positive(num_samples=num_samples, num_sweeps=num_sweeps, block_size=block_size)
    states = tether.generate(
        key, tethered.step, model, profile, num_samples, num_sweeps, block_size
    )
    return Samples(states.visible, profile.verdict)


def average(
    key: Array,
    model: RBM,
    profile: Profile,
    observable: Callable[[Array], Any],
    *,
    num_sweeps: int = 50,
    block_size: int = BLOCK_SIZE,
) -> Estimate:
    """⟨O⟩ for a JAX function of one visible state (integers), whose value may be a pytree."""
    require_positive(num_sweeps=num_sweeps, block_size=block_size)

    def of_state(state: tethered.State) -> Any:
        # Signed, so that 2 * v - 1 does not wrap around as it would in the chains' own type.
        return observable(state.visible.astype(int))

    return tether.average(key, tethered.step, model, profile, of_state, num_sweeps, block_size)


def check_states(model: RBM, data: np.ndarray) -> None:
    """Refuse data that are not visible states of `model`."""
    if np.ndim(data) != 2 or len(data) == 0:
        raise InputError(f"the data need one row per sample, and have the shape {np.shape(data)}")
    if np.shape(data)[1] != model.num_visible:
        raise InputError(
            f"the model has {model.num_visible} visible units, "
            f"but the data have {np.shape(data)[1]} columns"
        )
    if not np.isin(data, np.arange(model.units.num_colours)).all():
        raise InputError(f"the data must be integers from 0 to {model.units.num_colours - 1}")


def reference_rows(data: np.ndarray, sample_weights: np.ndarray | None = None) -> np.ndarray:
    """At most `MAX_REFERENCE_ROWS` unweighted rows that stand for the data, always the same."""
    if sample_weights is None and len(data) <= MAX_REFERENCE_ROWS:
        return data
    rng = np.random.default_rng(0)
    if sample_weights is None:
        return rng.choice(data, MAX_REFERENCE_ROWS, replace=False)
    weights = np.asarray(sample_weights, np.float64)
    return rng.choice(data, MAX_REFERENCE_ROWS, p=weights / weights.sum())

"""How long Gibbs chains from noise and from the data take to become alike, and to stay so."""

from typing import NamedTuple

import jax
import numpy as np
from jax import Array

from rbmjax.analysis.dynamics.decay import Time
from rbmjax.core.errors import require_positive
from rbmjax.core.stream import host_generator
from rbmjax.model import RBM, free_energy
from rbmjax.model.states import check_states
from rbmjax.modes.directions import weight_directions
from rbmjax.sampling.chains import relax
from rbmjax.tether import order_parameters

_TOLERANCE = 0.3  # Deviations of an observable.
_CHANCE = 3.4  # Standard errors, which set the tolerance if the chains are few.


class Thermalisation(NamedTuple):
    """Gaps are those of the worst observable's mean, in units of its deviation among chains."""

    time: Time  # At which `gap` and `drift` first are within `tolerance` together.
    sweeps: np.ndarray
    gap: np.ndarray  # Between the two starts.
    drift: np.ndarray  # Between now and twice as late. NaN where the run ended before that.
    tolerance: float
    free_energy: np.ndarray  # (sweeps, 2): the mean of the chains from noise, and from the data.
    visible: np.ndarray  # The last states, with the two starts in turn.


def thermalisation(
    key: Array, model: RBM, data: np.ndarray, max_sweeps: int = 4096, num_chains: int = 256
) -> Thermalisation:
    """Follow `num_chains` chains from each start, until they agree or for `max_sweeps` sweeps.

    The observables are the free energy, the order parameters along the four leading singular
    vectors of W, and their distances from the data's mean.
    """
    check_states(model, data)
    require_positive(max_sweeps=max_sweeps, num_chains=num_chains)
    rng = host_generator(key)
    visible = model.units.noise_on_host(rng, (2 * num_chains, model.num_visible))
    visible[1::2] = rng.choice(data, num_chains)
    directions = weight_directions(model)
    center = order_parameters(directions, model.units.embed(visible))[1::2].mean(0)
    noise = np.sqrt(2 / num_chains)
    tolerance = max(_TOLERANCE, _CHANCE * noise)

    seen: dict[int, np.ndarray] = {}
    done = 0
    for time in sweep_times(max_sweeps):
        visible, done = relax(jax.random.fold_in(key, time), model, visible, time - done), time
        order = order_parameters(directions, model.units.embed(visible))
        energy = np.asarray(jax.jit(free_energy)(model, visible), float)
        seen[time] = np.column_stack([energy, order, np.abs(order - center)])
        gap = np.array([_gap(x[0::2], x[1::2]) for x in seen.values()])
        drift = np.array(
            [_gap(x, seen[2 * t]) if 2 * t in seen else np.nan for t, x in seen.items()]
        )
        if (np.maximum(gap, drift) <= tolerance).any():
            break

    sweeps, worst = np.array(list(seen)), np.maximum(gap, drift)
    if (worst <= tolerance).any():
        value = _crossing(sweeps, worst, tolerance)
        result = Time(value, value - _crossing(sweeps, worst, tolerance + noise))
    else:
        failed = sweeps[np.fmax(gap, drift) > tolerance]
        result = Time(float(failed.max(initial=0)), np.nan, is_lower_bound=True)
    energies = np.array([x[:, 0].reshape(-1, 2).mean(0) for x in seen.values()])
    return Thermalisation(result, sweeps, gap, drift, float(tolerance), energies, visible)


def sweep_times(last: int) -> list[int]:
    """Log-spaced numbers of sweeps, which hold the double of each.

    >>> sweep_times(20)
    [1, 2, 3, 4, 6, 8, 12, 16]
    """
    times = (factor << power for power in range(int(last).bit_length()) for factor in (1, 3))
    return sorted(time for time in times if time <= last)


def _gap(first: np.ndarray, second: np.ndarray) -> float:
    deviation = np.sqrt((first.var(0) + second.var(0)) / 2)
    return float((np.abs(first.mean(0) - second.mean(0)) / (deviation + 1e-6)).max())


def _crossing(sweeps: np.ndarray, gaps: np.ndarray, level: float) -> float:
    """When the gaps first fall to `level`, if they decay exponentially between the sweeps."""
    first = int(np.argmax(gaps <= level))
    around = [first, max(first - 1, 0)]
    return float(np.interp(np.log(level), np.log(gaps[around] + 1e-9), sweeps[around]))

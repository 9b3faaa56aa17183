"""How many Gibbs sweeps a model needs, by both measures."""

from dataclasses import dataclass
from typing import NamedTuple

import jax
import numpy as np
from jax import Array

from rbmjax.analysis.dynamics.autocorrelation import NUM_GROUPS, autocorrelation
from rbmjax.analysis.dynamics.decay import Autocorrelation, Time
from rbmjax.analysis.dynamics.thermalisation import Thermalisation, thermalisation
from rbmjax.analysis.equilibrium.annealing import QUICK, anneal
from rbmjax.analysis.equilibrium.samples import sample
from rbmjax.core.errors import InputError, require_positive
from rbmjax.core.memory import require_memory
from rbmjax.core.verdict import Verdict, verdict_of
from rbmjax.model import RBM


@dataclass(frozen=True)
class MixingConfig:
    """How long to look.

    Attributes:
        max_sweeps: For each of the two measures. A longer time is given as a lower bound.
        num_chains: For the autocorrelation, and from each start of the thermalisation.
        target_error: Of the exponential time, as a share of its value.
    """

    max_sweeps: int = 4096
    num_chains: int = 256
    target_error: float = 0.05

    def __post_init__(self) -> None:
        require_positive(**vars(self))
        if self.num_chains < NUM_GROUPS:
            raise InputError(f"errors need {NUM_GROUPS} chains or more, not {self.num_chains}")


class Mixing(NamedTuple):
    autocorrelation: Autocorrelation
    thermalisation: Thermalisation
    verdict: Verdict  # On whether the chains of the autocorrelation were in equilibrium.

    @property
    def time(self) -> Time:
        """The mixing time: the longer of the exponential time and the thermalisation time."""
        return slowest(self.autocorrelation.exponential, self.thermalisation.time)

    @property
    def times(self) -> dict[str, Time]:
        return {
            "exponential": self.autocorrelation.exponential,
            "integrated": self.autocorrelation.integrated,
            "thermalisation": self.thermalisation.time,
            "mixing": self.time,
        }

    def __repr__(self) -> str:
        return "\n".join(f"{name + ' time':21}{time}" for name, time in self.times.items())


def mixing(
    key: Array, model: RBM, data: np.ndarray | None = None, config: MixingConfig | None = None
) -> Mixing:
    """The autocorrelation of annealed samples, and the thermalisation from noise and from `data`.

    Each sees what the other can miss. A mode with little weight hardly shows in the first, yet may
    trap chains from noise. Trapped chains from both starts may agree, and fool the second. Without
    `data`, the annealed samples stand in for them.
    """
    config = config or MixingConfig()
    size = 400 * config.num_chains * model.visible_bias.size
    require_memory(size, f"{config.num_chains:,} chains", "lower the chains", InputError)
    anneal_key, draw_key, decay_key, start_key = jax.random.split(key, 4)
    annealed = anneal(anneal_key, model, data, QUICK)
    visible = sample(draw_key, model, annealed, config.num_chains).visible
    decay = autocorrelation(decay_key, model, visible, config.max_sweeps, config.target_error)
    rows = visible if data is None else data
    verdict = verdict_of(
        (
            annealed.is_roughly_right,
            "a short annealing could not bring the model to equilibrium, so the exponential and "
            "the integrated time may be too short",
        )
    )
    return Mixing(
        decay, thermalisation(start_key, model, rows, config.max_sweeps, config.num_chains), verdict
    )


def slowest(*times: Time) -> Time:
    """The longest, which is only a bound if any of them is."""
    longest = max(times, key=lambda time: time.value)
    return Time(longest.value, np.nan, True) if any(x.is_lower_bound for x in times) else longest

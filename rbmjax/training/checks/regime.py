"""Whether a run learns a distribution or a sampling procedure: its mixing time against its k."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import jax
import numpy as np
from jax import Array

from rbmjax.analysis.dynamics.autocorrelation import autocorrelation
from rbmjax.analysis.dynamics.decay import Time
from rbmjax.analysis.dynamics.mixing import slowest
from rbmjax.analysis.dynamics.thermalisation import thermalisation
from rbmjax.analysis.equilibrium.plain_annealing import is_long
from rbmjax.model import RBM
from rbmjax.training.methods import METHODS

_CHAINS_OF_LONG = 32
_AGE_PER_SWEEP = 80  # Of a probe, which holds all of them to a few percent of the run's sweeps.


class Regime(NamedTuple):
    """Printing it says what the regime means for the model.

    `assisted` is that of a method with moves beyond Gibbs sweeps, once these alone are too few.
    A model that is still independent sites mixes at once, and is `untrained` whatever its method.
    """

    name: Literal["equilibrium", "out of equilibrium", "assisted", "untrained"]
    method: str
    num_sweeps: int  # k.
    mixing_time: Time  # Of Gibbs chains on the last model.
    since: int  # The first logged age of this regime.

    def __repr__(self) -> str:
        times = f"Gibbs chains need {self.mixing_time} to mix, and k is {self.num_sweeps:,}"
        if self.name == "untrained":
            return (
                "untrained: the model has learnt nothing, and is no better than independent sites."
            )
        if self.name == "equilibrium":
            return f"equilibrium: {times}. The model learns a distribution."
        meaning = f"The moves of {self.method} stand in for them, and the verdict says how well."
        return (
            f"{self.name} since update {self.since:,}: {times}. {_warning(self.method) or meaning}"
        )


def probe_mixing(
    key: Array,
    model: RBM,
    rows: np.ndarray,
    num_sweeps: int,
    age: int,
    max_sweeps: int | None = None,
) -> dict[str, float]:
    """Metrics of the mixing time, from chains of their own that run just long enough to judge k.

    They run longer with the `age`, but for that reason never beyond `max_sweeps`.
    """
    start_key, decay_key = jax.random.split(key)
    by_age = age * num_sweeps // _AGE_PER_SWEEP
    budget = max(16, 4 * num_sweeps, by_age if max_sweeps is None else min(by_age, max_sweeps))
    fewer = {"num_chains": _CHAINS_OF_LONG} if is_long(model) else {}
    starts = thermalisation(start_key, model, rows, budget, **fewer)
    time, found = starts.time, {}
    if not time.is_lower_bound:  # Only then are the chains fit for an autocorrelation.
        visible = starts.visible[: len(starts.visible) // 2]
        decay = autocorrelation(decay_key, model, visible, max(budget, 24 * num_sweeps), 0.3)
        found = {"thermalisation_time": time.value}
        time = slowest(time, decay.exponential)
    if not time.is_lower_bound:
        found |= {"exponential_time": decay.exponential.value, "mixing_time_error": time.error}
    return {
        "sweeps": num_sweeps,
        "mixing_time": time.value,
        "mixing_time_is_bound": int(time.is_lower_bound),
        **found,
    }


def find_regime(method: str, history: Sequence[Mapping[str, float]]) -> Regime | None:
    """That of the last of the logged rows that hold a probe, if any does."""
    rows = [row for row in history if "mixing_time" in row]
    if not rows:
        return None
    mixes = [not x["mixing_time_is_bound"] and x["mixing_time"] <= x["sweeps"] for x in rows]
    first = max((n + 1 for n, value in enumerate(mixes) if value != mixes[-1]), default=0)
    last = rows[-1]
    time = Time(
        last["mixing_time"],
        last.get("mixing_time_error", np.nan),
        bool(last["mixing_time_is_bound"]),
    )
    if last.get("learnt_nothing"):
        return Regime("untrained", method, int(last["sweeps"]), time, int(rows[first]["age"]))
    return Regime(
        "equilibrium" if mixes[-1] else "out of equilibrium" if _warning(method) else "assisted",
        method,
        int(last["sweeps"]),
        time,
        int(rows[first]["age"]),
    )


def _warning(method: str) -> str | None:
    if method not in METHODS:
        return "Whether the estimator makes up for that, the verdict says."
    return METHODS[method].warning

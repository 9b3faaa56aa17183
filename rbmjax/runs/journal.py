"""What a run measures and decides as it goes. A checkpoint stores it, and a resumed run goes on."""

from typing import Any

import jax
import numpy as np

from rbmjax.analysis.equilibrium.likelihood import mean_free_energy
from rbmjax.core.devices import gather
from rbmjax.runs.preparation import TrainingData
from rbmjax.training import Chunk, judge_training, probe_mixing
from rbmjax.training.checks.monitor import Monitor, age_to_return_to
from rbmjax.training.plan import next_kept_age

_FIRST_MONITORED = 10
_VALIDATION = "validation_log_likelihood"


class Journal:
    """Metrics, the state of early stopping, and the final verdict.

    Likelihoods are followed if there are `test` rows or a mask `held_out`, and the mixing time if
    the run's `num_sweeps` are given.
    """

    def __init__(
        self,
        training: TrainingData,
        held_out: np.ndarray | None,
        test: np.ndarray | None,
        num_sweeps: int | None,
    ) -> None:
        rows, clusters = training.rows, training.clusters
        sets = {"log_likelihood": rows}
        if held_out is not None:
            sets = {
                "log_likelihood": training.part(~held_out),
                _VALIDATION: training.part(held_out),
            }
        if test is not None:
            sets["test_log_likelihood"] = test
        self._rows, self._clusters, self._sets, self._num_sweeps = rows, clusters, sets, num_sweeps
        units = training.dataset.units
        self._monitor = Monitor(units, rows, sets, clusters) if len(sets) > 1 else None
        self.metrics: list[dict[str, float]] = []
        self.is_validating = held_out is not None
        self.dead_end: list[int] | None = None  # The best age, and that of the early stop.
        self.outcome: dict[str, Any] | None = None

    def restore(self, log: dict[str, Any]) -> None:
        self.metrics, self.is_validating = log["metrics"], log["is_validating"]
        self.dead_end = log["dead_end"]

    def record(self) -> dict[str, Any]:
        names = "metrics", "is_validating", "dead_end", "outcome"
        return {name: getattr(self, name) for name in names}

    def note(self, chunk: Chunk, seconds: float) -> None:
        """Log the chunk if its age is one of those that are logged."""
        if not (is_kept(chunk) or _is_round(chunk.age)):
            return
        row = {"age": chunk.age, "seconds": seconds} | chunk.metrics
        if self._monitor is not None and is_kept(chunk) and chunk.age >= _FIRST_MONITORED:
            row |= self._monitor.measure(_key(chunk), chunk.model)
            if not self.is_validating:  # Those rows have joined the training set.
                row.pop(_VALIDATION, None)
        if self._num_sweeps is not None and is_kept(chunk):
            key = jax.random.fold_in(_key(chunk), 2**31)
            row |= probe_mixing(key, chunk.model, self._rows, self._num_sweeps, chunk.age)
        self.metrics.append(row)

    def best_age_if_overfitting(self, phase: str) -> int | None:
        is_open = self.is_validating and phase != "done"
        return age_to_return_to(self.metrics, can_wait=phase == "learning") if is_open else None

    def conclude(self, chunk: Chunk) -> None:
        """Judge the final model. Its likelihoods take the place of the rough ones."""
        outcome = judge_training(
            _key(chunk), chunk.model, self._rows, chunk.metrics, self._clusters
        )
        self.metrics[-1] |= {"log_z_error": outcome.log_z_error} | {
            name: -mean_free_energy(chunk.model, rows) - outcome.log_z
            for name, rows in self._sets.items()
            if name != _VALIDATION
        }
        self.outcome = {
            "reliable": outcome.verdict.reliable,
            "reasons": list(outcome.verdict.reasons),
            "model_masses": outcome.model_masses.tolist(),
            "data_masses": outcome.data_masses.tolist(),
        }


def is_kept(chunk: Chunk) -> bool:
    """Whether the run keeps the model of this chunk."""
    return chunk.plan.phase(chunk.age) == "done" or chunk.age == next_kept_age(chunk.age - 1)


def _key(chunk: Chunk) -> jax.Array:
    """Apart from the keys of all updates, which are folded from ages below 2³¹."""
    return jax.random.fold_in(gather(chunk.state.key), 2**31 + chunk.age)


def _is_round(age: int) -> bool:
    """Multiples of 100 with two significant digits, so that the log grows as the logarithm."""
    return age % 100 == 0 and len(str(age).rstrip("0")) <= 2

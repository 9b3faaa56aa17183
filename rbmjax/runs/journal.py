"""What a run measures and decides as it goes. A checkpoint stores it, and a resumed run goes on."""

from typing import Any

import jax
import numpy as np

from rbmjax.analysis.equilibrium.annealing import QUICK, Annealed
from rbmjax.analysis.equilibrium.annealing.allowance import Timer
from rbmjax.analysis.equilibrium.plain_annealing import is_long
from rbmjax.core.devices import gather
from rbmjax.core.errors import LARGEST_COUNT
from rbmjax.model import RBM
from rbmjax.runs.budget import Budget
from rbmjax.runs.finish import anneal_last
from rbmjax.runs.preparation import TrainingData
from rbmjax.training import Chunk, find_regime, probe_mixing
from rbmjax.training.checks.advice import REMEDIES, Attempt, advise, beyond_advice
from rbmjax.training.checks.monitor import Monitor, age_to_return_to, log_likelihoods
from rbmjax.training.checks.outcome import Failure, examine, start_check
from rbmjax.training.checks.structure import Structure
from rbmjax.training.incomplete import Completed
from rbmjax.training.plan import next_kept_age

_FIRST_MONITORED = 10
_USUAL_CHAINS = 500
_VALIDATION = "validation_log_likelihood"


class Journal:
    """Metrics, the state of early stopping, and the final verdict.

    Likelihoods are followed if there are `test` rows or a mask `held_out`, and the mixing time if
    the run's `num_sweeps` are given, both as often as the `budget` allows. The `attempt` is for
    the advice after a failed verdict.
    """

    def __init__(
        self,
        training: TrainingData,
        held_out: np.ndarray | None,
        test: np.ndarray | None,
        num_sweeps: int | None,
        budget: Budget,
        attempt: Attempt,
    ) -> None:
        self._budget, self._attempt, self._index = budget, attempt, training.index
        rows, clusters = training.rows, training.clusters
        sets = {"log_likelihood": rows}
        if held_out is not None:
            sets = {
                "log_likelihood": training.part(~held_out),
                _VALIDATION: training.part(held_out),
            }
        sets = {name: x[:, : training.num_sites] for name, x in sets.items()}
        if test is not None:
            sets["test_log_likelihood"] = test
        self._rows, self._clusters, self._sets, self._num_sweeps = rows, clusters, sets, num_sweeps
        units = training.dataset.units
        self._monitor = Monitor(units, rows, sets, clusters) if len(sets) > 1 else None
        self._structure = Structure(units, training.dataset.visible[np.unique(training.index)])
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
        if is_kept(chunk):
            row |= self._likelihoods(chunk) | self._mixing(chunk)
        self.metrics.append(row)

    def best_age_if_overfitting(self, phase: str) -> int | None:
        is_open = self.is_validating and phase != "done"
        return age_to_return_to(self.metrics, can_wait=phase == "learning") if is_open else None

    def try_check(self, chunk: Chunk) -> None:
        """Show the budget what the final check will need."""
        key, model, rows = _key(chunk), chunk.model, self._rows

        def check(effort: float, timer: Timer) -> float:
            annealed = start_check(key, model, rows, effort, 1, timer).conclude()
            if is_long(model):  # Its check ends by itself, and more time would not help it.
                return LARGEST_COUNT
            return annealed.checks.effective_samples * annealed.is_roughly_right

        self._budget.try_check(model, rows, check)

    def conclude(self, chunk: Chunk) -> tuple[RBM, Annealed]:
        """Judge the final model, which is balanced if the run asks for that.

        Returns it with its annealing. Its likelihoods take the place of the rough ones.
        """
        rows, clusters = self._rows, self._clusters
        if isinstance(state := chunk.state.estimator, Completed) and state.rows is not None:
            rows = np.asarray(gather(state.rows))[self._index, :, 0]  # Better than the first guess.
        cells = clusters.cells if self._attempt.balances else None
        model, annealed, effort, moved = anneal_last(
            _key(chunk), chunk.model, rows, cells, self._budget
        )
        outcome, failures = examine(model, annealed, rows, chunk.metrics, clusters, self._structure)
        sets = {name: x for name, x in self._sets.items() if name != _VALIDATION}
        self.metrics[-1] |= {"log_z_error": outcome.log_z_error}
        self.metrics[-1] |= log_likelihoods(model, sets, outcome.log_z)
        self.outcome = {
            "reliable": outcome.verdict.reliable,
            "reasons": list(outcome.verdict.reasons),
            "model_masses": outcome.model_masses.tolist(),
            "data_masses": outcome.data_masses.tolist(),
            "effort": effort,
            "balanced_from": None if moved is None else moved.tolist(),
        }
        if failures:
            self.outcome |= self._advice(failures, len(outcome.data_masses), effort)
        return model, annealed

    def _advice(
        self, failures: dict[Failure, str], num_clusters: int, effort: float
    ) -> dict[str, Any]:
        """The advice, and the reasons with the one that it answers first."""
        regime = find_regime(self._attempt.used.method, self.metrics[-1:])
        attempt = self._attempt._replace(
            last=self.metrics[-1],
            num_clusters=num_clusters,
            regime=None if regime is None else regime.name,
            has_overfitted=self.dead_end is not None,
            was_extended=self._budget.was_extended,
            is_check_short=effort < QUICK.effort,
            enough_minutes=self._budget.enough_minutes(),
        )
        kinds = [kind for kind in REMEDIES if kind in failures]
        reasons = [failures[kind] for kind in kinds]
        if (excuse := beyond_advice(kinds[0], attempt)) is not None:
            return {"failures": kinds, "reasons": [f"{reasons[0]}. {excuse}", *reasons[1:]]}
        advice = advise(kinds[0], attempt)
        if kinds[0] == "rounding":  # Its reason ends with advice for any job.
            reasons[0] = reasons[0].partition(": ")[0]
        reasons[0] += f". Next, {advice.action}"
        return {"failures": kinds, "reasons": reasons, "advice": advice._asdict()}

    def _likelihoods(self, chunk: Chunk) -> dict[str, float]:
        budget = self._budget
        if self._monitor is None or chunk.age < _FIRST_MONITORED:
            return {}
        if chunk.plan.phase(chunk.age) == "done":
            if budget.is_timed and budget.check:  # The check gives better ones.
                return {}
        elif not budget.allows("likelihoods"):
            return {}
        with budget.spending("likelihoods"):
            found = self._monitor.measure(_key(chunk), chunk.model)
        if not self.is_validating:  # Those rows have joined the training set.
            found.pop(_VALIDATION, None)
        return found

    def _mixing(self, chunk: Chunk) -> dict[str, float]:
        if self._num_sweeps is None or not self._has_time_to_probe(chunk):
            return {}
        with self._budget.spending("probes"):
            key, model = jax.random.fold_in(_key(chunk), 2**31), chunk.model
            num_sweeps = int(chunk.metrics.get("sweeps", self._num_sweeps))
            most = self._budget.probe_sweeps(model, self._rows)
            # A probe costs a share of the work so far, which is less in a run with few chains.
            age = chunk.age * min(self._attempt.num_chains, _USUAL_CHAINS) // _USUAL_CHAINS
            found = probe_mixing(key, model, self._rows, num_sweeps, age, most)
            is_blank = self._structure.is_negligible(self._structure.highest_gain(model))
        return found | {"learnt_nothing": int(is_blank)}

    def _has_time_to_probe(self, chunk: Chunk) -> bool:
        if not self._budget.is_timed:
            return True
        if chunk.plan.phase(chunk.age) == "done":
            # The last probe names the regime, so that of a younger model must not stand.
            return any("mixing_time" in row for row in self.metrics)
        # Likelihoods have the first claim on the time to compile.
        return chunk.age >= _FIRST_MONITORED and self._budget.allows("probes")


def is_kept(chunk: Chunk) -> bool:
    """Whether the run keeps the model of this chunk."""
    return chunk.plan.phase(chunk.age) == "done" or chunk.age == next_kept_age(chunk.age - 1)


def _key(chunk: Chunk) -> jax.Array:
    """Apart from the keys of all updates, which are folded from ages below 2³¹."""
    return jax.random.fold_in(gather(chunk.state.key), 2**31 + chunk.age)


def _is_round(age: int) -> bool:
    """Multiples of 100 with two significant digits, so that the log grows as the logarithm."""
    return age % 100 == 0 and len(str(age).rstrip("0")) <= 2

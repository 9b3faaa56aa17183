"""All that a run writes as it goes: models, checkpoints and the log."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from operator import call
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from rbmjax.analysis.equilibrium.plain_annealing import is_long
from rbmjax.core.devices import gather
from rbmjax.core.errors import DivergenceError
from rbmjax.runs.budget import Budget
from rbmjax.runs.hosts import anyone, by_leader
from rbmjax.runs.journal import Journal, is_kept
from rbmjax.runs.terminal import console
from rbmjax.storage import Run, RunInMemory
from rbmjax.storage.checkpoints import Checkpoints
from rbmjax.training import Chunk, TrainState
from rbmjax.training.checks.summation import is_quickly_summed

_LARGEST_ANNEALING = 64e6  # Bytes of chains that are kept.


class _Snapshot(NamedTuple):
    age: int
    state: TrainState
    log: dict[str, Any]


class Keeper:
    """Writes a run's folder, or without `checkpoints` fills a run in memory.

    `saved_age` is that of the last checkpoint, if there is one.
    """

    def __init__(
        self, run: Run, checkpoints: Checkpoints | None, budget: Budget, journal: Journal
    ) -> None:
        self.run, self._checkpoints = run, checkpoints
        self.budget, self.journal = budget, journal
        # Processes share a folder, but each has a memory of its own.
        self._write: Callable[..., Any] = call if checkpoints is None else by_leader
        self._saved_at = 0.0
        self._sound: _Snapshot | None = None  # To fall back on, if training diverges.
        self.saved_age: int | None = None

    def restore(self, state: TrainState) -> TrainState:
        """The state of the last sound checkpoint, with its clock and journal, or else `state`."""
        if self._checkpoints is None or not self._checkpoints.ages:
            return state
        state, log, damaged = self._checkpoints.load(state)
        self.saved_age = int(state.age)
        self.budget.resume(self.saved_age, log)
        self.journal.restore(log)
        for age in damaged:
            by_leader(self._checkpoints.set_aside, age)
            console.print(
                f"warning: the checkpoint of update {age:,} is damaged, and was set aside. "
                f"The run goes on from that of update {self.saved_age:,}."
            )
        by_leader(self.run.write_log, log)
        return state

    def begin(self, state: TrainState) -> None:
        """Make the kept models end at this state."""
        self._write(self.run.forget_models_after, int(state.age))
        if self.saved_age is None:
            self._write(self.run.keep_model, 0, state.model)
            self._sound = self._snapshot(0, state)
        self._saved_at = self.budget.seconds

    def keep_model(self, chunk: Chunk) -> None:
        """At the ages that are kept. A model that is not finite ends the run instead."""
        if np.isnan(chunk.metrics["gradient_norm"]):
            if self._sound is not None:
                self._save(self._sound)
            kept = "log" if self._checkpoints is None else "checkpoint"
            error = DivergenceError(
                f"training diverged by update {chunk.age:,}: start again with a lower rate. "
                f"The {kept} of update {self.saved_age:,} and the models up to it are intact"
            )
            error.run = self.run
            raise error
        if is_kept(chunk):
            with self.budget.spending("models"):
                self._write(self.run.keep_model, chunk.age, chunk.model)

    def conclude(self, chunk: Chunk) -> None:
        """Keep the model that the final check has judged. Training would go on from the chunk's."""
        model, annealed = self.journal.conclude(chunk)
        self._write(self.run.keep_model, chunk.age, model)
        is_usual = not (is_quickly_summed(model) or is_long(model))
        is_useful = annealed.verdict.reliable and annealed.visible.nbytes <= _LARGEST_ANNEALING
        if anyone(is_usual and is_useful):
            self._write(self.run.keep_annealing, model, annealed)

    def checkpoint(self, chunk: Chunk, interval: float) -> None:
        """Save if `interval` seconds have passed and the budget allows it. 0 saves in any case."""
        is_due = self.budget.seconds - self._saved_at >= interval
        if not interval or (is_due and self.budget.allows("checkpoints")):
            with self.budget.spending("checkpoints"):
                self._save(self._snapshot(chunk.age, chunk.state))
        elif is_kept(chunk):
            self._sound = self._snapshot(chunk.age, chunk.state)

    def _snapshot(self, age: int, state: TrainState) -> _Snapshot:
        log = {"phase": self.budget.plan.phase(age)} | self.budget.record()
        # Copies, since the next chunk takes over the state's buffers.
        return _Snapshot(age, _copy(state), log | copy.deepcopy(self.journal.record()))

    def _save(self, snapshot: _Snapshot) -> None:
        if self._checkpoints is not None:
            by_leader(self._checkpoints.save, snapshot.age, gather(snapshot.state), snapshot.log)
        self.saved_age, self._saved_at, self._sound = snapshot.age, self.budget.seconds, None
        self._write(self.run.write_log, snapshot.log)


@contextmanager
def keep(run: Run, budget: Budget, journal: Journal) -> Iterator[Keeper]:
    """A keeper of the folder. If a write fails, the error says what is left of the run."""
    if isinstance(run, RunInMemory):
        yield Keeper(run, None, budget, journal)
        return
    checkpoints = Checkpoints(run.path / "checkpoints")
    keeper, is_resumed = Keeper(run, checkpoints, budget, journal), bool(checkpoints.ages)
    try:
        yield keeper
    except OSError as error:
        age, reason = keeper.saved_age, error.strerror or error
        if is_resumed and age is None:
            raise OSError(
                f"{run.path} cannot be read: {error}. That is an error of the disk, and no sign "
                "of damage to the run. Once it is mended, pass --resume again"
            ) from error
        left = "start again" if age is None else f"go on from the checkpoint of update {age:,}"
        advice = f"Once that is mended, --resume will {left}"
        raise OSError(f"{run.path} cannot be written: {reason}. {advice}") from error


@jax.jit
def _copy(state: TrainState) -> TrainState:
    return jax.tree.map(jnp.copy, state)

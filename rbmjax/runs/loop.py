"""Carry a run to its end: train, log, keep and check, and stop in good order when asked to."""

from collections.abc import Callable, Iterator
from functools import partial
from threading import Event

from rbmjax.core.devices import gather
from rbmjax.core.errors import Interrupted
from rbmjax.runs.hosts import anyone
from rbmjax.runs.keeper import Keeper
from rbmjax.storage import RunInMemory
from rbmjax.training import Chunk, Trainer, TrainState


def run_to_the_end(
    trainer: Trainer,
    state: TrainState,
    keeper: Keeper,
    stop: Event,
    show: Callable[[str, float | None], None],
    warn: Callable[[str], None],
    checkpoint_seconds: float,
) -> None:
    """Go on from `state`. Once `stop` is set in any process, all save and raise `Interrupted`."""
    budget, method = keeper.budget, keeper.run.method
    keeper.begin(state)
    for chunk in _chunks(trainer, state, keeper):
        phase, must_stop = budget.plan.phase(chunk.age), anyone(stop.is_set())
        if (warning := budget.warning(chunk.age)) is not None:
            warn(warning)
        if phase == "done" and budget.check:
            show("checking the model", None)
            with budget.spending("check"):
                keeper.conclude(chunk)
        elif not must_stop and budget.is_trial_due():
            keeper.journal.try_check(chunk)
        keeper.checkpoint(chunk, 0 if phase == "done" or must_stop else checkpoint_seconds)
        if must_stop and phase != "done":
            raise _interrupted(keeper, chunk.age)
        show(f"{method}: update {chunk.age:,}, {phase}", budget.share_done(chunk.age))


def _interrupted(keeper: Keeper, age: int) -> Interrupted:
    message = (
        f"stopped and saved at update {age:,}. To go on, run the same command with --resume, "
        "or the same call with resume=True"
    )
    if isinstance(keeper.run, RunInMemory):
        message = (
            f"stopped at update {age:,}. The attribute `run` of this error has the models so far"
        )
    error = Interrupted(message)
    error.run = keeper.run
    return error


def _chunks(trainer: Trainer, state: TrainState, keeper: Keeper) -> Iterator[Chunk]:
    """Train, keep and log. When the model overfits, go back to the best one and settle from it."""
    run, budget, journal = keeper.run, keeper.budget, keeper.journal

    def revise(state: TrainState) -> TrainState:
        if not budget.allows("revisions"):
            return state
        with budget.spending("revisions"):
            return trainer.revise(state)

    if not journal.is_validating:
        trainer.release()
    train = partial(trainer.chunks, plan=budget, donate=True, revise=revise, speed=budget.speed)
    chunks = train(state)
    while (chunk := next(chunks, None)) is not None:
        keeper.keep_model(chunk)
        journal.note(chunk, budget.seconds)
        best_age = journal.best_age_if_overfitting(chunk.plan.phase(chunk.age))
        if best_age is not None:
            journal.dead_end = [best_age, chunk.age]
            budget.settle_early(chunk.age, best_age)
            key, age = gather((chunk.state.key, chunk.state.age))
            state = trainer.init(key, run.model(best_age, compact=True))._replace(age=age)
            chunk = chunk._replace(state=state)
            chunks = train(state)
        if journal.is_validating and budget.plan.phase(chunk.age) != "learning":
            journal.is_validating = False
            trainer.release()
        yield chunk

"""Train into a run folder, from which a killed run can go on."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import optax

from rbmjax.core.devices import Devices, gather
from rbmjax.core.errors import Interrupted, require_positive
from rbmjax.data import DataSource
from rbmjax.runs.budget import Budget
from rbmjax.runs.hosts import anyone, by_leader, is_leader
from rbmjax.runs.initial import fit_initial, open_initial
from rbmjax.runs.journal import Journal
from rbmjax.runs.keeper import Keeper, keep
from rbmjax.runs.preparation import first_state, make_trainer, read_material
from rbmjax.runs.settings import choose_config, describe, find_earlier_run
from rbmjax.runs.signals import stop_requests
from rbmjax.runs.subject import ModelSource, load_for
from rbmjax.runs.terminal import console, progress_bar
from rbmjax.storage import Run
from rbmjax.storage.atomic import PathName
from rbmjax.storage.lock import locked
from rbmjax.storage.run_folder import write_run
from rbmjax.training import Choice, Chunk, Trainer, TrainState, choose
from rbmjax.training.config import method_settings, procedure_of


def train(
    data: DataSource,
    out: PathName,
    *,
    test: DataSource | None = None,
    sample_weights: np.ndarray | None = None,
    directions: np.ndarray | None = None,
    initial: ModelSource | None = None,
    optimizer: optax.GradientTransformation | str | None = None,
    resume: bool = False,
    devices: Devices = None,
    check: bool = True,
    mixing: bool = True,
    checkpoint_seconds: float = 20.0,
    progress: bool = True,
    **settings: Any,
) -> Run:
    """Train an RBM, and return its run folder. ``train(...).model()`` is the result.

    Ctrl-C and SIGTERM save the run, and raise `Interrupted`.

    Args:
        data: Anything that `load_data` takes.
        out: The folder. It must be new or empty, unless `resume` is set.
        test: Held-out data. Their likelihood is logged, and never steers training.
        sample_weights: One per row of the data. An alignment gets its own by default.
        directions: (dims, visible, *q) vectors to tether, instead of the principal components.
        initial: A model to start from, or ``"low-rank"`` to fit one first. `num_hidden` may add
            fresh units to it. By default it adds none to a model that is given.
        optimizer: A name, or any Optax optimiser. Pass the same object again to resume.
        resume: Go on from the last checkpoint, or start if there is none. Settings that are left
            out keep their stored values, and a larger budget extends the run.
        devices: Split the chains among so many devices, or ``"all"``. It may change on resuming.
        check: Anneal the final model for `Run.verdict`, which takes some seconds.
        mixing: Log the mixing time at every kept age, for `Run.regime`. It changes no result.
        checkpoint_seconds: The time between checkpoints. It changes no result.
        progress: Show a progress bar, the choices of `auto`, any warning, and the regime.
        **settings: The fields of `TrainConfig`, such as `method`, `num_hidden` and `minutes`.
    """
    require_positive(checkpoint_seconds=checkpoint_seconds)
    progress, earlier = progress and is_leader(), find_earlier_run(out, resume)
    custom = None if isinstance(optimizer, str) else optimizer
    start = open_initial(initial, earlier)
    config = choose_config(settings | {"optimizer": "custom" if custom else optimizer}, earlier)
    budget = Budget(config, check=check)
    material = read_material(data, sample_weights, config.identity, progress)
    if earlier is None and settings.get("num_hidden") is None:
        count = material.default_hidden if start is None else start.num_hidden
        config = replace(config, num_hidden=count)
    if directions is not None:
        directions = np.asarray(directions)
    elif earlier is not None:
        directions = earlier.directions
    if start is None and initial is not None:
        start = fit_initial(material.rows, config.num_hidden)
    description = describe(
        config, material.dataset, material.sample_weights, directions, start, earlier
    )
    if earlier is None:
        choice = choose(config, material.embedded, material.num_rows, directions is not None)
    else:
        choice = Choice(**earlier.description["choice"])
    description["choice"], config = choice._asdict(), replace(config, **choice.settings)
    description["procedure"] = (procedure := procedure_of(config)) and asdict(procedure)
    if start is not None and config.method == "pcd" and config.chain_start is None:
        config = replace(config, chain_start="data")  # From noise, they would miss its modes.
    trainer = make_trainer(config, material, directions, custom, devices)
    state = first_state(config, material, trainer, start)
    held_out = None if test is None else load_for(state.model, test).visible
    num_sweeps = method_settings(config)["num_sweeps"] if mixing else None
    validation = material.validation_rows(config)
    journal = Journal(state.model, material.rows, validation, held_out, num_sweeps)
    for reason in choice.reasons if progress else []:
        console.print(f"auto chose {reason}")

    run = Run(Path(out))
    contents = description, material.dataset, material.chosen, directions, start
    with ExitStack() as stack:
        by_leader(stack.enter_context, locked(out))
        if earlier is None:
            find_earlier_run(out, resume=False)  # Another process may have been quicker.
            by_leader(write_run, out, *contents)
        stop = stack.enter_context(stop_requests())
        keeper = stack.enter_context(keep(run, budget, journal))
        show = stack.enter_context(progress_bar(progress))
        state = keeper.restore(state)
        if earlier is not None:  # Only now is it certain that the new budget stands.
            by_leader(write_run, out, *contents)
        keeper.begin(state)
        for chunk in _chunks(trainer, state, budget, journal, keeper, run):
            phase, must_stop = budget.plan.phase(chunk.age), anyone(stop.is_set())
            if phase == "done" and check:
                show("checking the model", None)
                journal.conclude(chunk)
            keeper.checkpoint(chunk, 0 if phase == "done" or must_stop else checkpoint_seconds)
            if must_stop and phase != "done":
                raise Interrupted(
                    f"stopped and saved at update {chunk.age:,}. To go on, run the same command "
                    "with --resume, or the same call with resume=True"
                )
            show(f"{config.method}: update {chunk.age:,}, {phase}", budget.share_done(chunk.age))
    if progress and check and not run.verdict.reliable:
        console.print(f"warning: the training is {run.verdict}")
    if progress and (regime := run.regime) is not None:
        console.print(f"The regime is {regime}")
    return run


def _chunks(
    trainer: Trainer, state: TrainState, budget: Budget, journal: Journal, keeper: Keeper, run: Run
) -> Iterator[Chunk]:
    """Train, keep and log. When the model overfits, go back to the best one and settle from it."""
    if not journal.is_validating:
        trainer.release()
    chunks = trainer.chunks(state, budget, donate=True)
    while (chunk := next(chunks, None)) is not None:
        keeper.keep_model(chunk)
        journal.note(chunk, budget.seconds)
        best_age = journal.best_age_if_overfitting(chunk.plan.phase(chunk.age))
        if best_age is not None:
            journal.dead_end = [best_age, chunk.age]
            budget.settle_early(chunk.age, best_age)
            key, age = gather((chunk.state.key, chunk.state.age))
            state = trainer.init(key, run.model(best_age))._replace(age=age)
            chunk, chunks = chunk._replace(state=state), trainer.chunks(state, budget, donate=True)
        if journal.is_validating and budget.plan.phase(chunk.age) != "learning":
            journal.is_validating = False
            trainer.release()
        yield chunk

"""Train an RBM: into a folder, from which a killed run can go on, or in memory."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import optax

from rbmjax.core.devices import Devices
from rbmjax.core.errors import InputError, require_positive
from rbmjax.data import DataSource, Sites
from rbmjax.data.missing import Missing
from rbmjax.data.options import VisibleUnits
from rbmjax.model import require_discrete_sites
from rbmjax.runs import preparation
from rbmjax.runs.budget import Budget
from rbmjax.runs.hosts import by_leader, is_leader
from rbmjax.runs.initial import fit_initial, open_initial, require_same_labels
from rbmjax.runs.journal import Journal
from rbmjax.runs.keeper import keep
from rbmjax.runs.loop import run_to_the_end
from rbmjax.runs.sequel import next_call
from rbmjax.runs.settings import choose_config, describe, find_earlier_run, gather_settings
from rbmjax.runs.signals import stop_requests
from rbmjax.runs.subject import ModelSource, load_for
from rbmjax.runs.terminal import console, progress_bar
from rbmjax.storage import Run, RunInMemory
from rbmjax.storage.atomic import PathName
from rbmjax.storage.lock import locked
from rbmjax.storage.run_folder import write_run
from rbmjax.training import Choice, Estimator, TrainConfig
from rbmjax.training.checks.advice import Attempt
from rbmjax.training.loop import count_chains

CHECKPOINT_SECONDS = 20.0


def train(
    data: DataSource,
    out: PathName | None = None,
    *,
    config: TrainConfig | None = None,
    method: Estimator | str | None = None,
    kernel: Callable[..., Any] | None = None,
    optimizer: optax.GradientTransformation | str | None = None,
    test: DataSource | None = None,
    sample_weights: np.ndarray | None = None,
    directions: np.ndarray | None = None,
    initial: ModelSource | None = None,
    missing: Missing | None = None,
    visible_units: VisibleUnits | None = None,
    resume: bool = False,
    devices: Devices = None,
    check: bool = True,
    mixing: bool = True,
    checkpoint_seconds: float = CHECKPOINT_SECONDS,
    progress: bool = True,
    advise: bool = True,
    clock: Callable[[], float] | None = None,
    **settings: Any,
) -> Run:
    """Train an RBM, and return its run. ``train(...).model()`` is the result.

    Ctrl-C and SIGTERM save the run, and raise `Interrupted`. An estimator, a kernel or an optimiser
    of your own must be passed again to resume.

    Args:
        data: Anything that `load_data` takes.
        out: The folder. It must be new or empty, unless `resume` is set. Without one, nothing is
            written, and the run is a `RunInMemory`.
        config: All settings at once. Keywords take the place of its fields.
        method: A name, or an `Estimator` of your own.
        kernel: Your own sweep. For `pcd`, `cd` and `rdm` it stands in for `sampling.gibbs.step`,
            and for `tethered` it stands in for `sampling.tethered.step`. `auto` then takes `pcd`,
            unless a setting of the tether is given too.
        optimizer: A name, or an Optax optimiser that needs neither the loss nor its value.
        test: Held-out data. Their likelihood is logged, and never steers training.
        sample_weights: One per row of the data. An alignment gets its own by default.
        directions: (dims, visible, *q) vectors to tether, instead of the principal components.
        initial: A model to start from, or ``"low-rank"`` to fit one first. `num_hidden` may add
            fresh units to it. By default it adds none to a model that is given.
        missing: As in `load_data`. With `model`, rows count through their observed cells only. So
            do those of a `Dataset` that has kept its missing cells.
        visible_units: As in `load_data`: `gaussian` for real numbers.
        resume: Go on from the last checkpoint, or start if there is none. Settings that are left
            out keep their stored values, and a larger budget extends the run.
        devices: Split the chains among so many devices, or ``"all"``. It may change on resuming.
        check: Anneal the final model for `Run.verdict`, with up to a fifth of `minutes`.
        mixing: Log the mixing time at the kept ages, for `Run.regime`, as far as `minutes` allow.
            It changes no result. Your own estimator has no known sweeps, and gets no regime.
        checkpoint_seconds: The time between checkpoints. It changes no result.
        progress: Show a progress bar, the choices of `auto`, any warning, and the regime.
        advise: With `progress`, also show the call that follows `Run.advice`.
        clock: Gives the seconds that have gone of `minutes`. By default, those since this call.
        **settings: The other fields of `TrainConfig`, such as `num_hidden` and `minutes`.
    """
    require_positive(checkpoint_seconds=checkpoint_seconds)
    if out is None and checkpoint_seconds != CHECKPOINT_SECONDS:
        raise InputError("only a run with a folder has checkpoints: pass a folder as `out`")
    progress, earlier = progress and is_leader(), find_earlier_run(out, resume)
    own = {"method": method, "kernel": kernel, "optimizer": optimizer, "directions": directions}
    given, objects = gather_settings(config, settings | own)
    first_model, like = open_initial(initial, earlier)
    objects = replace(objects, initial=first_model)
    config = choose_config(given, earlier)
    if config.balance and not check:
        raise InputError("the final check does the balancing: keep the check, or leave balance out")
    budget = Budget(config, clock, check)

    was_real = earlier is not None and earlier.description["data"]["colours"] is None
    if was_real or (first_model is not None and first_model.units.is_real):
        visible_units = "gaussian"
    reading = missing, like, visible_units, first_model
    training = preparation.read_training(data, sample_weights, config, progress, *reading)
    require_same_labels(like, training.dataset.sites)
    reasons = []
    if earlier is None:
        if initial is None and preparation.calls_for_local(config, given, training, objects):
            reasons.append("local True: the rows are long, and their sites are linked to near ones")
            config = replace(config, local=True)
        elif first_model is not None and first_model.is_local and config.local is None:
            config = replace(config, local=True)
        if first_model is not None and first_model.hidden_units.is_unbounded:
            config = replace(
                config, hidden_units=config.hidden_units or first_model.hidden_units.name
            )
        config = preparation.with_default_hidden(config, given, training, objects.initial)
    elif directions is None:
        objects = replace(objects, directions=earlier.directions)
    wiring = preparation.wiring_of(config, training, objects.initial)
    preparation.require_room(config, training, wiring)
    if objects.initial is None and initial is not None:
        if wiring is not None:
            raise InputError("a local model can only start from a local one, not from low-rank")
        require_discrete_sites(training.dataset.units, "a low-rank start")
        fitted = fit_initial(training.rows, training.components, config.num_hidden)
        objects = replace(objects, initial=fitted)
    description = describe(config, training.dataset, objects, earlier)
    if earlier is None:
        choice = preparation.choose_settings(config, given, training, objects)
        if wiring and (count := wiring.num_hidden(training.num_sites)) != config.num_hidden:
            reasons.append(f"num_hidden {count}: every stretch has as many")
        choice = choice._replace(reasons=reasons + choice.reasons)
    else:
        choice = Choice(**earlier.description["choice"])
    asked, config = config, replace(config, **choice.settings)

    resolved, held_out = preparation.resolve_method(config, objects), training.held_out(config)
    model = preparation.first_model(config, training, objects, held_out)
    trainer = preparation.make_trainer(config, training, resolved, objects, held_out, devices)
    state = preparation.first_state(config, training, trainer, objects, model)
    sites = training.dataset.sites or Sites(training.num_sites)
    test_rows = None if test is None else load_for(state.model.units, sites, test).visible
    usual_sweeps = resolved.settings.get("num_sweeps") or 1  # Unless the estimator logs its own.
    num_sweeps = usual_sweeps if mixing and "num_sweeps" in resolved.settings else None
    num_chains = resolved.settings.get("num_chains") or count_chains(state) or config.batch_size
    budget.sweeps_per_update = num_chains * usual_sweeps
    is_tied = any(x is not None for x in (objects.estimator, *objects.of_method.values()))
    facts = training.num_rows, out is not None, is_tied, objects.initial is not None
    attempt = Attempt(asked, choice.settings, num_chains, *facts)
    journal = Journal(training, held_out, test_rows, num_sweeps, budget, attempt)
    for reason in choice.reasons if progress else []:
        console.print(f"auto chose {reason}")

    procedure = resolved.procedure and asdict(resolved.procedure)
    description |= {"choice": choice._asdict(), "procedure": procedure}
    contents = description, training.dataset, training.index, objects.directions, objects.initial
    run = RunInMemory(*contents) if out is None else Run(Path(out))
    with ExitStack() as stack:
        if out is not None:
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
        warn = _warn if progress else lambda text: None
        run_to_the_end(trainer, state, keeper, stop, show, warn, checkpoint_seconds)
    if progress:
        _say_how_it_went(run, check, was_probed_if_time=num_sweeps is not None and budget.is_timed)
    if progress and advise and check and (advice := run.advice) is not None:
        carried = {name: None if isinstance(x, str) else x for name, x in own.items()}
        carried |= {"test": test, "sample_weights": sample_weights, "initial": initial}
        carried |= {"missing": missing, "visible_units": visible_units}
        console.print(
            f"To {advice.action}: {next_call(run, advice, carried | {'devices': devices})}"
        )
    return run


def _say_how_it_went(run: Run, check: bool, was_probed_if_time: bool) -> None:
    if dead_end := run.log.get("dead_end"):
        console.print(
            "The model began to overfit, so the run stopped learning early, and settled from the "
            f"model of update {dead_end[0]:,}."
        )
    if check and not run.verdict.reliable:
        _warn(f"the training is {run.verdict}")
    if (regime := run.regime) is not None:
        console.print(f"The regime is {regime}")
    elif was_probed_if_time:
        console.print("No time was left to find the regime. rbmjax mixing measures it afterwards.")


def _warn(text: str) -> None:
    console.print(f"warning: {text}")

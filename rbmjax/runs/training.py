"""Train into a run folder, from which a killed run can go on."""

from typing import Any

import jax
import numpy as np
import optax

from rbmjax.analysis.equilibrium import check_states, reference_rows
from rbmjax.data import Dataset, DataSource, load_data
from rbmjax.errors import DivergenceError, InputError, require_positive
from rbmjax.model import RBM, free_energy, init_model
from rbmjax.runs.budget import Budget
from rbmjax.runs.settings import choose_config, describe, find_earlier_run, keys_of
from rbmjax.runs.terminal import progress_bar
from rbmjax.storage import Run
from rbmjax.storage.atomic import PathName
from rbmjax.storage.run_folder import write_run
from rbmjax.training import Chunk, Plan, TrainConfig, Trainer, TrainState, penalize_weights
from rbmjax.training.config import PRIOR_PRECISION, make_estimator, make_optimizer
from rbmjax.training.loop import check_weights
from rbmjax.training.plan import next_kept_age

_MONITORED_ROWS = 1000


def train(
    data: DataSource,
    out: PathName,
    *,
    test: DataSource | None = None,
    sample_weights: np.ndarray | None = None,
    directions: np.ndarray | None = None,
    optimizer: optax.GradientTransformation | str | None = None,
    resume: bool = False,
    checkpoint_seconds: float = 20.0,
    progress: bool = True,
    **settings: Any,
) -> Run:
    """Train an RBM, and return its run folder. ``train(...).model()`` is the result.

    Args:
        data: Anything that `load_data` takes.
        out: The folder. It must be new or empty, unless `resume` is set.
        test: Held-out data. Their free energy is logged, and never steers training.
        sample_weights: One per row of the data.
        directions: (dims, visible, *q) vectors to tether, instead of the principal components.
        optimizer: A name, or any Optax optimiser. Pass the same object again to resume.
        resume: Go on from the last checkpoint, or start if there is none. Settings that are left
            out keep their stored values, and a larger budget extends the run.
        checkpoint_seconds: The time between checkpoints. It changes no result.
        progress: Show a progress bar.
        **settings: The fields of `TrainConfig`, such as `method`, `num_hidden` and `minutes`.
    """
    require_positive(checkpoint_seconds=checkpoint_seconds)
    earlier = find_earlier_run(out, resume)
    custom = None if isinstance(optimizer, str) else optimizer
    config = choose_config(settings | {"optimizer": "custom" if custom else optimizer}, earlier)
    budget = Budget(config)
    # Orbax takes seconds to import, so `import rbmjax` leaves it out.
    from rbmjax.storage.checkpoints import open_checkpoints

    dataset = load_data(data)
    if sample_weights is not None:
        sample_weights = check_weights(sample_weights, len(dataset.visible))
    if directions is not None:
        directions = np.asarray(directions)
    elif earlier is not None:
        directions = earlier.directions
    description = describe(config, dataset, sample_weights, directions, earlier)
    rows = reference_rows(dataset.visible, sample_weights)
    trainer, state = _set_up(config, dataset, rows, sample_weights, directions, custom)
    monitored = {"free_energy": _some(rows)}
    if test is not None:
        held_out = load_data(test, num_colours=dataset.units.num_colours).visible
        check_states(state.model, held_out)
        monitored["test_free_energy"] = _some(held_out)

    run = earlier or write_run(out, description, rows, directions)
    with open_checkpoints(run.path / "checkpoints") as checkpoints, progress_bar(progress) as show:
        metrics: list[dict[str, float]] = []
        if not checkpoints.is_empty:
            state, log = checkpoints.load(state)
            budget.resume(int(state.age), Plan(**log["plan"]), log["seconds"], log["minutes"])
            metrics = log["metrics"]
            run.write_log(log)
        if earlier is not None:  # Only now is it certain that the new budget stands.
            write_run(out, description, rows, directions)
        run.forget_models_after(int(state.age))
        if checkpoints.is_empty:
            run.keep_model(0, state.model)

        saved_at = budget.seconds
        for chunk in trainer.chunks(state, budget):
            age, model, phase = chunk.age, chunk.state.model, chunk.plan.phase(chunk.age)
            _check_finite(chunk)
            is_kept = phase == "done" or age == next_kept_age(age - 1)
            if is_kept:
                run.keep_model(age, model)
            if is_kept or _is_round(age):
                energies = {name: _mean_energy(model, part) for name, part in monitored.items()}
                metrics.append({"age": age, "seconds": budget.seconds} | chunk.metrics | energies)
            if phase == "done" or budget.seconds - saved_at >= checkpoint_seconds:
                log = {"plan": chunk.plan._asdict(), "phase": phase, "metrics": metrics}
                log |= {"seconds": budget.seconds, "minutes": config.minutes}
                checkpoints.save(age, chunk.state, log)
                run.write_log(log)
                saved_at = budget.seconds
            show(f"{config.method}: update {age:,}, {phase}", budget.share_done(age))
    return run


def _set_up(
    config: TrainConfig,
    dataset: Dataset,
    rows: np.ndarray,
    sample_weights: np.ndarray | None,
    directions: np.ndarray | None,
    optimizer: optax.GradientTransformation | None,
) -> tuple[Trainer, TrainState]:
    if optimizer is None and config.optimizer == "custom":
        raise InputError("this run has an optimiser of your own: pass it to rbmjax.train again")
    optimizer = optimizer or make_optimizer(config, np.asarray(dataset.units.embed(rows)))
    l2 = PRIOR_PRECISION / len(dataset.visible) if config.l2 is None else config.l2
    trainer = Trainer(
        make_estimator(config, directions),
        optax.chain(penalize_weights(l2), optimizer),
        dataset.visible,
        sample_weights=sample_weights,
        batch_size=config.batch_size,
        centered=config.centered,
    )
    model_key, train_key = keys_of(config.seed)
    model = init_model(
        model_key,
        dataset.visible,
        config.num_hidden,
        sample_weights=sample_weights,
        units=dataset.units,
    )
    return trainer, trainer.init(train_key, model)


def _check_finite(chunk: Chunk) -> None:
    if not all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(chunk.state.model)):
        raise DivergenceError(
            f"training diverged by update {chunk.age}: start again with a lower rate. "
            "The models kept before that are intact"
        )


def _some(rows: np.ndarray) -> np.ndarray:
    return rows[:: -(-len(rows) // _MONITORED_ROWS)]


def _is_round(age: int) -> bool:
    """Multiples of 100 with two significant digits, so that the log grows as the logarithm."""
    return age % 100 == 0 and len(str(age).rstrip("0")) <= 2


def _mean_energy(model: RBM, rows: np.ndarray) -> float:
    return float(np.mean(jax.jit(free_energy)(model, rows)))

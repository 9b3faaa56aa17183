"""From a run's settings and data to its trainer and first state."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from typing import Any

import jax
import numpy as np

from rbmjax.core.devices import Devices
from rbmjax.core.errors import InputError
from rbmjax.core.memory import require_memory
from rbmjax.core.weights import check_weights, weights_without
from rbmjax.data import Dataset, DataSource, Sites
from rbmjax.data.missing import Missing
from rbmjax.data.options import VisibleUnits
from rbmjax.model import (
    RBM,
    Stretches,
    as_dense,
    init_local_model,
    init_model,
    require_discrete_sites,
)
from rbmjax.modes import Clusters, Components, find_clusters, find_components
from rbmjax.modes.rows import reference_rows
from rbmjax.runs.conditional import with_label_units
from rbmjax.runs.initial import widen
from rbmjax.runs.settings import Objects, keys_of
from rbmjax.runs.subject import read_data, usual_missing, with_guesses
from rbmjax.runs.weighting import effective_rows, training_weights
from rbmjax.training import Choice, TrainConfig, Trainer, TrainState, auto, local
from rbmjax.training.checks.monitor import hold_out
from rbmjax.training.config import make_optimizer, make_penalty
from rbmjax.training.discriminative import discriminating
from rbmjax.training.estimator import check_estimator
from rbmjax.training.incomplete import Completed, CompletingTrainer
from rbmjax.training.methods import AUTO, CUSTOM, METHODS, Resolved, implied_by, resolve
from rbmjax.training.update import Penalized


@dataclass(frozen=True)
class TrainingData:
    """A data set with its training weights, and what a run finds in it. Each is found once."""

    dataset: Dataset
    rows_before_resampling: float | None = None

    @cached_property
    def index(self) -> np.ndarray:
        """The numbers of the `rows` in the data set."""
        return reference_rows(np.arange(len(self.dataset.visible)), self.dataset.weights)

    @cached_property
    def rows(self) -> np.ndarray:
        """A bounded number of unweighted rows that stand for the data set."""
        return self.dataset.visible[self.index]

    @cached_property
    def components(self) -> Components:
        return find_components(self.dataset.units.embed(self.rows))

    @cached_property
    def clusters(self) -> Clusters:
        return find_clusters(self.dataset.units.embed(self.rows), self.components)

    @property
    def num_rows(self) -> float:
        return self.rows_before_resampling or effective_rows(self.dataset)

    @property
    def num_labels(self) -> int:
        """Whose units are the last columns."""
        return len(self.dataset.sites.labels) if self.dataset.sites else 0

    @property
    def num_sites(self) -> int:
        return self.dataset.visible.shape[1] - self.num_labels

    @property
    def shape(self) -> tuple[int, ...]:
        """(sites, *q)."""
        return self.dataset.visible.shape[1], *self.dataset.units.site_shape

    def part(self, mask: np.ndarray) -> np.ndarray:
        """Unweighted rows that stand for a part of the data set."""
        part = self.dataset.take(mask, "a part")
        return reference_rows(part.visible, part.weights)

    def held_out(self, config: TrainConfig) -> np.ndarray | None:
        """The mask of the validation part, if there is one."""
        if not config.validation:
            return None
        count = len(self.dataset.visible)
        return hold_out(self.dataset.weights, count, config.validation, config.seed)


def read_training(
    data: DataSource,
    sample_weights: np.ndarray | None,
    config: TrainConfig,
    progress: bool,
    missing: Missing | None = None,
    like: Sites | None = None,
    visible_units: VisibleUnits | None = None,
    initial: RBM | None = None,
) -> TrainingData:
    """The sites are put in the order of those that they must be `like`, if these have names.

    Gaussian sites keep the frame of an `initial` model.
    """
    like = None if like is None or like.names is None else like
    dataset = read_data(
        data, missing=missing or usual_missing(data), like=like, visible_units=visible_units
    )
    if initial is not None and initial.units.is_real != dataset.units.is_real:
        raise InputError("of the initial model and the data, only one has Gaussian sites")
    if initial is not None and initial.units.is_real:
        dataset = dataset._replace(units=initial.units.having(precision=None))
    for what in ("conditional", "local", "stretch", "identity"):
        if getattr(config, what):
            require_discrete_sites(dataset.units, f"the setting {what}")
    dataset = with_guesses(dataset)
    weights = training_weights(dataset, sample_weights, config.identity, progress)
    dataset = dataset._replace(weights=weights)
    dataset = with_label_units(dataset) if config.conditional else dataset
    if not config.resample:
        return TrainingData(dataset)
    count = len(dataset.visible)
    draws = np.random.default_rng(config.seed).multinomial(count, np.full(count, 1 / count))
    resampled = check_weights(draws * (1.0 if weights is None else weights), count)
    return TrainingData(dataset._replace(weights=resampled), effective_rows(dataset))


def with_default_hidden(
    config: TrainConfig, given: dict[str, Any], training: TrainingData, initial: RBM | None
) -> TrainConfig:
    """Unless they are `given`, the hidden units of the initial model, or as the data suggest."""
    if "num_hidden" in given:
        return config
    about = training.shape, training.num_rows, config.minutes
    if config.is_local:
        count = local.default_local_hidden(*about, config.stretch)
    else:
        count = auto.default_hidden(*about)
    return replace(config, num_hidden=initial.num_hidden if initial else count)


def calls_for_local(
    config: TrainConfig, given: dict[str, Any], training: TrainingData, objects: Objects
) -> bool:
    """Whether `auto` is free to choose a local model, and the data are long and locally linked."""
    dataset = training.dataset
    is_tied = given.keys() & {"local", "stretch", "num_hidden", "conditional", "validation"}
    is_tied |= {"balance", "optimizer", "learning_rate", "hidden_units"} & given.keys()
    is_free = config.method == AUTO and not implied_by(given | objects.of_method)[1]
    is_plain = (
        len(training.shape) == 1 and dataset.image_shape is None and not dataset.units.is_real
    )
    return is_free and is_plain and not is_tied and local.are_linked_locally(training.rows)


def wiring_of(config: TrainConfig, training: TrainingData, initial: RBM | None) -> Stretches | None:
    """None for a dense model."""
    if not config.is_local:
        return None
    if initial is None:
        return local.wiring_for(training.num_sites, config.num_hidden, config.stretch)
    if not isinstance(initial.wiring, Stretches):
        raise InputError("a local model can only start from a local one")
    if config.stretch or config.num_hidden != initial.num_hidden:
        raise InputError("a local model keeps the hidden units and the stretch of its initial one")
    return initial.wiring


def require_room(config: TrainConfig, training: TrainingData, wiring: Stretches | None) -> None:
    """Refuse a model, a batch or chains that cannot fit in memory, before any is made."""
    features, hidden = math.prod(training.shape), config.num_hidden
    dataset = training.dataset
    is_whole = dataset.weights is None and len(dataset.visible) <= config.batch_size
    batch = len(dataset.visible) if is_whole else config.batch_size
    # Five copies of the weights, and three numbers for each unit of a row or a chain.
    counts = {"batch": batch, "chains": config.num_chains or 0}
    weights = features * (hidden if wiring is None else wiring.num_slots)
    size = 20.0 * weights + 12.0 * sum(counts.values()) * (features + hidden)
    counts["hidden units"] = hidden
    largest = max(counts, key=counts.__getitem__)
    require_memory(size, "training", f"lower the {largest}", InputError)


def choose_settings(
    config: TrainConfig, given: dict[str, Any], training: TrainingData, objects: Objects
) -> Choice:
    """What `auto` chooses, of the settings that are not `given`."""
    known = training.dataset.known
    observed = 1.0 if known is None else float(known[:, : training.num_sites].mean())
    about = training.shape, training.num_rows, objects.of_method, observed
    return auto.decide(config, given, *about, training.dataset.is_alignment)


def resolve_method(config: TrainConfig, objects: Objects) -> Resolved:
    if config.method == CUSTOM and objects.estimator is None:
        raise InputError("this run has an estimator of your own: pass it to rbmjax.train as method")
    settings = asdict(config) | objects.of_method
    return resolve(objects.estimator or config.method, settings, objects.initial is not None)


def make_trainer(
    config: TrainConfig,
    training: TrainingData,
    method: Resolved,
    objects: Objects,
    held_out: np.ndarray | None = None,
    devices: Devices = None,
) -> Trainer:
    if objects.optimizer is None and config.optimizer == CUSTOM:
        raise InputError("this run has an optimiser of your own: pass it to rbmjax.train again")
    dataset, num_labels = training.dataset, training.num_labels
    mean = training.components.mean
    build: Callable[..., Trainer] = Trainer
    if dataset.known is not None and dataset.has_missing:
        build = partial(CompletingTrainer, known=dataset.known, num_labels=num_labels)
    return build(
        discriminating(method.estimator, num_labels) if num_labels else method.estimator,
        Penalized.of(
            make_penalty(config, training.num_rows, mean, training.rows, dataset.units),
            objects.optimizer or make_optimizer(config, training.components, dataset.units),
        ),
        dataset.visible,
        sample_weights=dataset.weights,
        held_out=held_out,
        batch_size=config.batch_size,
        centered=config.centered,
        averaging=config.averaging or 0.0,
        devices=devices,
        components=training.components,
        clusters=training.clusters,
        debias=config.method in METHODS and not METHODS[config.method].starts_at_batch,
    )


def first_model(
    config: TrainConfig,
    training: TrainingData,
    objects: Objects,
    held_out: np.ndarray | None = None,
) -> RBM:
    """While a fresh one compiles, another thread finds the clusters that the trainer will need."""
    if (initial := objects.initial) is None:
        with ThreadPoolExecutor(1) as pool:
            clusters = pool.submit(lambda: training.clusters)
            model = _fresh_model(config, training, held_out)
            clusters.result()
        return model
    if initial.hidden_units.name != config.kind.name:
        kinds = initial.hidden_units.name, config.kind.name
        raise InputError("the initial model has {} hidden units, not {}".format(*kinds))
    initial, key = initial if config.is_local else as_dense(initial), keys_of(config.seed)[0]
    return widen(key, initial, training.dataset, training.components.mean, config.num_hidden)


def first_state(
    config: TrainConfig,
    training: TrainingData,
    trainer: Trainer,
    objects: Objects,
    model: RBM | None = None,
) -> TrainState:
    """From the `first_model`, unless that is given."""
    model = model or first_model(config, training, objects)
    _, key = keys_of(config.seed)
    state = trainer.init(key, model)
    if objects.estimator or objects.kernel:
        own = state.estimator.chains if isinstance(state.estimator, Completed) else state.estimator
        check_estimator(trainer.estimator, model, own, training.rows[: config.batch_size])
    return state


def _fresh_model(config: TrainConfig, training: TrainingData, held_out: np.ndarray | None) -> RBM:
    (key, _), dataset = keys_of(config.seed), training.dataset
    weights = weights_without(dataset.weights, len(dataset.visible), held_out)
    kinds: dict[str, Any] = {"units": dataset.units, "hidden_units": config.kind}
    if (wiring := wiring_of(config, training, None)) is not None:
        return init_local_model(key, dataset.visible, wiring, sample_weights=weights, **kinds)
    # As one program, which compiles in a third of the time of its many operations.
    start = jax.jit(partial(init_model, num_hidden=config.num_hidden, **kinds))
    return start(key, dataset.visible, sample_weights=weights)

"""From a run's settings and data to its trainer and first state."""

from typing import NamedTuple

import numpy as np
import optax

from rbmjax.core.devices import Devices
from rbmjax.core.errors import InputError
from rbmjax.data import Dataset, DataSource
from rbmjax.model import RBM, init_model
from rbmjax.modes.rows import reference_rows
from rbmjax.runs.initial import widen
from rbmjax.runs.settings import keys_of
from rbmjax.runs.subject import read_data
from rbmjax.runs.weighting import effective_rows, training_weights
from rbmjax.training import TrainConfig, Trainer, TrainState, auto
from rbmjax.training.checks.monitor import hold_out
from rbmjax.training.config import make_estimator, make_optimizer, make_penalty


class Material(NamedTuple):
    """A training set, in the forms that a run needs."""

    dataset: Dataset
    sample_weights: np.ndarray | None
    chosen: np.ndarray  # The numbers of unweighted rows that stand for the set,
    embedded: np.ndarray  # and their embedding.

    @property
    def rows(self) -> np.ndarray:
        return self.dataset.visible[self.chosen]

    @property
    def num_rows(self) -> float:
        return effective_rows(self.dataset, self.sample_weights)

    @property
    def default_hidden(self) -> int:
        return auto.default_hidden(self.embedded.shape[1:], self.num_rows)

    def held_out(self, config: TrainConfig) -> np.ndarray | None:
        """The mask of the validation part, if there is one."""
        if not config.validation:
            return None
        count = len(self.dataset.visible)
        return hold_out(self.sample_weights, count, config.validation, config.seed)

    def validation_rows(self, config: TrainConfig) -> np.ndarray | None:
        """Unweighted rows that stand for that part."""
        if (mask := self.held_out(config)) is None:
            return None
        shares = None if self.sample_weights is None else self.sample_weights[mask]
        return reference_rows(self.dataset.visible[mask], shares)


def read_material(
    data: DataSource, sample_weights: np.ndarray | None, identity: float | None, progress: bool
) -> Material:
    dataset = read_data(data)
    weights = training_weights(dataset, sample_weights, identity, progress)
    index = reference_rows(np.arange(len(dataset.visible)), weights)
    embedded = np.asarray(dataset.units.embed(dataset.visible[index]))
    return Material(dataset, weights, index, embedded)


def make_trainer(
    config: TrainConfig,
    material: Material,
    directions: np.ndarray | None,
    optimizer: optax.GradientTransformation | None = None,
    devices: Devices = None,
) -> Trainer:
    if optimizer is None and config.optimizer == "custom":
        raise InputError("this run has an optimiser of your own: pass it to rbmjax.train again")
    return Trainer(
        make_estimator(config, directions),
        optax.chain(
            make_penalty(config, material.num_rows, material.embedded[0, 0].size),
            optimizer or make_optimizer(config, material.embedded),
        ),
        material.dataset.visible,
        sample_weights=material.sample_weights,
        held_out=material.held_out(config),
        batch_size=config.batch_size,
        centered=config.centered,
        averaging=config.averaging or 0.0,
        devices=devices,
    )


def first_state(
    config: TrainConfig, material: Material, trainer: Trainer, initial: RBM | None = None
) -> TrainState:
    model_key, train_key = keys_of(config.seed)
    dataset, count = material.dataset, config.num_hidden
    if initial is None:
        weights, units = trainer.data.sample_weights, dataset.units
        model = init_model(model_key, dataset.visible, count, sample_weights=weights, units=units)
    else:
        model = widen(model_key, initial, dataset, material.embedded.mean(0), count)
    return trainer.init(train_key, model)

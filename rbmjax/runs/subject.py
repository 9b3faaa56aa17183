"""Open what a job is about: a model, a model file or a run folder, with its training rows."""

from collections.abc import Callable
from os import PathLike
from typing import Any, NamedTuple

import numpy as np

from rbmjax.analysis import Clamp, Procedure
from rbmjax.analysis.equilibrium.methods import METHODS
from rbmjax.core.devices import Devices
from rbmjax.core.errors import InputError
from rbmjax.data import Dataset, DataSource, load_data
from rbmjax.model import RBM
from rbmjax.model.states import check_states
from rbmjax.modes.directions import Directions
from rbmjax.modes.rows import reference_rows
from rbmjax.runs.terminal import console
from rbmjax.runs.weighting import default_weights
from rbmjax.storage import Run, load_model
from rbmjax.storage.atomic import PathName
from rbmjax.storage.models import History, open_history


class Subject(NamedTuple):
    model: RBM
    history: History | None
    age: int | None

    @property
    def run(self) -> Run | None:
        return self.history if isinstance(self.history, Run) else None

    @property
    def procedure(self) -> Procedure | None:
        """The way of sampling that the model was trained for, if any."""
        return None if self.run is None else self.run.procedure

    def procedure_of(self, method: str, config: Any) -> Procedure | None:
        """What a method follows, if it does not aim at equilibrium."""
        way = METHODS[method]
        if "procedure" not in way.inputs:
            return None
        return self.procedure if way.config is None else config or way.config()

    def load(self, data: DataSource) -> Dataset:
        return load_for(self.model, data)

    def weighted_rows(self, data: DataSource) -> np.ndarray:
        """The rows, or a draw by their weights: of an alignment, at the identity of the run."""
        dataset = self.load(data)
        identity = self.run.description["settings"]["identity"] if self.run else None
        weights = default_weights(dataset, identity if dataset.is_alignment else None)
        return dataset.visible if weights is None else reference_rows(dataset.visible, weights)

    def load_clamp(self, rows: Clamp | DataSource) -> Clamp:
        if isinstance(rows, Clamp):
            return rows
        partial = read_data(rows, **colours_of(self.model), missing="keep")
        if partial.visible.shape[1] != self.model.num_visible:
            raise InputError(
                f"{partial.name} has {partial.visible.shape[1]} columns, and the model "
                f"{self.model.num_visible}. In a table, write NA for a missing last cell"
            )
        if partial.known is None or partial.known.all():
            raise InputError(f"{partial.name} has no missing cell, so there is nothing to sample")
        return Clamp(partial.visible, partial.known)

    def training_rows(self, data: DataSource | None) -> np.ndarray | None:
        """`data` if it is given, or else those that a run folder remembers."""
        if data is not None:
            return self.weighted_rows(data)
        return None if self.run is None else self.run.data

    def trajectory(self) -> list[RBM]:
        """The models that were kept before this one."""
        kept = self.history
        return [] if kept is None else [kept.model(age) for age in kept.lineage(self.age)[:-1]]

    def tether(self, directions: Directions | None, num_dims: int | None) -> dict[str, Any]:
        """Those that are given, or else those that a run's training was given."""
        if self.run is not None and directions is None:
            directions, settings = self.run.directions, self.run.description["settings"]
            num_dims = settings["num_dims"] if num_dims is None else num_dims
        return {"directions": directions, "num_dims": num_dims}

    def inputs(
        self,
        method: str,
        data: DataSource | None,
        clamp: Clamp | DataSource | None = None,
        directions: Directions | None = None,
        num_dims: int | None = None,
    ) -> dict[str, Any]:
        """What a way to reach equilibrium takes, by name. Nothing else is read."""
        sources: dict[str, Callable[[], Any]] = {
            "data": lambda: self.training_rows(data),
            "clamp": lambda: None if clamp is None else self.load_clamp(clamp),
            "trajectory": self.trajectory,
            "procedure": lambda: self.procedure,
            "directions": lambda: self.tether(directions, num_dims)["directions"],
            "num_dims": lambda: self.tether(directions, num_dims)["num_dims"],
        }
        return {what: find() for what, find in sources.items() if what in METHODS[method].inputs}


def warn_of_idle_aids(
    method: str, procedure: Procedure | None, data: DataSource | None, devices: Devices
) -> None:
    """These only offer help, so they choose no method, and none refuses them."""
    way, how = METHODS[method], f"the method {method}"
    needs_data, has_chains = "data" in way.inputs, way.has_chains
    if procedure is not None:
        how = str(procedure)
        needs_data, has_chains = procedure.start != "noise", procedure.dynamics == "gibbs"
    if data is not None and not needs_data:
        console.print(f"warning: --data has no effect on {how}")
    if devices is not None and not has_chains:
        console.print(f"warning: --devices has no effect on {how}: one device does the work")


ModelSource = RBM | History | Subject | PathName


def read_data(data: DataSource, **options: Any) -> Dataset:
    """`load_data`. It says what it understood of a file, and of anything that needed a note."""
    dataset = load_data(data, **options)
    if isinstance(data, str | PathLike) or (dataset.notes and not isinstance(data, Dataset)):
        console.print(str(dataset))
    return dataset


def colours_of(model: RBM) -> dict[str, Any]:
    """The options of `load_data` that read data as states of `model`."""
    return {"num_colours": model.units.num_colours, "alphabet": model.units.alphabet}


def load_for(model: RBM, data: DataSource) -> Dataset:
    dataset = read_data(data, **colours_of(model))
    check_states(model, dataset.visible)
    own, other = model.units.alphabet, dataset.units.alphabet
    if own and other and own != other:
        raise InputError(f"the model has the alphabet {own}, and {dataset.name} has {other}")
    return dataset


def open_subject(source: ModelSource, age: int | None = None) -> Subject:
    if isinstance(source, RBM | Subject):
        if age is not None:
            raise InputError("only a run folder or an .h5 has ages")
        return source if isinstance(source, Subject) else Subject(source, None, None)
    if isinstance(source, History):
        return Subject(source.model(age), source, age)
    history = open_history(source)
    return Subject(load_model(source, age) if history is None else history.model(age), history, age)

"""Open what a job is about: a model, a model file or a run folder, with its training rows."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any, NamedTuple

import numpy as np

from rbmjax.analysis import Annealed, Clamp, Procedure
from rbmjax.analysis.equilibrium.methods import METHODS
from rbmjax.analysis.labels import with_likeliest_labels
from rbmjax.core.devices import Devices
from rbmjax.core.errors import InputError
from rbmjax.data import Dataset, DataSource, Sites, load_data
from rbmjax.data.formats.archives import list_some
from rbmjax.data.labels import Label, label_text
from rbmjax.data.missing import Missing
from rbmjax.model import RBM, Units, require_discrete_sites
from rbmjax.model.labels import given_label
from rbmjax.modes.completion import guess_missing
from rbmjax.modes.directions import Directions
from rbmjax.modes.rows import reference_rows
from rbmjax.runs.conditional import codes_of
from rbmjax.runs.terminal import console
from rbmjax.runs.weighting import default_weights
from rbmjax.storage import Run, load_model
from rbmjax.storage.arrays import read_sites
from rbmjax.storage.atomic import PathName
from rbmjax.storage.models import History, kept_model, open_history


class Subject(NamedTuple):
    model: RBM  # A local one is compact.
    history: History | None
    age: int | None
    sites: Sites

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

    @property
    def reading(self) -> dict[str, Any]:
        return reading_for(self.model.units, self.sites)

    def load(self, data: DataSource, missing: Missing = "refuse") -> Dataset:
        """As states of the model's sites, without the units of any labels."""
        return load_for(self.model.units, self.sites, data, missing)

    def sites_with(self, *others: object) -> Sites:
        """The model's own. If those have no names, data that are read already may know some."""
        known = (x.sites for x in others if isinstance(x, Dataset) and x.sites)
        named = next((x for x in (self.sites, *known) if x.names is not None), self.sites)
        return replace(named, are_spins=self.sites.are_spins, labels=self.sites.labels)

    def states(self, dataset: Dataset) -> np.ndarray:
        """Of all visible units. A row without a label gets its likeliest."""
        if not self.sites.labels:
            return dataset.visible
        given, known = self.clamp(dataset)
        return np.where(known[:, -1:], given, with_likeliest_labels(self.model, dataset.visible))

    def clamp(self, dataset: Dataset) -> Clamp:
        """All visible units, of which the observed cells and the given labels are known."""
        known = np.ones(dataset.visible.shape, bool) if dataset.known is None else dataset.known
        codes, is_labelled = codes_of(dataset, self.sites.labels)
        of_labels = np.broadcast_to(is_labelled[:, None], codes.shape)
        return Clamp(np.hstack([dataset.visible, codes]), np.hstack([known, of_labels]))

    def weighted_rows(self, data: DataSource) -> np.ndarray:
        """The rows, or a draw by their weights: of an alignment, at the identity of the run."""
        dataset = with_guesses(self.load(data, usual_missing(data)))
        identity = self.run.description["settings"]["identity"] if self.run else None
        weights = default_weights(dataset, identity if dataset.is_alignment else None)
        rows = self.states(dataset)
        return rows if weights is None else reference_rows(rows, weights)

    def load_clamp(self, rows: Clamp | DataSource) -> Clamp:
        if isinstance(rows, Clamp):
            return rows
        if not (partial := self.load(rows, "keep")).has_missing:
            raise InputError(f"{partial.name} has no missing cell, so there is nothing to sample")
        return self.clamp(partial)

    def require_labels(self) -> tuple[str, ...]:
        if not self.sites.labels:
            raise InputError("the model knows no labels: train one with --labels and --conditional")
        return self.sites.labels

    def given(self, label: Label) -> "Subject":
        """The model of the rows that have this label."""
        labels = self.require_labels()
        if (text := label_text(label)) not in labels:
            raise InputError(f"the model has no label {text}, only {list_some(list(labels))}")
        model = given_label(self.model, len(labels), labels.index(text))
        return Subject(model, None, None, replace(self.sites, labels=()))

    def training_rows(self, data: DataSource | None) -> np.ndarray | None:
        """`data` if it is given, or else those that a run folder remembers."""
        if data is not None:
            return self.weighted_rows(data)
        return None if self.run is None else self.run.data

    def trajectory(self) -> list[RBM]:
        """The models that were kept before this one."""
        kept = self.history
        return (
            [] if kept is None else [kept_model(kept, age) for age in kept.lineage(self.age)[:-1]]
        )

    def tether(self, directions: Directions | None, num_dims: int | None) -> dict[str, Any]:
        """Those that are given, or else those that a run's training was given."""
        if self.run is not None and directions is None:
            directions, settings = self.run.directions, self.run.description["settings"]
            num_dims = settings["num_dims"] if num_dims is None else num_dims
        return {"directions": directions, "num_dims": num_dims}

    def annealing(self, data: DataSource | None, seed: int, devices: Devices) -> Annealed | None:
        """That of the run's final check, unless the caller has asked for anything of their own."""
        is_plain = data is None and seed == 0 and devices is None
        return self.run.annealing_of(self.model) if self.run is not None and is_plain else None

    def inputs(
        self,
        method: str,
        data: DataSource | None,
        clamp: Clamp | DataSource | None = None,
        directions: Directions | None = None,
        num_dims: int | None = None,
        *,
        seed: int = 0,
        devices: Devices = None,
    ) -> dict[str, Any]:
        """What a way to reach equilibrium takes, by name. Nothing else is read."""
        sources: dict[str, Callable[[], Any]] = {
            "data": lambda: self.training_rows(data),
            "clamp": lambda: None if clamp is None else self.load_clamp(clamp),
            "trajectory": self.trajectory,
            "earlier": lambda: self.annealing(data, seed, devices),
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
    known = data.notes if isinstance(data, Dataset) else ()
    if isinstance(data, str | PathLike) or dataset.notes != known:
        console.print(str(dataset))
    return dataset


def usual_missing(data: DataSource) -> Missing:
    """Missing cells stay in a data set that was read so as to keep them."""
    return "model" if isinstance(data, Dataset) and data.has_missing else "refuse"


def with_guesses(dataset: Dataset) -> Dataset:
    """With a first guess in every missing cell."""
    if dataset.known is None or not dataset.has_missing:
        return dataset
    require_discrete_sites(dataset.units, "--missing model")
    return dataset._replace(visible=guess_missing(dataset.units, dataset.visible, dataset.known))


def reading_for(units: Units, sites: Sites) -> dict[str, Any]:
    """The options of `load_data` that read data as states of a model."""
    if units.is_real:
        return {"visible_units": "gaussian", "like": sites}
    return {"num_colours": units.num_colours, "alphabet": units.alphabet, "like": sites}


def load_for(units: Units, sites: Sites, data: DataSource, missing: Missing = "refuse") -> Dataset:
    options = reading_for(units, sites)
    if isinstance(data, Dataset) and sites.names is None and data.sites is None:
        del options["like"]  # There is nothing to match, and nothing new to say.
    dataset = read_data(data, **options, missing=missing)
    if (count := dataset.visible.shape[1]) != sites.count:
        beside = " beside those of its labels" * bool(sites.labels)
        advice = ". In a table, write NA for a missing last cell" * (missing == "keep")
        raise InputError(
            f"{dataset.name}: the model has {sites.count} visible units{beside}, but the data have "
            f"{count} columns{advice}"
        )
    own, other = units.alphabet, dataset.units.alphabet
    if own and other and own != other:
        raise InputError(f"the model has the alphabet {own}, and {dataset.name} has {other}")
    return dataset


def open_subjects(sources: ModelSource | Sequence[ModelSource], age: int | None) -> list[Subject]:
    """One model, or a list of them."""
    is_list = isinstance(sources, list | tuple) and not isinstance(sources, Subject)
    if not (several := sources if is_list else [sources]):
        raise InputError("the list of models is empty")
    return [open_subject(source, age) for source in several]  # type: ignore[union-attr,arg-type]


def open_subject(source: ModelSource, age: int | None = None) -> Subject:
    if isinstance(source, RBM | Subject):
        if age is not None:
            raise InputError("only a run folder or an .h5 has ages")
        if isinstance(source, Subject):
            return source
        return Subject(source, None, None, Sites(source.num_visible))
    history = source if isinstance(source, History) else open_history(source)
    if history is not None:
        model, sites = kept_model(history, age), history.sites if isinstance(history, Run) else None
    else:
        assert not isinstance(source, History)
        model = load_model(source, age, compact=True)
        sites = read_sites(source, model.num_visible)
    return Subject(model, history, age, sites or Sites(model.num_visible))

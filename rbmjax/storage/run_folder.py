"""A run folder: settings, models, metrics and checkpoints, as docs/files.md describes."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from rbmjax.analysis import Annealed, Procedure
from rbmjax.core.errors import InputError
from rbmjax.core.verdict import Verdict
from rbmjax.data import Dataset, Sites
from rbmjax.model import RBM
from rbmjax.storage.annealings import load_annealing, save_annealing
from rbmjax.storage.arrays import (
    read_array,
    read_arrays,
    read_model,
    read_sites,
    save_array,
    save_arrays,
    write_model,
)
from rbmjax.storage.atomic import (
    PARTIAL_SUFFIX,
    PathName,
    entries,
    make_folder,
    sync_folder,
    write_atomically,
)
from rbmjax.storage.lock import LOCK
from rbmjax.training import Advice, Regime, find_regime

FORMAT_VERSION = 2
_DESCRIPTION, _LOG, _ROWS, _SITES = "run.json", "log.json", "rows.npz", "sites.npz"
_ANNEALING = "annealing.npz"


@dataclass(frozen=True, repr=False)
class Run:
    """A run folder. Every property reads it as it is now."""

    path: Path

    @property
    def description(self) -> dict[str, Any]:
        """`format_version`, `settings`, the `choice` of `auto`, and facts of the `data`."""
        return _read_json(self.path / _DESCRIPTION)

    @property
    def log(self) -> dict[str, Any]:
        """`plan`, `phase`, `seconds`, `metrics` and more, as of the last checkpoint, or empty."""
        return _read_json(self.path / _LOG) if (self.path / _LOG).exists() else {}

    @property
    def is_finished(self) -> bool:
        log = self.log  # A run that is being extended keeps models before it logs them.
        return log.get("phase") == "done" and self.ages[-1:] == [log["plan"]["num_updates"]]

    @property
    def verdict(self) -> Verdict:
        """On the training: whether the final model, in equilibrium, has the data's weights."""
        outcome = self.log.get("outcome")
        if not self.is_finished:
            return Verdict(False, ("the run is unfinished: resume it",))
        if outcome is None:
            return Verdict(False, ("the final check was switched off: see judge_training",))
        return Verdict(outcome["reliable"], tuple(outcome["reasons"]))

    @property
    def advice(self) -> Advice | None:
        """What to do next, if the run is unfinished or has failed its check."""
        if not self.is_finished:
            return None if self.path is None else Advice("finish the run", True, {})
        stored = (self.log.get("outcome") or {}).get("advice")
        return None if stored is None else Advice(**stored)

    @property
    def method(self) -> str:
        """The one that was used, also if `auto` chose it."""
        description = self.description
        return str((description["settings"] | description["choice"]["settings"])["method"])

    @property
    def procedure(self) -> Procedure | None:
        """The way of sampling that `rdm`, `tap` or `cd` trained the model for. None for others."""
        stored = self.description["procedure"]
        return None if stored is None else Procedure(**stored)

    @property
    def regime(self) -> Regime | None:
        """By the last mixing time that was logged. None if there is none."""
        return find_regime(self.method, self.log.get("metrics", []))

    @property
    def image_shape(self) -> tuple[int, int] | None:
        shape = self.description["data"]["image_shape"]
        return None if shape is None else (shape[0], shape[1])

    @property
    def metrics(self) -> dict[str, np.ndarray]:
        """Each logged quantity along training, with NaN where it was not logged."""
        rows = self.log.get("metrics", [])
        names = dict.fromkeys(name for row in rows for name in row)
        return {name: np.array([row.get(name, np.nan) for row in rows]) for name in names}

    @property
    def ages(self) -> list[int]:
        """The numbers of updates after which the model was kept."""
        names = (path.stem for path in entries(self.path / "models") if path.suffix == ".npz")
        return sorted(int(name) for name in names if name.isdecimal())

    @property
    def seconds(self) -> dict[int, float]:
        """The time spent up to each logged age."""
        return {row["age"]: row["seconds"] for row in self.log.get("metrics", [])}

    @property
    def data(self) -> np.ndarray:
        """Unweighted rows that stand for the training set: all of a small one."""
        return read_array(self.path / "data.npy")

    @property
    def rows(self) -> dict[str, np.ndarray]:
        """The `index` of `data` in the training set, and any `names` and `labels` of all of it."""
        return read_arrays(self.path / _ROWS, ("index", "names", "labels"), "whole")

    @property
    def sites(self) -> Sites | None:
        """What the columns of the training set are. None if it said nothing of them."""
        path = self.path / _SITES
        return read_sites(path, self.description["data"]["shape"][1]) if path.exists() else None

    @property
    def directions(self) -> np.ndarray | None:
        """The directions that the user gave for training, if any."""
        path = self.path / "directions.npy"
        return read_array(path) if path.exists() else None

    @property
    def initial(self) -> RBM | None:
        """The model that training was started from, if it was not a fresh one."""
        path = self.path / "initial.npz"
        return read_model(path, compact=True) if path.exists() else None

    def lineage(self, age: int | None = None) -> list[int]:
        """The kept ages that led to the model of `age`, by default the last, and that age."""
        ages = self.ages
        last = ages[-1] if age is None else age
        # After an early stop, the models between the best one and the stop are a dead end.
        first, end = self.log.get("dead_end") or (0, 0)
        return [x for x in ages if x <= last and not first < x <= end < last]

    def model(self, age: int | None = None, compact: bool = False) -> RBM:
        """The model after `age` updates. By default, the last one kept.

        With `compact`, a local model comes as it is stored, without the weights that are zero.
        """
        ages = self.ages
        if not ages:
            raise InputError(f"{self.path} holds no model yet: go on training with --resume")
        if age is not None and age not in ages:
            raise InputError(f"{self.path} kept no model at age {age}. It has {ages}")
        return read_model(self._model_path(ages[-1] if age is None else age), compact)

    def keep_model(self, age: int, model: RBM) -> None:
        write_model(self._model_path(age), model, compact=True)

    def annealing_of(self, model: RBM) -> Annealed | None:
        """That of the final check, if it was kept and this is the model that it judged."""
        return load_annealing(self.path / _ANNEALING, model)

    def keep_annealing(self, model: RBM, annealed: Annealed) -> None:
        save_annealing(self.path / _ANNEALING, model, annealed)

    def forget_models_after(self, age: int) -> None:
        """Remove the models that a killed run kept after its last checkpoint."""
        for later in self.ages:
            if later > age:
                self._model_path(later).unlink()
                sync_folder(self.path / "models")

    def write_log(self, log: dict[str, Any]) -> None:
        _write_json(self.path / _LOG, log)

    def __repr__(self) -> str:
        updates = max(self.ages, default=0)
        return f"Run {self.path}: {updates:,} updates by {self.method}, {self.verdict}"

    def _model_path(self, age: int) -> Path:
        return self.path / "models" / f"{age:09d}.npz"


def is_vacant(path: PathName) -> bool:
    """Whether nothing is at `path` but, at most, a folder with a write that was cut short."""
    path = Path(path)
    if path.is_dir():
        return all(x.suffix == PARTIAL_SUFFIX or x.name.startswith(LOCK) for x in path.iterdir())
    return not path.exists()


def write_run(
    path: PathName,
    description: dict[str, Any],
    dataset: Dataset,
    index: np.ndarray,
    directions: np.ndarray | None,
    initial: RBM | None = None,
) -> Run:
    """Lay out a run folder, or bring one up to date. The description comes first and marks it.

    It remembers the rows `index` of the data. Names and labels stay unless there are new ones.
    """
    path = Path(path)
    make_folder(path)
    _write_json(path / _DESCRIPTION, {"format_version": FORMAT_VERSION, **description})
    save_array(path / "data.npy", dataset.visible[index])
    earlier = Run(path).rows if (path / _ROWS).exists() else {}
    save_arrays(path / _ROWS, earlier | describe_rows(dataset, index))
    if dataset.sites is not None and (arrays := dataset.sites.to_arrays()):
        save_arrays(path / _SITES, arrays)
    if directions is not None:
        save_array(path / "directions.npy", directions)
    if initial is not None:
        write_model(path / "initial.npz", initial, compact=True)
    make_folder(path / "models")
    return Run(path)


def describe_rows(dataset: Dataset, index: np.ndarray) -> dict[str, np.ndarray]:
    """What `Run.rows` holds: the `index`, and any names and labels."""
    rows = {"index": index, "names": dataset.names, "labels": dataset.labels}
    return {name: x for name, x in rows.items() if x is not None}


def open_run(path: PathName) -> Run:
    """A run folder that exists, and has a format that this version can read."""
    if not (Path(path) / _DESCRIPTION).is_file():
        raise InputError(f"{path} is not a run folder: it has no {_DESCRIPTION}")
    run = Run(Path(path))
    version = run.description.get("format_version")
    if version not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"{path} has the format version {version}, and this rbmjax reads 1 to {FORMAT_VERSION}"
        )
    return run


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise InputError(f"{path} is damaged: {error}") from error


def _write_json(path: Path, content: dict[str, Any]) -> None:
    with write_atomically(path) as file:
        file.write(json.dumps(content, indent=1).encode())

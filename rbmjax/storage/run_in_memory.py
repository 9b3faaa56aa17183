"""A run that has no folder."""

import copy
import json
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from rbmjax.analysis import Annealed
from rbmjax.core.errors import InputError
from rbmjax.data import Dataset, Sites
from rbmjax.model import RBM, as_dense
from rbmjax.storage.annealings import digest_of
from rbmjax.storage.run_folder import Run, describe_rows


class RunInMemory(Run):
    """All that a `Run` offers, with a `path` of None. It has no checkpoints, and cannot be resumed.

    `rbmjax.export` writes its models to a file.
    """

    __eq__, __hash__ = object.__eq__, object.__hash__

    def __init__(
        self,
        description: dict[str, Any],
        dataset: Dataset,
        index: np.ndarray,
        directions: np.ndarray | None,
        initial: RBM | None = None,
    ) -> None:
        super().__init__(None)  # type: ignore[arg-type]
        self._rows = describe_rows(dataset, index)
        self._description, self._data = json.dumps(description), dataset.visible[index]
        self._directions, self._initial, self._sites = directions, initial, dataset.sites
        self._log: dict[str, Any] = {}
        self._models: dict[int, RBM] = {}
        self._annealings: dict[str, Annealed] = {}

    @property
    def description(self) -> dict[str, Any]:
        return dict(json.loads(self._description))

    @property
    def log(self) -> dict[str, Any]:
        return copy.deepcopy(self._log)

    @property
    def ages(self) -> list[int]:
        return sorted(self._models)

    @property
    def data(self) -> np.ndarray:
        return self._data.copy()

    @property
    def rows(self) -> dict[str, np.ndarray]:
        return copy.deepcopy(self._rows)

    @property
    def sites(self) -> Sites | None:
        return self._sites

    @property
    def directions(self) -> np.ndarray | None:
        return self._directions

    @property
    def initial(self) -> RBM | None:
        return self._initial

    def model(self, age: int | None = None, compact: bool = False) -> RBM:
        if age is not None and age not in self._models:
            raise InputError(f"the run kept no model at age {age}. It has {self.ages}")
        model = jax.tree.map(jnp.array, self._models[self.ages[-1] if age is None else age])
        return model if compact else as_dense(model)

    def keep_model(self, age: int, model: RBM) -> None:
        self._models[age] = jax.tree.map(np.array, model)  # Training reuses the model's buffers.

    def annealing_of(self, model: RBM) -> Annealed | None:
        return copy.deepcopy(self._annealings.get(digest_of(model)))

    def keep_annealing(self, model: RBM, annealed: Annealed) -> None:
        self._annealings = {digest_of(model): annealed}

    def forget_models_after(self, age: int) -> None:
        self._models = {kept: model for kept, model in self._models.items() if kept <= age}

    def write_log(self, log: dict[str, Any]) -> None:
        self._log = log

    def __repr__(self) -> str:
        updates = max(self.ages, default=0)
        return f"Run in memory: {updates:,} updates by {self.method}, {self.verdict}"

"""Open what a job is about: a model, a model file or a run folder, with its training rows."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from rbmjax.data import DataSource, load_data
from rbmjax.errors import InputError
from rbmjax.model import RBM
from rbmjax.storage import Run, load_model, open_run
from rbmjax.storage.atomic import PathName


class Subject(NamedTuple):
    model: RBM
    run: Run | None
    age: int | None

    def load(self, data: DataSource) -> np.ndarray:
        return load_data(data, num_colours=self.model.units.num_colours).visible

    def training_rows(self, data: DataSource | None) -> np.ndarray | None:
        """`data` if it is given, or else those that a run folder remembers."""
        if data is not None:
            return self.load(data)
        return None if self.run is None else self.run.data

    def trajectory(self) -> list[RBM]:
        """The models that a run folder kept before this one."""
        if self.run is None:
            return []
        ages = self.run.ages
        last = ages[-1] if self.age is None else self.age
        # After an early stop, the models between the best one and the stop are a dead end.
        first, end = self.run.log.get("dead_end") or (0, 0)
        skipped = range(first + 1, end + 1) if last > end else range(0)
        return [self.run.model(age) for age in ages if age < last and age not in skipped]


ModelSource = RBM | Run | Subject | PathName


def open_subject(source: ModelSource, age: int | None = None) -> Subject:
    if isinstance(source, RBM | Subject):
        if age is not None:
            raise InputError("only a run folder has ages")
        return source if isinstance(source, Subject) else Subject(source, None, None)
    path = source.path if isinstance(source, Run) else Path(source)
    return Subject(load_model(path, age), open_run(path) if path.is_dir() else None, age)

"""The options that say what a command works on."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from cyclopts import Parameter

from rbmjax.cli.methods import Bounds
from rbmjax.data import Dataset, load_data
from rbmjax.errors import InputError
from rbmjax.model import RBM
from rbmjax.runs.subject import Subject, open_subject
from rbmjax.runs.terminal import console
from rbmjax.storage.arrays import read_array
from rbmjax.tether import Region


@Parameter(name="*", group="Reading data")
@dataclass(frozen=True)
class Reading:
    """How DATA is read.

    Attributes:
        colours: The values are colour indices from 0 to one below this.
        threshold: The values are grey levels, 1 above this fraction of white. 0.5 for IDX.
        array: Which array of an .npz, or which file of a .zip.
        skip_rows: Lines at the top of a table that are not data. Found by default.
        skip_columns: Columns at the left of a table that are not data. Found by default.
    """

    colours: int | None = None
    threshold: float | None = None
    array: str | None = None
    skip_rows: int | None = None
    skip_columns: int | None = None

    def load(self, source: str, model: RBM | None = None) -> Dataset:
        """Read `source`, by default with the colours of `model`, and say what was understood."""
        of_model = None if model is None else model.units.num_colours
        dataset = load_data(
            source,
            num_colours=of_model if self.colours is None else self.colours,
            threshold=self.threshold,
            array=self.array,
            skip_rows=self.skip_rows,
            skip_columns=self.skip_columns,
        )
        console.print(str(dataset))
        return dataset


@Parameter(name="*", group="The model")
@dataclass(frozen=True)
class Source:
    """What goes with MODEL.

    Attributes:
        data: The training set, which helps to find the modes. A run folder has its own.
        age: Use the model that a run folder kept after this many updates.
    """

    data: str | None = None
    age: int | None = None

    def open(self, model: Path, reading: Reading) -> tuple[Subject, Dataset | None]:
        subject = open_model(model, self.age)
        return subject, None if self.data is None else reading.load(self.data, subject.model)


@Parameter(name="*", group="Order parameters")
@dataclass(frozen=True)
class Order:
    """What a profile is about.

    Attributes:
        directions: `data`, `weights`, or an .npy file of your own with one direction per row.
        lower: Keep to the region above these order parameters, one for each direction.
        upper: Keep to the region below these.
    """

    directions: str | None = None
    lower: Bounds = None
    upper: Bounds = None

    def keywords(self, dims: int | None) -> dict[str, Any]:
        named = self.directions in (None, "data", "weights")
        region = None
        if bounds := self.lower or self.upper:
            far = np.full(len(bounds), np.inf)
            region = Region(self.lower or -far, self.upper or far)
        directions = self.directions if named else read_array(str(self.directions))
        return {"directions": directions, "num_dims": dims, "region": region}


def open_model(model: Path, age: int | None) -> Subject:
    """Open MODEL, with a warning if it is the last one of an unfinished run."""
    subject = open_subject(model, age)
    if subject.run is not None and age is None and not subject.run.is_finished:
        last = subject.run.ages[-1]
        console.print(f"warning: {model} is unfinished; using its model at update {last:,}")
    return subject


def refuse_overwriting(out: Path, *inputs: Path | str | None) -> None:
    for source in filter(None, inputs):
        if out.exists() and Path(source).exists() and out.samefile(source):
            raise InputError(f"{out} is also an input: choose another name for the output")

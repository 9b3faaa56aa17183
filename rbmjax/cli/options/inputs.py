"""The options that say what a command works on."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from cyclopts import Parameter

from rbmjax.cli.options.methods import Bounds
from rbmjax.core.errors import InputError
from rbmjax.data import Dataset, load_data
from rbmjax.data.alphabets import Unknown
from rbmjax.data.formats.alignments import Insertions
from rbmjax.model import RBM
from rbmjax.runs.subject import Subject, colours_of, open_subject
from rbmjax.runs.terminal import console
from rbmjax.storage.arrays import read_array
from rbmjax.tether import Region


@Parameter(name="*", group="Reading data")
@dataclass(frozen=True)
class Reading:
    """How DATA is read.

    Attributes:
        colours: The values are colour indices from 0 to one below this.
        alphabet: protein, dna, rna, or a dash and your own letters. Found by default.
        insertions: What to do with lower case and dots. By default, as the alignment marks them.
        unknown: Letters outside the alphabet, such as X, become gaps, or refuse the file.
        threshold: The values are grey levels, 1 above this fraction of white. 0.5 for images.
        draw: The values are grey levels, and each is 1 with the probability that it gives.
        draw_seed: Of those draws. It is apart from --seed, so that runs share their data.
        image_shape: The height and width of images that are stored as flat rows.
        size: Resize images to this side, or height and width.
        labels: A file with one label for each row, or a table that lists the rows' ids.
        label_column: Of that table: its heading, or its number from 1.
        only: Keep the rows that have one of these labels.
        array: Which array of an .npz or of an HDF5 file, or which file of a .zip.
        skip_rows: Lines at the top of a table that are not data. Found by default.
        skip_columns: Columns at the left of a table that are not data. Found by default.
        missing: For empty cells: refuse the file, drop their rows, or fill in the commonest value.
    """

    colours: int | None = None
    alphabet: str | None = None
    insertions: Insertions | None = None
    unknown: Unknown = "gap"
    threshold: float | None = None
    draw: bool = False
    draw_seed: int = 0
    image_shape: tuple[int, int] | None = None
    size: Annotated[tuple[int, ...] | None, Parameter(consume_multiple=True)] = None
    labels: Path | None = None
    label_column: str | None = None
    only: Annotated[tuple[str, ...] | None, Parameter(consume_multiple=True)] = None
    array: str | None = None
    skip_rows: int | None = None
    skip_columns: int | None = None
    missing: Literal["refuse", "drop", "fill"] = "refuse"

    def load(self, source: str, model: RBM | None = None, keep_missing: bool = False) -> Dataset:
        """Read `source`, by default with the colours of `model`, and say what was understood."""
        of_model = {} if model is None else colours_of(model)
        dataset = load_data(
            source,
            num_colours=of_model.get("num_colours") if self.colours is None else self.colours,
            alphabet=self.alphabet or of_model.get("alphabet"),
            insertions=self.insertions,
            unknown=self.unknown,
            threshold=self.threshold,
            draw=self.draw,
            seed=self.draw_seed,
            image_shape=self.image_shape,
            size=self.size,
            labels=self.labels,
            label_column=self.label_column,
            only=self.only,
            array=self.array,
            skip_rows=self.skip_rows,
            skip_columns=self.skip_columns,
            missing="keep" if keep_missing else self.missing,
        )
        console.print(str(dataset))
        return dataset


@Parameter(name="*", group="Held-out data")
@dataclass(frozen=True)
class HeldOut:
    """Data that the model was not trained on. They are read as the training set is.

    Attributes:
        test: A data file, or a built-in set such as mnist-test.
        test_array: Which array of that file, if not that of --array.
        test_labels: Its labels, for --only.
    """

    test: str | None = None
    test_array: str | None = None
    test_labels: Path | None = None

    def load(self, reading: Reading, model: RBM | None = None) -> Dataset | None:
        if self.test is None:
            return None
        if reading.labels and reading.only and not self.test_labels:
            raise InputError("--labels are those of the training set: pass --test-labels too")
        column = reading.label_column if self.test_labels else None
        array = self.test_array or reading.array
        own = replace(reading, array=array, labels=self.test_labels, label_column=column)
        return own.load(self.test, model)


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

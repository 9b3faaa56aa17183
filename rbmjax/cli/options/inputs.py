"""The options that say what a command works on."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from cyclopts import Parameter

from rbmjax.cli.options.effects import excuse, given, refuse
from rbmjax.cli.options.methods import Bounds
from rbmjax.core.errors import InputError
from rbmjax.data import Dataset, load_data
from rbmjax.data.alphabets import Unknown, letters_of
from rbmjax.data.formats.alignments import Insertions
from rbmjax.data.options import VisibleUnits, options_for
from rbmjax.runs.subject import Subject, open_subject
from rbmjax.runs.terminal import console
from rbmjax.storage.arrays import read_array
from rbmjax.tether import Region

_KEYWORDS = {"colours": "num_colours", "draw_seed": "seed"}  # Of `load_data`, where they differ.
_SELECTING = (
    "train on the chosen rows, or keep to their region with --lower and --upper of sample and "
    "profile"
)


@Parameter(name="*", group="Reading data")
@dataclass(frozen=True)
class Reading:
    """How DATA is read.

    Attributes:
        visible_units: With gaussian, the values are real numbers, and grey levels stay as they are.
        colours: The values are colour indices from 0 to one below this.
        alphabet: protein, dna, rna, or a dash and your own letters. Found by default.
        insertions: What to do with lower case and dots. By default, as the alignment marks them.
        unknown: Letters outside the alphabet, such as X, become gaps by default, or are refused.
        threshold: The values are grey levels, 1 above this fraction of white. 0.5 for images.
        draw: The values are grey levels, and each is 1 with the probability that it gives.
        draw_seed: Of those draws, 0 by default. It is apart from --seed, so runs share their data.
        image_shape: The height and width of images that are stored as flat rows.
        size: Resize images to this side, or height and width.
        labels: A file with one label for each row, or a table that lists the rows' ids.
        label_column: Of that table: its heading, or its number from 1.
        only: Keep the rows that have one of these labels.
        array: Which array of an .npz or of an HDF5 file, or which file of a .zip.
        skip_rows: Lines at the top of a table that are not data. Found by default.
        skip_columns: Columns at the left of a table that are not data. Found by default.
        missing: For empty cells: refuse the file by default, drop their rows, fill in the
            commonest value or the mean, or have the model learn from the observed cells alone.
        genotypes: Read a VCF as one row for each person, with the copies of ALT as 3 colours.
        sites: What the columns of an array are: a VCF, a .bim, a name on each line, or a table with
            the columns chromosome, position, ref and alt.
    """

    colours: int | None = None
    alphabet: str | None = None
    insertions: Insertions | None = None
    unknown: Unknown | None = None
    threshold: float | None = None
    draw: bool = False
    draw_seed: int | None = None
    image_shape: tuple[int, int] | None = None
    size: Annotated[tuple[int, ...] | None, Parameter(consume_multiple=True)] = None
    labels: Path | None = None
    label_column: str | None = None
    only: Annotated[tuple[str, ...] | None, Parameter(consume_multiple=True)] = None
    array: str | None = None
    skip_rows: int | None = None
    skip_columns: int | None = None
    missing: Literal["refuse", "drop", "fill", "model"] | None = None
    genotypes: bool = False
    sites: Path | None = None
    visible_units: VisibleUnits | None = None

    def load(
        self,
        source: str,
        for_model: Mapping[str, Any] | None = None,
        *,
        beside: str | None = None,
        withheld: Collection[str] = (),
        keep_missing: bool = False,
        **own: Any,
    ) -> Dataset:
        """Read `source`, by default with the options `for_model`, and say what was understood.

        All options but the `withheld` also go to the file `beside` it, and need to bear on one of
        the two only. `own` are for this one alone.
        """
        if self.draw_seed == 0 and not self.draw:  # `load_data` takes that one for no seed.
            excuse("without --draw", draw_seed=self.draw_seed)
        options = {_KEYWORDS.get(name, name): x for name, x in given(self).items()}
        own = {name: vars(self)[name] for name in withheld} | own
        options = options_for(source, options, [beside]) | given(**own)
        if keep_missing:
            options["missing"] = "keep"
        dataset = load_data(source, **{**(for_model or {}), **options})
        console.print(str(dataset))
        return dataset

    def without(self, names: Collection[str]) -> "Reading":
        return Reading(**{name: x for name, x in vars(self).items() if name not in names})

    def excuse_labels(self) -> None:
        """For a command that has no use for labels but to choose rows by."""
        if self.only is None:
            situation = "without --only, which names the labels to keep"
            excuse(situation, labels=self.labels, label_column=self.label_column)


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

    @property
    def withheld(self) -> list[str]:
        """The options of `Reading` that do not reach this file."""
        names = {"labels": True, "label_column": not self.test_labels, "array": self.test_array}
        return [name for name, is_withheld in names.items() if is_withheld]

    def load(
        self, reading: Reading, for_model: Mapping[str, Any], beside: str | None = None
    ) -> Dataset | None:
        """`beside` is the training set, if that is read with the same options."""
        if self.test is None:
            refuse("without --test: name the held-out file", self)
            return None
        if reading.only is None:
            excuse("without --only, which names the labels to keep", test_labels=self.test_labels)
        elif reading.labels and not self.test_labels:
            raise InputError("--labels are those of the training set: pass --test-labels too")
        own: dict[str, Any] = {"array": self.test_array, "labels": self.test_labels}
        if reading.missing == "model" and beside is not None:  # Only whole rows can be scored.
            own["missing"] = "refuse"
        return reading.without(self.withheld).load(self.test, for_model, beside=beside, **own)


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

    def open(self, model: Path) -> Subject:
        return open_model(model, self.age)

    def read(
        self,
        subject: Subject,
        reading: Reading,
        beside: str | None = None,
        withheld: Collection[str] = (),
    ) -> Dataset | None:
        """The training set. The file `beside` it is read with all options but the `withheld`.

        With neither file, colours or an alphabet may still be stated, and must be the model's.
        """
        if self.data is not None:
            reading.excuse_labels()
            return reading.load(self.data, subject.reading, beside=beside, withheld=withheld)
        options = given(reading)
        if beside is not None:
            idle = {name: x for name, x in options.items() if name in withheld}
            excuse("without --data: it is about the training set", **idle)
            return None
        refuse(f"on a trained model: {_SELECTING}", only=reading.only)
        units = subject.model.units
        if units.is_real:
            options.pop("visible_units", None)
        elif reading.colours == units.num_colours:
            del options["colours"]
        if reading.alphabet is not None and letters_of(reading.alphabet) == units.alphabet:
            del options["alphabet"]
        refuse("with no file to read: name one with --data", **options)
        return None

    def warn_of_selection(self, reading: Reading) -> None:
        """For a result that is about the whole model, to which the data are a guide."""
        if self.data is not None and reading.only is not None:
            console.print(
                "warning: --only chooses the rows of --data that guide the search for modes and "
                "directions. The result is still that of the whole model, with all that it learnt"
            )

    def refuse_selection(self, subject: Subject, reading: Reading, data: Dataset | None) -> None:
        """A run knows its training set. Fewer rows were meant to narrow its samples, and cannot."""
        run = subject.run
        if run and data and len(data.visible) != run.description["data"]["shape"][0]:
            situation = f"on the samples of a run that learnt other rows: {_SELECTING}"
            refuse(situation, only=reading.only)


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

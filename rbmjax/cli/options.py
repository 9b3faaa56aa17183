"""Groups of options that several commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from rbmjax.data import Dataset, load_data
from rbmjax.errors import InputError
from rbmjax.model import RBM
from rbmjax.runs.terminal import console
from rbmjax.storage.arrays import read_array
from rbmjax.tether import Region, SurveyConfig

_Bounds = Annotated[list[float] | None, Parameter(consume_multiple=True)]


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


@Parameter(name="*", group="The tether")
@dataclass(frozen=True)
class Surveying:
    """How a profile is measured.

    Attributes:
        dims: Tethered directions. By default those above a gap in the spectrum, up to 3.
        stiffness: Of the tether. By default 30 to 100 times the number of sites.
        spacing: Between windows. By default it is refined as needed.
        replicas: Chains per window: 16 for one direction and 8 for more.
        sweeps: Of the burn-in, of the first measurement, and of each sample.
        target_error: Stop when this share of the mass is uncertain and the checks pass.
        effort: Scales the most work that may be spent, some 30 s per direction on two cores.
        block_size: Chains that run at a time. Raise it on an accelerator.
    """

    dims: int | None = None
    stiffness: float | None = None
    spacing: float | None = None
    replicas: int | None = None
    sweeps: int = SurveyConfig.num_sweeps
    target_error: float = SurveyConfig.target_error
    effort: float = SurveyConfig.effort
    block_size: int = SurveyConfig.block_size

    def keywords(self) -> dict[str, Any]:
        config = SurveyConfig(
            stiffness=self.stiffness,
            spacing=self.spacing,
            num_replicas=self.replicas,
            num_sweeps=self.sweeps,
            target_error=self.target_error,
            effort=self.effort,
            block_size=self.block_size,
        )
        return {"num_dims": self.dims, "config": config}


@Parameter(name="*", group="What to measure")
@dataclass(frozen=True)
class Subject:
    """What a profile is about.

    Attributes:
        data: The training set, which guides directions and ranges. A run folder has its own.
        directions: `data`, `weights`, or an .npy file of your own with one direction per row.
        lower: Keep to the region above these order parameters, one for each direction.
        upper: Keep to the region below these.
        age: Use the model that a run folder kept after this many updates.
    """

    data: str | None = None
    directions: str | None = None
    lower: _Bounds = None
    upper: _Bounds = None
    age: int | None = None

    def keywords(self, model: RBM, reading: Reading) -> dict[str, Any]:
        named = self.directions in (None, "data", "weights")
        region = None
        if bounds := self.lower or self.upper:
            far = [float("inf")] * len(bounds)
            region = Region(self.lower or [-x for x in far], self.upper or far)
        return {
            "data": None if self.data is None else reading.load(self.data, model),
            "directions": self.directions if named else read_array(str(self.directions)),
            "region": region,
            "age": self.age,
        }


def refuse_overwriting(out: Path, *inputs: Path | str | None) -> None:
    for source in filter(None, inputs):
        if out.exists() and Path(source).exists() and out.samefile(source):
            raise InputError(f"{out} is also an input: choose another name for the output")

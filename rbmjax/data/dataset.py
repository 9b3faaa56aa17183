"""A data set, once it is read."""

from typing import NamedTuple

import numpy as np

from rbmjax.core.extended import Extended
from rbmjax.data.sites import Sites
from rbmjax.model import Units


class _Fields(NamedTuple):
    visible: np.ndarray  # (samples, sites): uint8, or float32 for Gaussian sites.
    units: Units
    name: str
    notes: tuple[str, ...]
    image_shape: tuple[int, int] | None = None
    labels: np.ndarray | None = None  # (samples,), as text.
    known: np.ndarray | None = None  # False at missing cells, if they were kept.
    names: np.ndarray | None = None  # (samples,): ids, records or haplotypes, as text.
    weights: np.ndarray | None = None  # (samples,), if the source has its own.
    is_alignment: bool = False


class Dataset(Extended, _Fields):
    """The matrix exactly as training sees it. Printing it says how the source was understood.

    Beside the fields of the tuple, it has these, which `_replace` sets too.

    Attributes:
        sites: What its columns are, if the source says anything of them.
        records: The sequences of an alignment, with their dropped letters in lower case.
    """

    sites: Sites | None = None
    records: np.ndarray | None = None

    @property
    def has_missing(self) -> bool:
        return self.known is not None and not self.known.all()

    @property
    def with_nan(self) -> np.ndarray:
        """`visible`, with NaN in any missing cells."""
        if self.known is None or self.known.all():
            return self.visible
        return np.where(self.known, self.visible, np.float16(np.nan))

    def take(self, rows: np.ndarray, note: str) -> "Dataset":
        """Some of the rows, with a note on why."""
        fields = self._asdict() | vars(self)
        chosen = {name: x[rows] for name, x in fields.items() if isinstance(x, np.ndarray)}
        return self._replace(**chosen, notes=(*self.notes, note))

    def __repr__(self) -> str:
        kind = "real" if self.units.is_real else "binary"
        kind = f"{self.units.num_colours}-colour" if self.units.site_shape else kind
        size = f"{len(self.visible):,} rows x {self.visible.shape[1]:,} {kind} columns"
        return f"{self.name}: {'; '.join([size, *self.notes])}"

"""HDF5 files: open them safely, and read a data set from one."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np

from rbmjax.core.errors import InputError
from rbmjax.data.formats.archives import choose
from rbmjax.data.formats.format import DataFile, Format, Matrix
from rbmjax.data.formats.limits import require_within

SUFFIXES = ".h5", ".hdf5", ".hdf"


class Datasets:
    """Those of an open file. Links to other files are not followed."""

    def __init__(self, file: Any, limit: int) -> None:
        self._file, self._limit = file, limit
        links: dict[str, Any] = {}
        # h5py garbles an error that is raised during a visit, so nothing is opened until after.
        file.visititems_links(links.__setitem__)
        self.names = [
            name
            for name, link in links.items()
            if type(link).__name__ == "HardLink" and hasattr(file[name], "dtype")
        ]

    def shape(self, name: str) -> tuple[int, ...]:
        return self._file[name].shape or ()

    def read(self, name: str) -> np.ndarray:
        dataset = self._file[name]
        if dataset.is_virtual or dataset.external:
            raise InputError(f"its dataset {name} lies in other files: save it in one")
        require_within(dataset.nbytes if dataset.shape else 0, self._limit)
        return np.asarray(dataset[()])

    def text(self, name: str) -> str | None:
        """A scalar string, if it is there."""
        value = self.read(name).item() if name in self.names and not self.shape(name) else None
        return value.decode(errors="replace") if isinstance(value, bytes) else None


@contextmanager
def open_hdf5(source: Path | IO[bytes], limit: int) -> Iterator[Datasets]:
    """No dataset may claim more than `limit` bytes."""
    import h5py  # Few calls need it, so `import rbmjax` leaves it out.

    try:
        with h5py.File(source, "r") as file:
            yield Datasets(file, limit)
    except (OSError, KeyError, RuntimeError) as error:
        if getattr(error, "errno", None):  # The system refused, which says nothing of the content.
            raise
        raise InputError(f"it cannot be read as HDF5: {error}") from error


def _read_samples(source: DataFile, array: str | None = None) -> Matrix:
    """The dataset `array`, `samples`, or the only matrix, with any `labels` and `weights`."""
    with open_hdf5(io.BytesIO(source.content), source.limit) as file:
        if array is None and "model_type" in file.names:
            raise InputError("it is a model of rbms, not data")
        matrices = [name for name in file.names if len(file.shape(name)) > 1]
        name = array.lstrip("/") if array else "samples" if "samples" in matrices else None
        name = choose(matrices, name, "matrices")
        values, group = file.read(name), name[: name.rfind("/") + 1]
        notes, extras = [f"the dataset {name}"], {}
        for extra in ("labels", "weights"):
            if group + extra in file.names:
                fits = file.shape(group + extra) in ((len(values),), (len(values), 1))
                notes.append(f"with its {extra}" if fits else f"skipped {extra} of another shape")
                extras[extra] = file.read(group + extra).ravel() if fits else None
    return Matrix(values, tuple(notes), labels=extras.get("labels"), weights=extras.get("weights"))


FORMAT = Format("HDF5", _read_samples, SUFFIXES, options=("array",))

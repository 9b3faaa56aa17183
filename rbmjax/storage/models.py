"""Open and write a model wherever it is kept: an .npz, a run folder, or a file of rbms."""

from pathlib import Path

from rbmjax.core.errors import InputError
from rbmjax.data import Sites
from rbmjax.data.formats import hdf5
from rbmjax.model import RBM, as_dense
from rbmjax.storage.arrays import read_model, read_sites, write_model
from rbmjax.storage.atomic import PathName, check_output
from rbmjax.storage.rbms_file import RbmsFile, open_rbms, save_rbms
from rbmjax.storage.run_folder import Run, open_run

History = Run | RbmsFile
"""Models along one training, with `ages`, `seconds`, `lineage` and `model`."""


def open_history(path: PathName) -> History | None:
    """None for a file that holds a single model."""
    path = Path(path)
    if not path.exists():
        raise InputError(f"{path}: no such model file or run folder")
    if path.is_dir():
        return open_run(path)
    return open_rbms(path) if path.suffix.lower() in hdf5.SUFFIXES else None


def kept_model(history: History, age: int | None) -> RBM:
    """Compact, if it is local."""
    return history.model(age, compact=True) if isinstance(history, Run) else history.model(age)


def load_model(path: PathName, age: int | None = None, compact: bool = False) -> RBM:
    """The model of an .npz, or that of a run folder or an .h5 after `age` updates, or after all.

    With `compact`, a local model keeps its wiring, and leaves out the weights that are zero.
    """
    if (history := open_history(path)) is not None:
        return kept_model(history, age) if compact else history.model(age)
    if age is not None:
        raise InputError(f"{path} is a single model: only a run folder or an .h5 has ages")
    return read_model(path, compact)


def load_sites(path: PathName) -> Sites | None:
    """What the sites of a run folder or a model .npz are. None if it knows nothing of them."""
    if (history := open_history(path)) is not None:
        return history.sites if isinstance(history, Run) else None
    return read_sites(path, read_model(path, compact=True).num_visible)


def save_model(path: PathName, model: RBM, sites: Sites | None = None) -> None:
    """Write an .npz of the three arrays with any alphabet and `sites`, or an .h5 without those."""
    check_output(path, ".npz", ".h5")
    if Path(path).suffix == ".h5":
        save_rbms(path, [(1, as_dense(model), 0.0)])
    else:
        write_model(path, model, sites)

"""The HDF5 files of the library rbms, with every model that they keep along training."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from rbmjax.core.errors import InputError
from rbmjax.data.alphabets import ALPHABETS
from rbmjax.data.formats.hdf5 import Datasets, open_hdf5
from rbmjax.data.formats.limits import allowance
from rbmjax.model import RBM, Binary, Gaussian, require_binary_hidden, require_discrete_sites
from rbmjax.storage.atomic import PathName, check_output, write_atomically
from rbmjax.storage.parameters import NAMES, from_arrays, from_spins

_BINARY, _SPINS, _POTTS, _GAUSSIAN = _READ = "BBRBM", "IIRBM", "PBRBM", "BGRBM"
_ARRAYS = "weight_matrix", "vbias", "hbias"
_ALPHABET = "dataset_args/alphabet"
_NUM_CHAINS = 500
# rbms 0.5 opens no file without these. They are plain PCD's, and say nothing of the run.
_SETTINGS = {"batch_size": 500, "gibbs_steps": 10, "learning_rate": 0.01, "L1": 0.0, "L2": 0.0}


@dataclass(frozen=True)
class RbmsFile:
    """A file that rbms wrote, or can read. Models of ±1 spins come as 0/1 models."""

    path: Path
    ages: list[int]  # The numbers of updates after which a model was kept.
    seconds: dict[int, float]  # The time spent up to each age, where the file says.

    def lineage(self, age: int | None = None) -> list[int]:
        """The ages up to `age`, by default the last."""
        return [x for x in self.ages if age is None or x <= age]

    def model(self, age: int | None = None) -> RBM:
        """The model after `age` updates. By default, the last one kept."""
        if age is not None and age not in self.ages:
            raise InputError(f"{self.path} kept no model at age {age}. It has {self.ages}")
        group = f"update_{self.ages[-1] if age is None else age}"
        with _opened(self.path) as file:
            # Older files hold the arrays directly in the group.
            group += "/params" * (f"{group}/params/{_ARRAYS[0]}" in file.names)
            if absent := [name for name in _ARRAYS if f"{group}/{name}" not in file.names]:
                raise InputError(f"{group} has no {absent[0]}")
            weights, *biases = (file.read(f"{group}/{name}") for name in _ARRAYS)
            kind, alphabet = file.text("model_type"), file.text(_ALPHABET) or ""
            if weights.ndim != (3 if kind == _POTTS else 2):
                raise InputError(f"weights of the shape {weights.shape} are not those of {kind}")
            if kind == _SPINS:
                return from_spins(weights, biases[0], biases[1])
            if kind == _GAUSSIAN:  # The law that its sweeps sample, and so its training fits.
                return replace(from_arrays(weights, biases[0], biases[1]), hidden_units=Gaussian())
            # rbms stores its default alphabet whatever the data were.
            letters = ALPHABETS.get(alphabet, alphabet)
            fits = letters[:1] == "-" and len(letters) == weights.shape[1]
            return from_arrays(weights, biases[0], biases[1], letters if fits else None)


def open_rbms(path: PathName) -> RbmsFile:
    """A file of binary, ±1 or Potts visible units, with binary, ±1 or Gaussian hidden ones."""
    with _opened(Path(path)) as file:
        if (kind := file.text("model_type")) is None:
            raise InputError("it has no model_type, so it is not a model that rbms wrote")
        if kind not in _READ:
            raise InputError(f"its model_type is {kind}, not one of {', '.join(_READ)}")
        found = (re.match(r"update_(\d+)/", name) for name in file.names)
        if not (ages := sorted({int(match[1]) for match in found if match})):
            raise InputError("it holds no saved model")
        timed = (age for age in ages if f"update_{age}/time" in file.names)
        seconds = {age: float(file.read(f"update_{age}/time").sum()) for age in timed}
    return RbmsFile(Path(path), ages, seconds)


def save_rbms(path: PathName, history: Iterable[tuple[int, RBM, float]]) -> None:
    """Write models, each with its age and its seconds of training, as an .h5 that rbms reads.

    The chains that rbms asks for are noise: trained ones could give training rows away.
    """
    import h5py  # Few calls need it, so `import rbmjax` leaves it out.

    check_output(path, ".h5")
    with write_atomically(path) as raw, h5py.File(raw, "w") as file:
        model = None
        for age, model, seconds in history:
            require_binary_hidden(model, "an rbms file")
            require_discrete_sites(model.units, "an rbms file")
            update = file.create_group(f"update_{age}")
            for theirs, ours in zip(_ARRAYS, NAMES, strict=True):
                update[f"params/{theirs}"] = np.asarray(getattr(model, ours))
                update[theirs] = update[f"params/{theirs}"]
            update["time"], update["flags/checkpoint"] = seconds, True
        if model is None:
            raise InputError("there is no model to write")
        file["model_type"] = _BINARY if model.units == Binary() else _POTTS
        if letters := model.units.alphabet:
            file[_ALPHABET] = {own: name for name, own in ALPHABETS.items()}.get(letters, letters)
        shape, colours = (_NUM_CHAINS, model.num_visible), model.units.num_colours
        file["parallel_chains"] = np.random.default_rng(0).integers(0, colours, shape).astype("f4")
        sizes = {"num_visibles": shape[1], "num_hiddens": model.num_hidden, "num_chains": shape[0]}
        for name, value in (sizes | _SETTINGS).items():
            file[f"hyperparameters/{name}"] = value


@contextmanager
def _opened(path: Path) -> Iterator[Datasets]:
    try:
        with open_hdf5(path, allowance(path.stat().st_size)) as file:
            yield file
    except InputError as error:
        raise InputError(f"{path}: {error}") from error

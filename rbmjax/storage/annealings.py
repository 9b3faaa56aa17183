"""The annealing of a run's final check as .npz, so that later jobs need not repeat it."""

import hashlib
from pathlib import Path
from typing import Any

import jax
import numpy as np

from rbmjax.analysis.equilibrium.annealing.result import Annealed, AnnealingChecks
from rbmjax.core.errors import InputError
from rbmjax.model import RBM
from rbmjax.storage.arrays import read_arrays, save_arrays

_OWN = "visible", "log_weights", "log_z_reverse", "num_steps", "doubt"


def save_annealing(path: Path, model: RBM, annealed: Annealed) -> None:
    arrays = {name: getattr(annealed, name) for name in _OWN} | annealed.checks._asdict()
    save_arrays(path, arrays | {"model": digest_of(model)})


def load_annealing(path: Path, model: RBM) -> Annealed | None:
    """None unless it is there, whole, and of this very model. It can always be made again."""
    names = "model", *_OWN, *AnnealingChecks._fields
    try:
        arrays = read_arrays(path, names, "an annealing")
    except (FileNotFoundError, InputError):
        return None
    if arrays.keys() != set(names) or arrays["model"] != digest_of(model):
        return None
    found: dict[str, Any] = {name: x if x.ndim else x.item() for name, x in arrays.items()}
    checks = AnnealingChecks(*(found[name] for name in AnnealingChecks._fields))
    return Annealed(**{name: found[name] for name in _OWN}, checks=checks)


def digest_of(model: RBM) -> str:
    return hashlib.sha256(
        b"".join(np.asarray(x).tobytes() for x in jax.tree.leaves(model))
    ).hexdigest()

"""Models, couplings and samples as plain NumPy files."""

from collections.abc import Iterable
from dataclasses import astuple
from pathlib import Path
from typing import Any

import numpy as np

from rbmjax.analysis import Couplings
from rbmjax.core.errors import InputError
from rbmjax.data.formats.archives import DAMAGE
from rbmjax.data.formats.limits import allowance
from rbmjax.data.formats.npy import Arrays, read_npy
from rbmjax.data.sites.identity import KEYS, Sites
from rbmjax.model import RBM, as_dense
from rbmjax.released import forward
from rbmjax.storage.atomic import PathName, check_output, write_atomically
from rbmjax.storage.parameters import (
    NAMES,
    OF_KINDS,
    OF_SITES,
    arrays_of_kind,
    arrays_of_sites,
    from_arrays,
    from_stretches,
    require_storable,
    with_kind,
    with_sites,
)

__getattr__ = forward(__name__)


def save_array(path: PathName, array: np.ndarray) -> None:
    """Write one array as .npy."""
    check_output(path, ".npy")
    with write_atomically(path) as file:
        np.save(file, array, allow_pickle=False)


def write_model(
    path: PathName, model: RBM, sites: Sites | None = None, compact: bool = False
) -> None:
    """A local model has its `stretches` noted. With `compact`, its zeros are left out."""
    require_storable(model, "a model file")
    letters: dict[str, Any] = {"alphabet": model.units.alphabet} if model.units.alphabet else {}
    letters |= arrays_of_kind(model) | arrays_of_sites(model)
    if model.is_local:
        letters["stretches"] = astuple(model.wiring)
    model = model if compact else as_dense(model)
    if sites is not None and sites.count + len(sites.labels) != model.num_visible:
        raise InputError(f"the model has {model.num_visible:,} visible units, not {sites}")
    save_arrays(path, {name: getattr(model, name) for name in NAMES} | letters | _arrays(sites))


def read_sites(path: PathName, num_units: int) -> Sites | None:
    """Those in an .npz, of a model with so many visible units."""
    arrays = read_arrays(path, KEYS, "whole")
    try:
        return Sites.from_arrays(arrays, num_units) if arrays else None
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _arrays(sites: Sites | None) -> dict[str, np.ndarray]:
    return {} if sites is None else sites.to_arrays()


def save_couplings(path: PathName, couplings: Couplings, sites: Sites | None = None) -> None:
    """Write `fields`, `pairs`, `contact_scores`, those of the sets, their error and any `sites`."""
    arrays = {name: getattr(couplings, name) for name in ("gauge", "fields", "error")}
    arrays |= _arrays(sites)
    if couplings.pairs is not None:
        arrays["pairs"] = couplings.pairs
    arrays["contact_scores" if couplings.fields.ndim > 1 else "norms"] = couplings.scores
    spreads = (f"{name}_spread" for name in ("fields", "pairs", "scores"))
    arrays |= {x: spread for x in spreads if (spread := getattr(couplings, x, None)) is not None}
    for order, (members, values) in couplings.sets.items():
        arrays |= {f"sites_{order}": members, f"couplings_{order}": values}
    save_arrays(path, arrays)


def read_array(path: PathName) -> np.ndarray:
    """Read one .npy array, such as directions or sample weights."""
    try:
        with Path(path).open("rb") as file:
            return read_npy(file, Path(path).stat().st_size)
    except DAMAGE as error:
        raise InputError(f"{path} cannot be read as .npy: {error}") from error


def read_arrays(path: PathName, names: Iterable[str], kind: str) -> dict[str, np.ndarray]:
    """Those of the `names` that an .npz has. `kind` says what the file should be."""
    content = Path(path).read_bytes()
    try:
        arrays = Arrays(content, allowance(len(content)))
        return {name: arrays[name] for name in names if name in arrays}
    except DAMAGE as error:
        raise InputError(f"{path} is not {kind}: {error}") from error


def read_model(path: PathName, compact: bool = False) -> RBM:
    """With `compact`, a local model keeps its wiring."""
    names = *NAMES, "alphabet", "stretches", *OF_KINDS, *OF_SITES
    arrays = read_arrays(path, names, "a run folder, an .h5 or a model .npz")
    if absent := [name for name in NAMES if name not in arrays]:
        raise InputError(f"{path} has no array '{absent[0]}', so it is not a model")
    try:
        letters = "".join(arrays.pop("alphabet", np.array("")).astype(str).ravel())
        build = from_stretches if "stretches" in arrays else from_arrays
        of_kind = {name: arrays.pop(name) for name in (*OF_KINDS, *OF_SITES) if name in arrays}
        model = with_sites(with_kind(build(**arrays, alphabet=letters), of_kind), of_kind)
    except ValueError as error:
        raise InputError(f"{path}: {error}") from error
    return model if compact else as_dense(model)


def save_arrays(path: PathName, arrays: dict[str, Any]) -> None:
    check_output(path, ".npz")
    with write_atomically(path) as file:
        np.savez(file, **arrays)

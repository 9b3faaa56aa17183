"""The last states of a run, from which it can go on."""

import hashlib
import json
import shutil
from pathlib import Path
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np

from rbmjax.core.errors import InputError
from rbmjax.storage.atomic import (
    PARTIAL_SUFFIX,
    entries,
    make_folder,
    partial_beside,
    sync_folder,
    sync_tree,
)

KEPT = 2
Arrays = dict[str, np.ndarray]
TreeT = TypeVar("TreeT")

_EMPTY = "empty_arrays"  # Orbax cannot store them, so the record has their shapes.
_UNFINISHED = PARTIAL_SUFFIX, ".orbax-checkpoint-tmp"
_ADDED = "estimator-anchor-", "estimator-jumps-"  # Earlier formats lack them: they start afresh.


class Checkpoints:
    """The last `KEPT` states of a run, each with a JSON record.

    Neither a kill nor a power cut spoils a saved one. Of several processes, one saves the whole
    state, and each loads it.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @property
    def ages(self) -> list[int]:
        """The latest comes first."""
        names = (entry.name for entry in entries(self._folder))
        return sorted((int(name) for name in names if name.isdecimal()), reverse=True)

    def save(self, age: int, state: Any, record: dict[str, Any]) -> None:
        """Older ones go only when all of this one is on the disk."""
        from rbmjax.storage import orbax_folder  # Orbax is slow to import.

        leaves = _named(state)
        arrays = {name: np.asarray(_bits(leaf)) for name, leaf in leaves.items() if leaf.size}
        record = record | {_EMPTY: {name: x.shape for name, x in leaves.items() if not x.size}}
        make_folder(self._folder)
        partial = partial_beside(final := self._folder / str(age))
        try:
            metadata = {"record": record, "digest": _digest(arrays, record)}
            orbax_folder.write(partial, arrays, metadata)
            sync_tree(partial)
            partial.rename(final)
            sync_folder(self._folder)
            for older in self.ages[KEPT:]:  # Renamed first, so that none is ever seen in part.
                (self._folder / str(older)).rename(partial_beside(final))
        finally:
            for entry in entries(self._folder):
                if entry.name.endswith(_UNFINISHED):
                    shutil.rmtree(entry, ignore_errors=True)  # The next save tries again.

    def load(self, template: TreeT) -> tuple[TreeT, dict[str, Any], list[int]]:
        """The latest sound state, its record, and the ages of the damaged ones after it.

        `template` gives the structure, and shapes are as saved.
        """
        ages = self.ages
        for count, age in enumerate(ages):
            if (found := self._read(age)) is not None:
                arrays, record = found
                return _restore(template, arrays, record.pop(_EMPTY, None)), record, ages[:count]
        raise InputError(
            f"every checkpoint in {self._folder} is damaged. The models of the run are apart from "
            "them: start a new run from the last one with --initial"
        )

    def set_aside(self, age: int) -> None:
        """Move a checkpoint out of sight, so that its age can be saved again."""
        make_folder(aside := self._folder.with_name("damaged"))
        (self._folder / str(age)).rename(aside / f"{age}-{len(entries(aside))}")
        sync_folder(self._folder)

    def _read(self, age: int) -> tuple[Arrays, dict[str, Any]] | None:
        from rbmjax.storage import orbax_folder

        match orbax_folder.read(self._folder / str(age)):
            case arrays, {"record": record, "digest": digest} if digest == _digest(arrays, record):
                return arrays, record
        return None


def _digest(arrays: Arrays, record: dict[str, Any]) -> str:
    """Orbax itself would not notice every changed byte."""
    digest = hashlib.sha256(json.dumps(record, sort_keys=True).encode())
    for name in sorted(arrays):
        digest.update(name.encode() + np.asarray(arrays[name]).tobytes())
    return digest.hexdigest()


def _restore(template: TreeT, arrays: Arrays, empty: dict[str, list[int]] | None) -> TreeT:
    leaves = _named(template)
    for part in _ADDED:
        if not any(name.startswith(part) for name in arrays):
            arrays = arrays | {k: np.asarray(x) for k, x in leaves.items() if k.startswith(part)}
    if empty is None:  # A record need not list them.
        empty = {name: list(x.shape) for name, x in leaves.items() if not x.size}
    if unmatched := leaves.keys() ^ (arrays.keys() | empty.keys()):
        raise InputError(
            "the checkpoint was made with another optimiser or estimator: "
            f"{', '.join(sorted(unmatched)[:3])} is in one state and not in the other"
        )
    restored = [
        _like(leaf, arrays[name]) if name in arrays else jnp.zeros(empty[name], leaf.dtype)
        for name, leaf in leaves.items()
    ]
    return jax.tree.unflatten(jax.tree.structure(template), restored)


def _named(tree: Any) -> dict[str, jax.Array]:
    """Leaves go by their paths, so that a checkpoint needs none of our classes to be read."""
    leaves: dict[str, jax.Array] = {}
    for path, leaf in jax.tree.leaves_with_path(tree):
        name = jax.tree_util.keystr(path, simple=True, separator="-")
        # The keys of a user's dicts can spell one name twice, and Orbax drops a final slash.
        while name in leaves or name.endswith("/"):
            name += "#"
        leaves[name] = jnp.asarray(leaf)
    return leaves


def _is_key(leaf: jax.Array) -> bool:
    return jnp.issubdtype(leaf.dtype, jax.dtypes.prng_key)


def _bits(leaf: jax.Array) -> jax.Array:
    return jax.random.key_data(leaf) if _is_key(leaf) else leaf


def _like(leaf: jax.Array, saved: np.ndarray) -> jax.Array:
    if _is_key(leaf):
        return jax.random.wrap_key_data(jnp.asarray(saved), impl=jax.random.key_impl(leaf))
    if saved.dtype != leaf.dtype:
        raise InputError(
            f"the checkpoint holds {saved.dtype} where this process would use {leaf.dtype}: "
            "resume with the same setting of jax_enable_x64"
        )
    return jnp.asarray(saved)

"""Checkpoints on Orbax. No other module imports it."""

import hashlib
import json
import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from orbax.checkpoint import v1 as ocp

from rbmjax.core.errors import InputError

KEPT = 2
TreeT = TypeVar("TreeT")


class Checkpoints:
    """The last `KEPT` states of a run, each with a JSON record. A kill never spoils a saved one.

    Several processes save and load together, and each passes the whole state.
    """

    def __init__(self, checkpointer: Any, folder: Path) -> None:
        self._checkpointer, self._folder = checkpointer, folder

    @property
    def is_empty(self) -> bool:
        return self._checkpointer.latest is None

    def save(self, age: int, state: Any, record: dict[str, Any]) -> None:
        # Leaves go by their paths, so that a checkpoint needs none of our classes to be read.
        # Orbax cannot store empty arrays, which the template has anyway.
        arrays = {name: np.asarray(_bits(leaf)) for name, leaf in _named(state) if leaf.size}
        metadata = {"record": record, "digest": _digest(arrays, record)}
        try:
            is_saved = self._checkpointer.save(age, arrays, force=True, custom_metadata=metadata)
        except ValueError as error:  # What TensorStore makes of a failed write.
            if code := re.search(r"os_error_code='(\d+)'", str(error)):
                raise OSError(int(code[1]), os.strerror(int(code[1]))) from error
            raise
        if not is_saved:
            raise RuntimeError(f"Orbax did not save update {age}")

    def load(self, template: TreeT) -> tuple[TreeT, dict[str, Any], list[int]]:
        """The latest sound state, its record, and the ages of the damaged ones after it.

        `template` gives the structure, and shapes are as saved.
        """
        ages = sorted((saved.step for saved in self._checkpointer.checkpoints), reverse=True)
        for count, age in enumerate(ages):
            if (found := self._read(age)) is not None:
                return _restore(template, found[0]), found[1], ages[:count]
        raise InputError(
            f"every checkpoint in {self._folder} is damaged. The models of the run are apart from "
            "them: start a new run from the last one with --initial"
        )

    def set_aside(self, age: int) -> None:
        """Move a checkpoint out of Orbax's sight, so that its age can be saved again."""
        aside = self._folder.with_name("damaged")
        aside.mkdir(exist_ok=True)
        (self._folder / str(age)).rename(aside / f"{age}-{len(list(aside.iterdir()))}")

    def reload(self) -> None:
        self._checkpointer.reload()

    def _read(self, age: int) -> tuple[dict[str, np.ndarray], dict[str, Any]] | None:
        try:
            arrays = self._checkpointer.load(age)
            metadata = self._checkpointer.metadata(age).custom_metadata
            is_sound = metadata["digest"] == _digest(arrays, metadata["record"])
        except PermissionError:
            raise
        except Exception:  # Orbax has no one type for a file that is missing or garbled.
            return None
        return (arrays, metadata["record"]) if is_sound else None


@contextmanager
def open_checkpoints(folder: Path) -> Iterator[Checkpoints]:
    checkpointer = ocp.training.Checkpointer(
        folder.resolve(),
        preservation_policy=ocp.training.preservation_policies.LatestN(KEPT),
        cleanup_tmp_directories=True,
    )
    # A failed save is raised by `save`. Orbax would also log pages on it, and raise it on closing.
    logger = logging.getLogger("absl")
    was_disabled, logger.disabled = logger.disabled, True
    try:
        yield Checkpoints(checkpointer, folder)
    finally:
        with suppress(ValueError, OSError):
            checkpointer.close()
        logger.disabled = was_disabled


def _digest(arrays: dict[str, np.ndarray], record: dict[str, Any]) -> str:
    """Orbax itself would not notice every changed byte."""
    digest = hashlib.sha256(json.dumps(record, sort_keys=True).encode())
    for name in sorted(arrays):
        digest.update(name.encode() + np.asarray(arrays[name]).tobytes())
    return digest.hexdigest()


def _restore(template: TreeT, arrays: dict[str, np.ndarray]) -> TreeT:
    leaves = _named(template)
    if unmatched := {name for name, leaf in leaves if leaf.size} ^ set(arrays):
        raise InputError(
            "the checkpoint was made with another optimiser or estimator: "
            f"{', '.join(sorted(unmatched)[:3])} is in one state and not in the other"
        )
    restored = [_like(leaf, arrays[name]) if leaf.size else leaf for name, leaf in leaves]
    return jax.tree.unflatten(jax.tree.structure(template), restored)


def _named(tree: Any) -> list[tuple[str, jax.Array]]:
    return [
        (jax.tree_util.keystr(path, simple=True, separator="-"), jnp.asarray(leaf))
        for path, leaf in jax.tree.leaves_with_path(tree)
    ]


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

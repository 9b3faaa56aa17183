"""Checkpoints on Orbax. No other module imports it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from orbax.checkpoint import v1 as ocp

from rbmjax.errors import InputError

KEPT = 2
TreeT = TypeVar("TreeT")


class Checkpoints:
    """The last `KEPT` states of a run, each with a JSON record. A kill never spoils a saved one."""

    def __init__(self, checkpointer: Any) -> None:
        self._checkpointer = checkpointer

    @property
    def is_empty(self) -> bool:
        return self._checkpointer.latest is None

    def save(self, age: int, state: Any, record: dict[str, Any]) -> None:
        # Leaves go by their paths, so that a checkpoint needs none of our classes to be read.
        # Orbax cannot store empty arrays, which the template has anyway.
        arrays = {name: np.asarray(_bits(leaf)) for name, leaf in _named(state) if leaf.size}
        if not self._checkpointer.save(age, arrays, force=True, custom_metadata=record):
            raise RuntimeError(f"Orbax did not save update {age}")

    def load(self, template: TreeT) -> tuple[TreeT, dict[str, Any]]:
        """The latest state and its record. `template` gives the structure; shapes are as saved."""
        arrays, leaves = self._checkpointer.load(), _named(template)
        unmatched = {name for name, leaf in leaves if leaf.size} ^ set(arrays)
        if unmatched:
            raise InputError(
                "the checkpoint was made with another optimiser or estimator: "
                f"{', '.join(sorted(unmatched)[:3])} is in one state and not in the other"
            )
        restored = [_like(leaf, arrays[name]) if leaf.size else leaf for name, leaf in leaves]
        state = jax.tree.unflatten(jax.tree.structure(template), restored)
        return state, self._checkpointer.metadata().custom_metadata


@contextmanager
def open_checkpoints(folder: Path) -> Iterator[Checkpoints]:
    with ocp.training.Checkpointer(
        folder.resolve(),
        preservation_policy=ocp.training.preservation_policies.LatestN(KEPT),
        cleanup_tmp_directories=True,
    ) as checkpointer:
        yield Checkpoints(checkpointer)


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

"""Chains in blocks of one size, so that memory is bounded and one program serves any count."""

from typing import Any

import jax
import numpy as np

from rbmjax.core.devices import gather

BLOCK_SIZE = 512
"""The chains that run at a time. It bounds memory, and lets one compilation serve any grid."""


def blocks(count: int, block_size: int) -> list[tuple[np.ndarray, int]]:
    """Split `count` chains into blocks of one size: the indices of each, and how many are its own.

    The last block is filled up with repeats, which the caller drops.
    """
    return [
        (np.arange(first, first + block_size) % count, min(block_size, count - first))
        for first in range(0, count, block_size)
    ]


def take(tree: Any, index: Any) -> Any:
    """Index the leading axis of every leaf, on the host."""
    return jax.tree.map(lambda leaf: np.asarray(leaf)[index], gather(tree))


def join(trees: list[Any]) -> Any:
    """Concatenate the leading axis of every leaf, on the host."""
    return jax.tree.map(lambda *leaves: np.concatenate(leaves), *trees)

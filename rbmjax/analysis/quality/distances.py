"""Hamming distances between all pairs of rows, block by block, and what follows from them."""

from collections.abc import Iterator

import numpy as np

from rbmjax.core.errors import InputError

DEFAULT_IDENTITY = 0.8

_BLOCK = 256  # Rows. The words of a block of pairs then fit in a core's cache.


def sequence_weights(rows: np.ndarray, identity: float = DEFAULT_IDENTITY) -> np.ndarray:
    """One over the number of rows that agree with a row at this share of the sites, or more.

    The row itself counts, and a gap agrees with a gap. The sum is the effective number of rows.

    >>> sequence_weights(np.array([[1, 1, 1, 1, 1], [1, 1, 1, 1, 2], [0, 0, 1, 1, 1]])).tolist()
    [0.5, 0.5, 1.0]
    """
    if not 0 <= identity <= 1:
        raise InputError(f"the identity is a share from 0 to 1, not {identity}")
    farthest = int((1 - identity) * np.shape(rows)[1] + 1e-9)
    neighbours = np.ones(len(rows), int)
    for left, right, distances in _distances(rows):
        is_near = distances <= farthest
        neighbours[left] += np.count_nonzero(is_near, axis=1)
        if left != right:
            neighbours[right] += np.count_nonzero(is_near, axis=0)
    return 1 / neighbours


def nearest_distances(
    rows: np.ndarray, others: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """From each row to the nearest of `others`, and the other way round.

    Without `others`, to the nearest other row of the same set.
    """
    forth = np.full(len(rows), np.inf)
    back = forth if others is None else np.full(len(others), np.inf)
    for left, right, distances in _distances(rows, others):
        forth[left] = np.minimum(forth[left], distances.min(1))
        back[right] = np.minimum(back[right], distances.min(0))
    return forth, back


def _distances(
    rows: np.ndarray, others: np.ndarray | None = None
) -> Iterator[tuple[slice, slice, np.ndarray]]:
    """Within one set, each pair of blocks comes once, and a row is very far from itself."""
    depth = max(int(np.max(x)).bit_length() for x in (rows, others, 1) if x is not None)
    first = _bit_planes(rows, depth)
    second = first if others is None else _bit_planes(others, depth)
    for top in range(0, first.shape[-1], _BLOCK):
        for start in range(top if others is None else 0, second.shape[-1], _BLOCK):
            left, right = slice(top, top + _BLOCK), slice(start, start + _BLOCK)
            x, y = first[..., left, None], second[..., right]
            distances = np.zeros((x.shape[2], y.shape[2]), np.int32)
            for own, other in zip(x, y, strict=True):
                differs = own[0] ^ other[0]
                for plane in range(1, depth):
                    differs |= own[plane] ^ other[plane]
                distances += np.bitwise_count(differs)
            if others is None and left == right:
                np.fill_diagonal(distances, np.iinfo(np.int32).max)
            yield left, right, distances


def _bit_planes(rows: np.ndarray, depth: int) -> np.ndarray:
    """(words, depth, rows): one bit of the colours of 64 sites in each word."""
    rows = np.pad(np.ascontiguousarray(rows, np.uint8), [(0, 0), (0, -np.shape(rows)[1] % 64)])
    planes = [np.packbits(rows >> bit & 1, axis=1).view(np.uint64) for bit in range(depth)]
    return np.ascontiguousarray(np.transpose(planes, (2, 0, 1)))

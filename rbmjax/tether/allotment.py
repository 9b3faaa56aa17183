"""Share out a round's sweeps among the windows, so that they lower the error the most.

A window that has had n sweeps adds c/n to the variance of the masses. For a given sum of the n,
the variance is least if n grows as √c. On a bridge between modes, c is thousands of times larger
than elsewhere.
"""

import numpy as np

_FEWEST = 8  # Sweeps, below which a block is not worth its start.
_MOST_GROWTH = 3  # Times what a window has had, since its c is known only roughly.


def allot(
    shares: np.ndarray, done: np.ndarray, goal: float, most: float, per_block: int
) -> tuple[np.ndarray, np.ndarray]:
    """Windows, and further sweeps for each that leave the share `goal` of the variance.

    `shares` are the c/n, and `done` the n. The sweeps are equal within blocks of `per_block`
    windows, the longest come first, and their sum is about `most` at most.

    >>> allot(np.array([0, 9, 4]), np.full(3, 100), 5 / 13, 10**6, 1)  # 300 in all, and 200
    (array([1, 2]), array([200, 100]))
    """
    done = np.maximum(done, 1)
    costs = (np.nan_to_num(shares) + 1e-30) * done
    roots, ceiling = np.sqrt(costs), _MOST_GROWTH * np.maximum(done, _FEWEST)
    low, high = np.log((done / roots).min()), np.log(((done + ceiling) / roots).max())
    for _ in range(40):
        more = np.clip(np.exp(middle := (low + high) / 2) * roots - done, 0, ceiling)
        is_enough = (costs / (done + more)).sum() <= goal * (costs / done).sum()
        low, high = (low, middle) if is_enough or more.sum() > most else (middle, high)
    order = np.lexsort((-costs / done**2, -more))
    starts = np.arange(0, len(order), per_block)
    sweeps = np.add.reduceat(more[order], starts) / np.diff(starts, append=len(order))
    sweeps[0] = max(sweeps[0], _FEWEST)
    sweeps = np.repeat(np.rint(sweeps[sweeps >= _FEWEST]).astype(int), per_block)[: len(order)]
    return order[: len(sweeps)], sweeps

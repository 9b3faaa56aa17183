"""Hold several chains in every window, and measure the mean force."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array

from rbmjax.tether.kernel import (
    BLOCK_SIZE,
    Kernel,
    Record,
    Tether,
    blocks,
    join,
    take,
    time_average,
)
from rbmjax.tether.windows import Windows


class Ensemble(NamedTuple):
    """R replicas of K windows, one chain each. Chain ``r * K + k`` is replica r of window k.

    Replicas are independent, and their scatter gives the errors. The first and the second half of
    them should come from different starts: the verdict compares the two.
    """

    directions: np.ndarray
    windows: Windows
    chains: Any  # The kernel's state, for R * K chains.

    @property
    def num_chains(self) -> int:
        return len(jax.tree.leaves(self.chains)[0])

    @property
    def num_replicas(self) -> int:
        return self.num_chains // self.windows.num_windows

    def tether(self, chain_numbers: np.ndarray) -> Tether:
        centers = self.windows.centers[chain_numbers % self.windows.num_windows]
        return Tether(self.directions, centers, self.windows.stiffness)


class Measurement(NamedTuple):
    """Each chain's means over `num_sweeps` sweeps, of shape (R, K, dims), and how far it moved."""

    force: np.ndarray
    offset: np.ndarray  # m − m̂
    offset_squared: np.ndarray
    moved: np.ndarray  # (R, K): the share of a chain's entries that changed.
    apart: np.ndarray  # (R, K): the share in which its end differs from another replica's start.
    num_sweeps: int


def measure(
    key: Array,
    kernel: Kernel,
    params: Any,
    ensemble: Ensemble,
    num_sweeps: int,
    block_size: int = BLOCK_SIZE,
) -> tuple[Ensemble, Measurement]:
    """Advance every chain by `num_sweeps` sweeps, and average over all of them."""
    parts = sweep_blocks(key, kernel, params, ensemble, num_sweeps, _record_force, block_size)
    chains, means = join([part for _, part in parts])
    shape = ensemble.num_replicas, ensemble.windows.num_windows
    force, offset, offset_squared = (x.astype(np.float64).reshape(*shape, -1) for x in means)
    others = take(ensemble.chains, np.roll(np.arange(ensemble.num_chains), shape[1]))
    moved, apart = (_difference(chains, old).reshape(shape) for old in (ensemble.chains, others))
    measurement = Measurement(force, offset, offset_squared, moved, apart, num_sweeps)
    return ensemble._replace(chains=chains), measurement


def pool(measurements: list[Measurement]) -> Measurement:
    """The mean over successive measurements of the same chains."""
    lengths = [measurement.num_sweeps for measurement in measurements]
    force, offset, offset_squared = (
        np.average([measurement[i] for measurement in measurements], 0, lengths) for i in range(3)
    )
    longest = measurements[np.argmax(lengths)]
    return Measurement(force, offset, offset_squared, longest.moved, longest.apart, sum(lengths))


def sweep_blocks(
    key: Array,
    kernel: Kernel,
    params: Any,
    ensemble: Ensemble,
    num_sweeps: int,
    record: Record,
    block_size: int,
    chain_numbers: np.ndarray | None = None,
) -> Iterator[tuple[np.ndarray, tuple[Any, Any]]]:
    """Yield, block by block, chain numbers with their last states and their means of `record`.

    A chain that `chain_numbers` lists several times gives as many independent continuations.
    """
    numbers = np.arange(ensemble.num_chains) if chain_numbers is None else chain_numbers
    for block, (index, own) in enumerate(blocks(len(numbers), block_size)):
        chosen = numbers[index]
        state, tether = take(ensemble.chains, chosen), ensemble.tether(chosen)
        block_key = jax.random.fold_in(key, block)
        result = time_average(block_key, kernel, params, state, tether, num_sweeps, record)
        yield chosen[:own], take(result, slice(own))


def _record_force(params: Any, state: Any, info: Any, tether: Tether) -> tuple[Array, ...]:
    offset = info.order - tether.center
    return info.force, offset, offset**2


def _difference(chains: Any, others: Any) -> np.ndarray:
    def share(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return (a != np.asarray(b)).reshape(len(a), -1).mean(1)

    return np.mean(jax.tree.leaves(jax.tree.map(share, chains, others)), 0)

"""Hold several chains in every window, and measure the mean force."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array

from rbmjax.core.blocks import BLOCK_SIZE, blocks, join, take
from rbmjax.core.devices import gather
from rbmjax.tether.kernel import Kernel, Record, Tether, time_average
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

    def chain_numbers(self, window_numbers: np.ndarray) -> np.ndarray:
        """Those of all replicas of these windows, replica by replica."""
        replicas = np.arange(self.num_replicas)[:, None]
        return (replicas * self.windows.num_windows + window_numbers).ravel()

    def tether(self, chain_numbers: np.ndarray) -> Tether:
        centers = self.windows.centers[chain_numbers % self.windows.num_windows]
        return Tether(self.directions, centers, self.windows.stiffness)


class Measurement(NamedTuple):
    """Each chain's means, of shape (R, K, dims), and how far it moved in the last stretch."""

    force: np.ndarray
    offset: np.ndarray  # m − m̂
    offset_squared: np.ndarray
    moved: np.ndarray  # (R, K): the share of a chain's entries that changed.
    apart: np.ndarray  # (R, K): the share in which its end differs from another replica's start.
    num_sweeps: np.ndarray  # (K,): that the means are over.

    @classmethod
    def empty(cls, ensemble: Ensemble) -> "Measurement":
        means = np.zeros((ensemble.num_replicas, *ensemble.windows.cells.shape))
        shares = means[..., 0]
        return cls(means, means, means, shares, shares, np.zeros(means.shape[1], int))


def measure(
    key: Array,
    kernel: Kernel,
    params: Any,
    ensemble: Ensemble,
    num_sweeps: int,
    block_size: int = BLOCK_SIZE,
) -> tuple[Ensemble, Measurement]:
    """Advance every chain by `num_sweeps` sweeps, and average over all of them."""
    every, empty = np.arange(ensemble.windows.num_windows), Measurement.empty(ensemble)
    return measure_more(key, kernel, params, ensemble, empty, every, num_sweeps, block_size)


def measure_more(
    key: Array,
    kernel: Kernel,
    params: Any,
    ensemble: Ensemble,
    earlier: Measurement,
    chosen: np.ndarray,
    num_sweeps: int,
    block_size: int = BLOCK_SIZE,
) -> tuple[Ensemble, Measurement]:
    """Advance the chains of the `chosen` windows, and add that to the `earlier` measurement.

    A sweep counts in proportion to its number, so that the start is forgotten as a window ages.
    """
    numbers, shape = ensemble.chain_numbers(chosen), (ensemble.num_replicas, len(chosen))
    begun = list(
        _begin_blocks(key, kernel, params, ensemble, num_sweeps, _record_force, block_size, numbers)
    )
    # One transfer, so that the device goes from block to block without waiting for the host.
    results = jax.device_get(gather([result for _, result in begun]))
    ends, means = take(join(results), slice(len(numbers)))
    done = earlier.num_sweeps[chosen]
    novelty = (1 - (done / (done + num_sweeps)) ** 2)[:, None]

    def replaced(old: Any, index: Any, new: Any) -> np.ndarray:
        result = np.array(old)
        result[index] = new
        return result

    where = slice(None), chosen
    force, offset, squared = (
        replaced(old, where, (1 - novelty) * old[where] + novelty * new.reshape(*shape, -1))
        for old, new in zip(earlier[:3], means, strict=True)
    )
    moved, apart = (
        replaced(
            0 * earlier.moved, where, _difference(ends, take(ensemble.chains, n)).reshape(shape)
        )
        for n in (numbers, np.roll(numbers, len(chosen)))
    )
    chains = jax.tree.map(lambda old, new: replaced(old, numbers, new), ensemble.chains, ends)
    total = replaced(earlier.num_sweeps, chosen, done + num_sweeps)
    return ensemble._replace(chains=chains), Measurement(
        force, offset, squared, moved, apart, total
    )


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
    work = key, kernel, params, ensemble, num_sweeps, record, block_size, numbers
    for own, result in _begin_blocks(*work):
        yield own, take(result, slice(len(own)))


def _begin_blocks(
    key: Array,
    kernel: Kernel,
    params: Any,
    ensemble: Ensemble,
    num_sweeps: int,
    record: Record,
    block_size: int,
    numbers: np.ndarray,
) -> Iterator[tuple[np.ndarray, tuple[Any, Any]]]:
    """The results stay on the device, and the last one is filled up with repeats."""
    for block, (index, own) in enumerate(blocks(len(numbers), block_size)):
        chosen = numbers[index]
        state, tether = take(ensemble.chains, chosen), ensemble.tether(chosen)
        block_key = jax.random.fold_in(key, block)
        result = time_average(block_key, kernel, params, state, tether, num_sweeps, record)
        yield chosen[:own], result


def _record_force(params: Any, state: Any, info: Any, tether: Tether) -> tuple[Array, ...]:
    offset = info.order - tether.center
    return info.force, offset, offset**2


def _difference(chains: Any, others: Any) -> np.ndarray:
    def share(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        is_real = a.dtype.kind == "f"  # Such entries always differ, so their distance counts.
        gaps = (a - np.asarray(b)) ** 2 / (2 * a.var(0) + 1e-30) if is_real else a != np.asarray(b)
        return gaps.reshape(len(a), -1).mean(1)

    return np.mean(jax.tree.leaves(jax.tree.map(share, chains, others)), 0)

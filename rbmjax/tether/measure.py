"""Hold several chains in every window, and measure the mean force."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from rbmjax.core.blocks import BLOCK_SIZE, blocks, join, take
from rbmjax.core.devices import gather, replicate
from rbmjax.core.together import run_together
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

    def on_host(self) -> "Ensemble":
        return self._replace(chains=take(self.chains, slice(None)))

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
    ends, found = measure_more(key, kernel, params, ensemble, empty, every, num_sweeps, block_size)
    return ends.on_host(), found


def measure_more(
    key: Array,
    kernel: Kernel,
    params: Any,
    ensemble: Ensemble,
    earlier: Measurement,
    chosen: np.ndarray,
    num_sweeps: int | np.ndarray,
    block_size: int = BLOCK_SIZE,
) -> tuple[Ensemble, Measurement]:
    """Advance the chains of the `chosen` windows, and add that to the `earlier` measurement.

    Each window may have its own `num_sweeps`, of which a block makes the largest. A sweep counts as
    the root of its number, so that the start is forgotten as a window ages. The chains stay on the
    device, and their means come to the host in one transfer.
    """
    table = ensemble.chain_numbers(chosen).reshape(-1, len(chosen)).T  # (windows, replicas)
    numbers, others = table.ravel(), np.roll(table, 1, axis=1).ravel()
    lengths = np.repeat(np.broadcast_to(num_sweeps, len(chosen)), table.shape[1])
    cuts = blocks(len(numbers), block_size)
    before = jax.tree.map(jnp.asarray, ensemble.chains)
    calls = (
        {
            "key": jax.random.fold_in(key, block),
            "params": params,
            "state": _fetch(before, numbers[index]),
            "tether": ensemble.tether(numbers[index]),
            "num_sweeps": int(lengths[index[:count]].max()),
        }
        for block, (index, count) in enumerate(cuts)
    )
    results = run_together(time_average, calls, kernel=kernel, record=_record_force)
    chains, found = _copy(before), []
    for (index, count), (ends, means) in zip(cuts, results, strict=True):
        chains, *distances = _store(chains, before, ends, numbers[index], others[index], count)
        found.append((*means, *distances))
    *means, moved, apart = (
        x[: table.size].reshape(*table.shape, *x.shape[1:]).swapaxes(0, 1)
        for x in join(jax.device_get(gather(found)))
    )
    done = earlier.num_sweeps[chosen]
    novelty = (1 - (done / (done + num_sweeps)) ** 1.5)[:, None]

    def replaced(old: Any, index: Any, new: Any) -> np.ndarray:
        result = np.array(old)
        result[index] = new
        return result

    where = slice(None), chosen
    force, offset, squared = (
        replaced(old, where, (1 - novelty) * old[where] + novelty * new)
        for old, new in zip(earlier[:3], means, strict=True)
    )
    moved, apart = (replaced(0 * earlier.moved, where, x) for x in (moved, apart))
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
    for block, (index, own) in enumerate(blocks(len(numbers), block_size)):
        chosen = numbers[index]
        state, tether = take(ensemble.chains, chosen), ensemble.tether(chosen)
        block_key = jax.random.fold_in(key, block)
        result = time_average(block_key, kernel, params, state, tether, num_sweeps, record)
        yield chosen[:own], take(result, slice(own))


def _record_force(params: Any, state: Any, info: Any, tether: Tether) -> tuple[Array, ...]:
    offset = info.order - tether.center
    return info.force, offset, offset**2


@jax.jit
def _copy(chains: Any) -> Any:
    return replicate(jax.tree.map(jnp.copy, chains))


@jax.jit
def _fetch(chains: Any, numbers: Array) -> Any:
    return jax.tree.map(lambda leaf: leaf[numbers], chains)


@partial(jax.jit, donate_argnames="chains")
def _store(
    chains: Any, before: Any, ends: Any, numbers: Array, others: Array, count: int
) -> tuple[Any, Array, Array]:
    """Put the first `count` ends in place. Also gives their distances from two sets of starts."""

    def put(leaf: Array, new: Array) -> Array:
        places = jnp.where(jnp.arange(len(numbers)) < count, numbers, len(leaf))
        return leaf.at[places].set(new.astype(leaf.dtype), mode="drop")

    moved, apart = (_difference(ends, _fetch(before, x)) for x in (numbers, others))
    return replicate(jax.tree.map(put, chains, ends)), moved, apart


def _difference(chains: Any, others: Any) -> Array:
    def share(a: Array, b: Array) -> Array:
        # Real entries always differ, so their distance counts.
        is_real = jnp.issubdtype(a.dtype, jnp.floating)
        gaps = (a - b) ** 2 / (2 * a.var(0) + 1e-30) if is_real else a != b
        return gaps.reshape(len(a), -1).mean(1)

    return jnp.stack(jax.tree.leaves(jax.tree.map(share, chains, others))).mean(0)

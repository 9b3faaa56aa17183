"""Undo the tether: averages and samples of the free model, from a profile."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import jax
import numpy as np
from jax import Array

from rbmjax.core.blocks import BLOCK_SIZE, join, take
from rbmjax.core.estimate import Estimate, jackknife_error
from rbmjax.core.stream import host_generator
from rbmjax.tether.kernel import Kernel, Tether, record_nothing
from rbmjax.tether.measure import sweep_blocks
from rbmjax.tether.profile import Profile


@dataclass(frozen=True)
class _Observed:
    """The record of an observable. Equal records share one compiled loop of sweeps.

    The `program` to which it lowers is compared too, since a function may read a variable that has
    changed since the last call.
    """

    observable: Callable[[Any], Any] = field(hash=False)
    program: str = field(repr=False)

    def __call__(self, params: Any, state: Any, info: Any, tether: Tether) -> Any:
        return jax.vmap(self.observable)(state)


def average(
    key: Array,
    kernel: Kernel,
    params: Any,
    profile: Profile,
    observable: Callable[[Any], Any],
    num_sweeps: int = 50,
    block_size: int = BLOCK_SIZE,
) -> Estimate:
    """⟨O⟩ = Σ p(m̂) ⟨O⟩_m̂, from `num_sweeps` more sweeps of the profile's chains.

    `observable` is a JAX function from one chain's state to an array or a pytree; the value and
    the error have its structure. The error includes that of p(m̂). Memory grows as `block_size`
    times the size of the observable. A second call with the same function compiles nothing.
    """
    num_replicas, num_windows = profile.jackknife.shape
    # Row 0 uses all replicas, and row 1 + r leaves out replica r.
    probability = np.exp(np.vstack([profile.log_probability, profile.jackknife]))
    share = np.vstack([np.ones(num_replicas), 1 - np.eye(num_replicas)])
    share /= share.sum(1, keepdims=True)
    needed = np.flatnonzero(np.tile(probability.max(0) > 0, num_replicas))

    ensemble, totals = profile.ensemble, None
    lowered = jax.jit(jax.vmap(observable)).lower(take(ensemble.chains, slice(1)))
    record = _Observed(observable, lowered.as_text())
    parts = sweep_blocks(key, kernel, params, ensemble, num_sweeps, record, block_size, needed)
    for numbers, (_, means) in parts:
        replica, window = np.divmod(numbers, num_windows)
        weights = share[:, replica] * probability[:, window]
        part = jax.tree.map(lambda x, weights=weights: np.tensordot(weights, x, 1), means)
        totals = part if totals is None else jax.tree.map(np.add, totals, part)
    value = jax.tree.map(lambda total: total[0], totals)
    error = jax.tree.map(lambda total: jackknife_error(total[1:]), totals)
    return Estimate(value, error, profile.verdict)


def generate(
    key: Array,
    kernel: Kernel,
    params: Any,
    profile: Profile,
    num_samples: int,
    num_sweeps: int = 50,
    block_size: int = BLOCK_SIZE,
) -> Any:
    """States of the free model, or of its region if the profile is restricted to one.

    Each sample draws a window by inverse sampling of p(m̂), and relaxes a chain of its own there
    for `num_sweeps` sweeps. It starts from one of the window's chains, which are in equilibrium.
    """
    pick_key, sweep_key = jax.random.split(key)
    rng, ensemble = host_generator(pick_key), profile.ensemble
    cumulative = np.cumsum(profile.probability)
    window = np.searchsorted(cumulative, rng.random(num_samples) * cumulative[-1], side="right")
    numbers = rng.integers(ensemble.num_replicas, size=num_samples) * len(cumulative) + window
    parts = sweep_blocks(
        sweep_key, kernel, params, ensemble, num_sweeps, record_nothing, block_size, numbers
    )
    return join([states for _, (states, _) in parts])

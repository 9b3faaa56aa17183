"""Follow the likelihood along training, and stop when that of a validation part falls."""

from collections.abc import Mapping, Sequence

import jax
import numpy as np
from jax import Array

from rbmjax.analysis.equilibrium.annealing import AnnealingConfig, anneal, forward
from rbmjax.analysis.equilibrium.plain_annealing import (
    PlainAnnealingConfig,
    anneal_plainly,
    is_long,
)
from rbmjax.analysis.labels import marginal_free_energies
from rbmjax.core.errors import InputError
from rbmjax.core.estimate import log_mean
from rbmjax.model import RBM, Units, sketch
from rbmjax.modes.clusters import Clusters, find_clusters
from rbmjax.modes.mixtures import complete

_MOST_ROWS = 2000
_NUM_CHAINS, _NUM_STEPS = 512, 30
_QUICK = AnnealingConfig(num_components=8, num_steps=100, effort=0.03)
_QUICK_AND_PLAIN = PlainAnnealingConfig(effort=1 / 16)
_PATIENCE = 3  # Times the best age. The likelihood can rest for long before it rises again.
_EARLIEST = 100  # Updates.


class Monitor:
    """Rough log-likelihoods of named sets of rows, each in a fraction of a second.

    ln Z comes from a short annealing that starts in the `clusters` of the training `rows`, with
    chains of its own. It misses a mode far from the data, and the likelihoods are then too high.
    """

    def __init__(
        self,
        units: Units,
        rows: np.ndarray,
        sets: Mapping[str, np.ndarray],
        clusters: Clusters | None = None,
    ) -> None:
        self._rows = _some(rows)
        embedded = units.embed(self._rows)
        self._membership = (clusters or find_clusters(embedded)).partition().membership(embedded)
        self._sets = {name: _some(visible) for name, visible in sets.items()}

    def measure(self, key: Array, model: RBM) -> dict[str, float]:
        """The log-likelihood of each set, under its name, and their shared `log_z_error`."""
        if model.units.is_real:  # Only a whole annealing frees its hidden units.
            annealed = anneal(key, model, self._rows, _QUICK)
            log_z, error = annealed.log_z, annealed.log_z_error
        elif is_long(model):
            annealed = anneal_plainly(key, model, self._rows, _QUICK_AND_PLAIN)
            log_z, error = annealed.log_z, annealed.log_z_error
        else:
            sketch_key, anneal_key = jax.random.split(key)
            mixture = sketch(model, *complete(sketch_key, model, self._rows), self._membership)
            log_weights = forward(anneal_key, model, mixture, _NUM_STEPS, _NUM_CHAINS)[1]
            log_z, error = log_mean(log_weights)
        return log_likelihoods(model, self._sets, log_z) | {"log_z_error": error}


def log_likelihoods(model: RBM, sets: Mapping[str, np.ndarray], log_z: float) -> dict[str, float]:
    """Of each set. Rows without the units of the model's labels are summed over those."""
    return {k: -float(marginal_free_energies(model, x).mean()) - log_z for k, x in sets.items()}


def hold_out(weights: np.ndarray | None, num_rows: int, share: float, seed: int) -> np.ndarray:
    """A mask of the validation part: a random `share` of the rows that have any weight."""
    counted = np.arange(num_rows) if weights is None else np.flatnonzero(weights)
    count = round(share * len(counted))
    if not 0 < count < len(counted):
        raise InputError(f"a validation share of {share} cannot split {len(counted)} rows in two")
    return np.isin(np.arange(num_rows), np.random.default_rng(seed).permutation(counted)[:count])


def age_to_return_to(history: Sequence[Mapping[str, float]], can_wait: bool = True) -> int | None:
    """The best age, once the validation likelihood has clearly been lower for a while after it.

    >>> history = [
    ...     {"age": age, "validation_log_likelihood": value, "log_z_error": 0.01}
    ...     for age, value in [(100, -9.0), (133, -8.0), (178, -8.2), (237, -8.3), (422, -8.4)]
    ... ]
    >>> age_to_return_to(history[:4]), age_to_return_to(history)
    (None, 133)
    >>> age_to_return_to(history[:4], can_wait=False)
    133
    """
    name = "validation_log_likelihood"
    rows = [row for row in history if name in row]
    if not rows or rows[-1]["age"] < _EARLIEST:
        return None
    # An estimate with a large error is too high as a rule, and must not pass for the best.
    best = max(rows, key=lambda row: row[name] - 2 * row["log_z_error"])
    worse = all(
        row["age"] > best["age"]
        and best[name] - row[name] > 2 * np.hypot(best["log_z_error"], row["log_z_error"])
        for row in rows[-2:]
    )
    is_patient = can_wait and rows[-1]["age"] < _PATIENCE * best["age"]
    return int(best["age"]) if worse and not is_patient else None


def _some(rows: np.ndarray) -> np.ndarray:
    return rows[:: -(-len(rows) // _MOST_ROWS)]

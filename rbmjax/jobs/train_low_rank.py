"""Low-rank training in one call."""

from typing import NamedTuple

import numpy as np

from rbmjax.analysis import Static, solve
from rbmjax.analysis.equilibrium.likelihood import mean_free_energy
from rbmjax.core.weights import check_weights
from rbmjax.data import DataSource
from rbmjax.model import RBM
from rbmjax.runs.settings import keys_of
from rbmjax.runs.subject import read_data
from rbmjax.training import fit_low_rank
from rbmjax.training.lowrank.fit import DEFAULT_HIDDEN


class LowRank(NamedTuple):
    model: RBM
    static: Static  # Its ln Z and verdict. `rbmjax.analysis.sample` draws from it.
    log_likelihood: float  # Nats per training row, unweighted.

    def __repr__(self) -> str:
        return (
            f"rank {len(self.static.mesh.basis)}, {self.model.num_hidden} hidden units, "
            f"ln Z {self.static.log_z:.3f} ± {self.static.log_z_error:.3f}, "
            f"log-likelihood {self.log_likelihood:.2f} nats per training row"
        )


def train_low_rank(
    data: DataSource,
    num_dims: int | None = None,
    *,
    num_hidden: int = DEFAULT_HIDDEN,
    directions: np.ndarray | None = None,
    sample_weights: np.ndarray | None = None,
    seed: int = 0,
) -> LowRank:
    """Fit a model as `rbmjax.training.fit_low_rank` does, and sum it. `seed` is for the latter."""
    key, dataset = keys_of(seed)[0], read_data(data)
    rows, given = dataset.visible, dataset.weights if sample_weights is None else sample_weights
    weights = None if given is None else check_weights(given, len(rows))
    model = fit_low_rank(
        rows, num_dims, num_hidden=num_hidden, directions=directions, sample_weights=weights
    )
    static = solve(key, model)
    return LowRank(model, static, -mean_free_energy(model, rows) - static.log_z)

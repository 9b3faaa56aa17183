"""What each hidden unit makes of each row, and how much the unit matters."""

from typing import NamedTuple

import jax
import numpy as np
from jax import Array
from scipy.special import logsumexp

from rbmjax.core.blocks import BLOCK_SIZE, blocks
from rbmjax.model import RBM, as_dense, hidden_field
from rbmjax.model.states import check_states

_BULK = 0.8


class UnitReading(NamedTuple):
    """Units count from 0 here, and from 1 in tables and figures.

    A unit's `importance` is the log-likelihood per row that is lost if it is frozen at its mean.
    The rows stand in for samples of the model, so it is exact only as far as the model fits them.
    """

    model: RBM
    rows: np.ndarray  # (rows, visible)
    inputs: np.ndarray  # (rows, hidden): b + vW.
    means: np.ndarray  # (rows, hidden)
    importance: np.ndarray  # (hidden,), in nats.
    names: np.ndarray | None = None  # Of the rows.
    labels: np.ndarray | None = None
    site_names: np.ndarray | None = None
    image_shape: tuple[int, int] | None = None

    @property
    def ranking(self) -> np.ndarray:
        """The units, with the most important first."""
        return np.argsort(-self.importance, kind="stable")

    @property
    def spread(self) -> np.ndarray:
        """For each unit, the fewest sites that hold 80% of its squared weight."""
        weights = np.asarray(as_dense(self.model).weights)
        squares = -np.sort(-self.model.units.all_colours(weights).var(1), axis=0)
        return 1 + (squares.cumsum(0) < _BULK * squares.sum(0)).sum(0)

    def drivers(self, unit: int, count: int = 5) -> np.ndarray:
        """The distinct rows that take a unit's mean furthest from its usual one, the first most."""
        own = self.means[:, unit]
        sign = 1 if own.max() - np.median(own) >= np.median(own) - own.min() else -1
        order = np.argsort(-sign * self.inputs[:, unit], kind="stable")[: 100 * count]
        return order[np.sort(np.unique(self.rows[order], True, axis=0)[1])][:count]

    def __repr__(self) -> str:
        spread, best = self.spread, self.ranking[:10]
        lines = [f"{x + 1:6}{self.importance[x]:12.3f}{spread[x]:8}" for x in best]
        title = f"{len(spread):,} hidden units on {len(self.rows):,} rows. The most important:"
        return "\n".join([title, "  unit  importance   sites", *lines])


def read_units(model: RBM, rows: np.ndarray) -> UnitReading:
    """For states of all visible units."""
    check_states(model, rows := np.asarray(rows))
    parts = [
        np.asarray(_respond(model, rows[i]))[:, :own] for i, own in blocks(len(rows), BLOCK_SIZE)
    ]
    inputs, means, log_normalizers = np.concatenate(parts, 1)
    beyond_linear = log_normalizers - means.mean(0, dtype=float) * inputs
    importance = beyond_linear.mean(0) + logsumexp(-beyond_linear, 0) - np.log(len(rows))
    return UnitReading(model, rows, inputs, means, np.maximum(importance, 0))


@jax.jit
def _respond(model: RBM, rows: Array) -> Array:
    field, kind = hidden_field(model, rows), model.hidden_units
    return jax.numpy.stack([field, kind.mean(field), kind.log_normalizer(field)])

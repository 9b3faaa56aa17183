"""The check of a model with a small layer, by exact samples in place of annealed chains.

A few strong hidden units freeze, which makes such models the hardest to anneal.
"""

import jax
import numpy as np
from jax import Array

from rbmjax.analysis.equilibrium.annealing import Annealed, AnnealingChecks
from rbmjax.analysis.equilibrium.annealing.passes import Ends
from rbmjax.analysis.equilibrium.exact_sum import is_quick
from rbmjax.model import RBM, exact

_MOST_TERMS = 2**28  # A second or two.
_NUM_SAMPLES = 4096


def is_quickly_summed(model: RBM) -> bool:
    return is_quick(model, _MOST_TERMS)


class Summation:
    """It stands in for an `Annealing` that has been tuned, and has no budget to run out of."""

    def __init__(self, key: Array, model: RBM) -> None:
        self._key, self._model = key, model

    def look(self, share: float) -> Ends:
        """Fresh samples, each of which has the weight Z."""
        self._key, key = jax.random.split(self._key)
        visible = np.asarray(exact.sample(key, self._model, _NUM_SAMPLES))
        log_z = float(exact.log_partition(self._model))
        return Ends(visible, np.empty((_NUM_SAMPLES, 0)), np.full(_NUM_SAMPLES, log_z))

    def move_to(self, model: RBM) -> None:
        self._model = model

    def can_look(self, count: int) -> bool:
        return True

    def conclude(self) -> Annealed:
        visible, _, log_weights = self.look(1)
        return Annealed(
            visible, log_weights, log_weights[0], 0, AnnealingChecks(len(visible), 0, 0)
        )

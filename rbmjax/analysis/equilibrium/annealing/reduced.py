"""Anneal Gaussian sites in the span of their weights, where a step costs little.

Outside that span the sites are independent of all else, so they are integrated out beforehand, and
drawn afresh at the end.
"""

from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from rbmjax.analysis.equilibrium.annealing.allowance import Timer
from rbmjax.analysis.equilibrium.annealing.config import AnnealingConfig
from rbmjax.analysis.equilibrium.annealing.passes import Ends
from rbmjax.analysis.equilibrium.annealing.procedure import Annealing
from rbmjax.analysis.equilibrium.annealing.result import Annealed
from rbmjax.core.stream import host_generator
from rbmjax.model import RBM, GaussianSites
from rbmjax.modes.rows import guiding_rows


class Reduction:
    """The `model` with as many sites as hidden units that has the same law of h."""

    def __init__(self, whole: RBM) -> None:
        assert isinstance(whole.units, GaussianSites)
        self._units = whole.units
        self._sigma = np.sqrt(np.asarray(whole.units.variance(whole.visible_bias), float))
        self._basis, weights = np.linalg.qr(self._sigma[:, None] * np.asarray(whole.weights))
        own = self._sigma * np.asarray(whole.visible_bias)
        bias = own @ self._basis
        self._rest = own - self._basis @ bias
        inner, field = (jnp.asarray(x, whole.weights.dtype) for x in (weights, bias))
        units = GaussianSites().started(len(bias))
        self.model = RBM(inner, field, whole.hidden_bias, units, whole.hidden_units)
        self.log_rest = float(
            (self._rest @ self._rest + (len(own) - len(bias)) * np.log(2 * np.pi)) / 2
            + np.log(self._sigma * self._units.scale).sum()
        )

    def lower(self, visible: np.ndarray) -> np.ndarray:
        return self._units.on_host(
            np.asarray(self._units.embed(visible)) / self._sigma @ self._basis
        )

    def lift(self, rng: np.random.Generator, reduced: np.ndarray) -> np.ndarray:
        basis = self._basis.astype(np.float32)
        noise = rng.standard_normal((len(reduced), len(basis)), np.float32)
        noise += (reduced - noise @ basis) @ basis.T + self._rest
        return self._units.on_host(self._units.center + self._units.scale * self._sigma * noise)


class ReducedAnnealing:
    """It stands in for an `Annealing`. A model that it moves to may differ in its biases only."""

    def __init__(
        self,
        key: Array,
        model: RBM,
        data: np.ndarray | None,
        config: AnnealingConfig,
        timer: Timer | None = None,
    ) -> None:
        lift_key, key = jax.random.split(key)
        self._rng, self._reduction = host_generator(lift_key), Reduction(model)
        rows = guiding_rows(model, data)
        rows = None if rows is None else self._reduction.lower(rows)
        inner = self._inner = Annealing(key, self._reduction.model, rows, config, timer)
        self.tune, self.can_look, self.work_overtime = (
            inner.tune,
            inner.can_look,
            inner.work_overtime,
        )

    def look(self, share: float) -> Ends:
        visible, hidden, log_weights = self._inner.look(share)
        return Ends(self._lift(visible), hidden, log_weights + self._reduction.log_rest)

    def move_to(self, model: RBM) -> None:
        self._reduction = Reduction(model)
        self._inner.move_to(self._reduction.model)

    def conclude(self) -> Annealed:
        found, rest = self._inner.conclude(), self._reduction.log_rest
        return replace(
            found,
            visible=self._lift(found.visible),
            log_weights=found.log_weights + rest,
            log_z_reverse=found.log_z_reverse + rest,
        )

    def _lift(self, visible: np.ndarray) -> np.ndarray:
        return self._reduction.lift(self._rng, np.asarray(visible))

"""Annealing from independent sites, in a time that is linear in the weights of a local model.

It has the checks of the usual annealing, but neither its mixture nor its search for modes. The
errors of all stretches add up, so on a long model it gives a bracket more often than a value.
"""

import math
from dataclasses import dataclass, replace

import jax
import numpy as np
from jax import Array

from rbmjax.analysis.equilibrium.annealing import BUDGET, Annealed
from rbmjax.analysis.equilibrium.annealing.passes import Ends
from rbmjax.analysis.equilibrium.annealing.result import (
    FEWEST_SAMPLES,
    LARGEST_GAP,
    MOST_UNREACHED,
    assess,
)
from rbmjax.core.devices import gather
from rbmjax.core.errors import require_positive
from rbmjax.core.estimate import effective_samples, log_mean
from rbmjax.core.stream import host_generator
from rbmjax.model import RBM
from rbmjax.modes.rows import guiding_rows
from rbmjax.modes.search import depths
from rbmjax.sampling import heating
from rbmjax.sampling.chains import draw

_MOST_DENSE_WEIGHTS = 2_000_000
_NUM_CHAINS, _FIRST_STEPS, _MOST_STEPS = 32, 64, 1024
_EVEN = 0.4  # The effective share of the chains at which more of them help more than steps.


@dataclass(frozen=True)
class PlainAnnealingConfig:
    """How a model is annealed from independent sites.

    Attributes:
        num_steps: By default 64, and four times as many while the weights are uneven.
        num_sweeps: Of the chain that each sample gets.
        effort: The steps stop growing at 1,024 times this. Chains are added only if `effort` times
            `BUDGET` sweeps of single chains are enough for a reliable verdict.
    """

    num_steps: int | None = None
    num_sweeps: int = 50
    effort: float = 1.0

    def __post_init__(self) -> None:
        require_positive(**vars(self))


def is_long(model: RBM) -> bool:
    """Whether it is local, and too large for the methods that work on its dense form."""
    return model.is_local and model.visible_bias.size * model.num_hidden > _MOST_DENSE_WEIGHTS


def anneal_plainly(
    key: Array,
    model: RBM,
    data: np.ndarray | None = None,
    config: PlainAnnealingConfig | None = None,
) -> Annealed:
    """ln Z and weighted states. `data` give the sites their first means, and show missed modes.

    >>> import jax.numpy as jnp
    >>> model = RBM(jnp.zeros((3, 2)), jnp.zeros(3), jnp.zeros(2))
    >>> anneal_plainly(jax.random.key(0), model)
    Annealed: ln Z = 3.466 ± 0.000, reliable
    """
    return PlainAnnealing(key, model, data, config or PlainAnnealingConfig()).conclude()


class PlainAnnealing:
    """It stands in for an `Annealing` that has been tuned."""

    def __init__(
        self, key: Array, model: RBM, data: np.ndarray | None, config: PlainAnnealingConfig
    ) -> None:
        self._key, self._model, self._config = key, model, config
        self._rows = guiding_rows(model, data)
        self._base = heating.base_of(model, self._rows)
        self._log_base = np.asarray(heating.log_base(model, self._base), float).sum()
        most = max(round(config.effort * _MOST_STEPS), 2)
        self._num_steps = config.num_steps or min(_FIRST_STEPS, most)
        self._blocks = [self._forward()]
        while not (config.num_steps or self._num_steps == most or self._share() >= _EVEN):
            self._num_steps = min(4 * self._num_steps, most)
            self._blocks = [self._forward()]

    def look(self, share: float) -> Ends:
        """The forward chains: as many as a verdict needs, if this `share` of the effort allows."""
        wanted = math.ceil(1.5 * FEWEST_SAMPLES / (self._share() * _NUM_CHAINS))
        sweeps = wanted * _NUM_CHAINS * self._num_steps
        # One chain always counts as effective, so a few of them promise nothing.
        if self._share() >= _EVEN / 2 and sweeps <= share * self._config.effort * BUDGET:
            self._blocks += [self._forward() for _ in range(wanted - len(self._blocks))]
        visible, log_weights = map(np.concatenate, zip(*self._blocks, strict=True))
        return Ends(visible, np.empty((len(visible), 0)), log_weights)

    def move_to(self, model: RBM) -> None:
        self._model = model
        self._blocks = [self._forward()]

    def can_look(self, count: int) -> bool:
        return True

    def conclude(self) -> Annealed:
        """Chains that miss modes make ln Z too low. It is raised to the rows' mean-field bound."""
        visible, _, log_weights = self.look(1)
        rng, weights = host_generator(self._next()), np.exp(log_weights - log_weights.max())
        count = min(len(self._blocks), 8)
        ends = rng.choice(visible, (count, _NUM_CHAINS), p=weights / weights.sum())
        from_ends = np.concatenate([self._reverse(x) for x in ends])
        from_rows = np.zeros(0)
        if self._rows is not None:
            from_rows = self._reverse(rng.choice(self._rows, _NUM_CHAINS))
        found = assess(visible, log_weights, self._num_steps, from_ends, from_rows, _NUM_CHAINS)
        if self._rows is not None:
            rows = rng.choice(self._rows, 8 * _NUM_CHAINS)
            floor = depths(self._next(), self._model, rows).max()
            if (missed := floor - found.log_z) > 3 * log_mean(log_weights)[1] + LARGEST_GAP:
                checks = found.checks._replace(
                    unreached=max(found.checks.unreached, 2 * MOST_UNREACHED)
                )
                found = replace(
                    found,
                    log_weights=log_weights + missed,
                    checks=checks,
                    doubt=max(found.doubt, missed / 2),
                )
        return replace(found, advice=f"--effort {4 * max(self._config.effort, 1):g}")

    def _share(self) -> float:
        log_weights = np.concatenate([x for _, x in self._blocks])
        return effective_samples(log_weights) / len(log_weights)

    def _forward(self) -> tuple[np.ndarray, np.ndarray]:
        fields = np.broadcast_to(self._base.visible, (_NUM_CHAINS, *self._base.visible.shape))
        ends, gain = self._walk(draw(self._next(), self._model.units, fields), 0, 1)
        return ends, self._log_base + gain

    def _reverse(self, visible: np.ndarray) -> np.ndarray:
        return self._log_base - self._walk(self._model.units.as_state(visible), 1, 0)[1]

    def _walk(self, visible: Array, first: int, last: int) -> tuple[np.ndarray, np.ndarray]:
        betas = np.linspace(first, last, self._num_steps + 1, dtype=self._model.weights.dtype)
        ends, gains = gather(heating.walk(self._next(), self._model, self._base, visible, betas))
        return np.asarray(ends), np.asarray(gains, float).sum(0)

    def _next(self) -> Array:
        self._key, key = jax.random.split(self._key)
        return key

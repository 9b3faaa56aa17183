"""ln Z and weighted samples by annealing from a mixture that has a component in every mode."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from scipy.special import softmax

from rbmjax.core.blocks import BLOCK_SIZE
from rbmjax.core.devices import gather
from rbmjax.core.errors import InputError, require_positive
from rbmjax.core.estimate import effective_samples, log_mean
from rbmjax.core.memory import require_memory
from rbmjax.core.stream import host_generator
from rbmjax.core.verdict import TOLERANCE, Verdict, verdict_of
from rbmjax.core.weights import resample
from rbmjax.model import RBM, Mixture
from rbmjax.modes.mixtures import complete, sketch_modes
from rbmjax.sampling import annealing
from rbmjax.sampling.chains import draw

BUDGET = 4_000_000
"""Sweeps of single chains, at an effort of 1. A count, so that a seed fixes the result."""

_FIRST_STEPS = 100
_GOOD_YIELD = 0.3  # The effective share of the chains, above which more of them beat more steps.
_LOG_Z_TOLERANCE = 0.1


@dataclass(frozen=True)
class AnnealingConfig:
    """How a model is annealed.

    Attributes:
        num_components: Of the mixture at the start. 1 gives textbook annealing.
        num_steps: From the mixture to the model. By default 100, tripled while weights are uneven.
        num_sweeps: Of the chain that each sample gets.
        target_error: Work stops once no mass can have a larger standard error.
        effort: Work also stops after `effort` times `BUDGET` sweeps of single chains.
        block_size: Chains that run at a time. Raise it on an accelerator.
    """

    num_components: int = 32
    num_steps: int | None = None
    num_sweeps: int = 50
    target_error: float = 0.008
    effort: float = 1.0
    block_size: int = BLOCK_SIZE

    def __post_init__(self) -> None:
        require_positive(**vars(self))


QUICK = AnnealingConfig(target_error=0.02, effort=0.25)
"""For the weights of clusters to about a tenth. `Annealed.is_roughly_right` goes with it."""


class AnnealingChecks(NamedTuple):
    effective_samples: float
    reverse_gap: float  # |reverse − forward| ln Z, less three standard errors.
    unreached: float  # The share of the modes' states that forward chains are too few to reach.


@dataclass(frozen=True, repr=False)
class Annealed:
    """The ends of annealed chains. Weighted by `probability`, they follow the model."""

    visible: np.ndarray  # (chains, visible)
    log_weights: np.ndarray  # (chains,): each one's estimate of ln Z.
    log_z_reverse: float  # Errs upwards, where `log_z` errs downwards.
    num_steps: int
    checks: AnnealingChecks

    @property
    def probability(self) -> np.ndarray:
        return softmax(self.log_weights)

    @property
    def log_z(self) -> float:
        return log_mean(self.log_weights)[0]

    @property
    def log_z_error(self) -> float:
        return log_mean(self.log_weights)[1]

    @property
    def verdict(self) -> Verdict:
        return _judge(self.checks)

    @property
    def is_roughly_right(self) -> bool:
        """The checks of the verdict, with looser limits."""
        samples, reverse_gap, unreached = self.checks
        return samples >= 200 and reverse_gap <= 0.3 and unreached <= 0.005

    @property
    def details(self) -> dict[str, object]:
        """The reverse estimate, the steps, and what the verdict rests on."""
        found = {"log_z_reverse": self.log_z_reverse, "steps": self.num_steps}
        return found | self.checks._asdict()

    def mean(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The model's mean of (chains, count) `values` of the states, and its standard error."""
        mean = self.probability @ values
        return mean, np.sqrt(self.probability**2 @ (values - mean) ** 2)

    def __repr__(self) -> str:
        return f"Annealed: ln Z = {self.log_z:.3f} ± {self.log_z_error:.3f}, {self.verdict}"


def anneal(
    key: Array, model: RBM, data: np.ndarray | None = None, config: AnnealingConfig | None = None
) -> Annealed:
    """Annealed importance sampling, forward and in reverse. `data` help to find the modes.

    Pilot runs weigh the mixture's components and choose the number of steps, and are discarded.

    >>> model = RBM(jnp.ones((120, 8)) / 2, -2 * jnp.ones(120), -30 * jnp.ones(8))  # two modes
    >>> result = anneal(jax.random.key(0), model)
    >>> print(f"{result.log_z:.1f}", result.verdict)
    15.9 reliable
    """
    config = config or AnnealingConfig()
    size = config.block_size
    require_memory(
        40 * size * (model.visible_bias.size + model.num_hidden),
        f"a block of {size:,} chains",
        "lower the block size",
        InputError,
    )
    mode_key, sketch_key, pilot_key, main_key, reverse_key = jax.random.split(key, 5)
    modes, mixture = sketch_modes(mode_key, sketch_key, model, data, config.num_components)
    mixture, num_steps, budget = _tune(pilot_key, model, mixture, config)

    ends: list[np.ndarray] = []
    log_weights = np.zeros(0)
    while len(ends) == 0 or (budget > 0 and _noise(log_weights) > config.target_error):
        chains, more = forward(
            jax.random.fold_in(main_key, len(ends)), model, mixture, num_steps, size
        )
        ends.append(np.asarray(chains.visible))
        log_weights = np.append(log_weights, more)
        budget -= size * num_steps
    visible = np.concatenate(ends)

    def in_reverse(key: Array, states: np.ndarray, weights: np.ndarray) -> np.ndarray:
        pick_key, hidden_key, run_key = jax.random.split(key, 3)
        chains = complete(hidden_key, model, states[resample(pick_key, weights, size)])
        log_weights = annealing.anneal(run_key, model, chains, mixture, num_steps, True)[1]
        return np.asarray(gather(log_weights), float)

    own_key, modes_key = jax.random.split(reverse_key)
    log_z, error = log_mean(log_weights)
    minus_reverse, reverse_error = log_mean(-in_reverse(own_key, visible, softmax(log_weights)))
    # In reverse, ln Ẑ − ln Z is how many nats too seldom forward chains end at the starting state.
    shortfall = in_reverse(modes_key, modes, np.ones(len(modes))) - log_z
    checks = AnnealingChecks(
        effective_samples=effective_samples(log_weights),
        reverse_gap=float(abs(minus_reverse + log_z) - 3 * np.hypot(error, reverse_error)),
        unreached=float(np.mean(~(shortfall < np.log(len(visible))))),
    )
    return Annealed(visible, log_weights, -minus_reverse, num_steps, checks)


def forward(
    key: Array, model: RBM, mixture: Mixture, num_steps: int, num_chains: int
) -> tuple[annealing.State, np.ndarray]:
    """Anneal fresh draws of the mixture. Returns the chains and their estimates of ln Z."""
    draw_key, run_key = jax.random.split(key)
    # What `Mixture.draw` does, from programs that are compiled already.
    rng, host = host_generator(key), jax.device_get(mixture)
    weights = softmax(np.asarray(host.log_weights, float))
    component = rng.choice(len(weights), num_chains, p=weights)
    visible = draw(draw_key, model.units, np.asarray(host.visible_field)[component])
    hidden = model.hidden_units.draw_on_host(rng, np.asarray(host.hidden_field)[component])
    chains = annealing.State(visible, hidden)
    chains, log_weights = gather(
        annealing.anneal(run_key, model, chains, mixture, num_steps, False)
    )
    return chains, np.asarray(log_weights, float)


def _noise(log_weights: np.ndarray) -> float:
    """The standard error of a mass of one half."""
    return 0.5 / np.sqrt(effective_samples(log_weights))


def _tune(
    key: Array, model: RBM, mixture: Mixture, config: AnnealingConfig
) -> tuple[Mixture, int, float]:
    """The mixture and the steps for the main run, and the budget that is left for it."""
    budget, size = config.effort * BUDGET, config.block_size
    num_steps, number = config.num_steps or _FIRST_STEPS, 0
    while True:
        number += 1
        chains, log_weights = forward(
            jax.random.fold_in(key, number), model, mixture, num_steps, size
        )
        mixture = _reweigh(mixture, chains, softmax(log_weights))
        budget -= size * num_steps
        if effective_samples(log_weights) > _GOOD_YIELD * size:
            break
        if number > 1:  # The first run may be uneven for its weights alone.
            # The next pilot and the two reverse runs must leave room for eight blocks.
            if config.num_steps or 11 * size * 3 * num_steps > budget:
                break
            num_steps *= 3
    return mixture, num_steps, budget - 2 * size * num_steps


@jax.jit
def _reweigh(mixture: Mixture, chains: annealing.State, probability: Array) -> Mixture:
    """Give each component the mass that it turned out to explain, and starve none."""
    mass = (probability[:, None] * jax.nn.softmax(mixture.log_terms(*chains))).sum(0)
    return replace(mixture, log_weights=jnp.log(0.75 * mass + 0.25 / len(mass)))


def _judge(checks: AnnealingChecks) -> Verdict:
    return verdict_of(
        (
            checks.effective_samples >= TOLERANCE**-2,
            f"the annealed chains' weights are uneven, and leave {checks.effective_samples:.0f} "
            "effective samples: raise the effort or the steps",
        ),
        (
            checks.reverse_gap <= _LOG_Z_TOLERANCE,
            f"annealing forward and in reverse differ by {checks.reverse_gap:.2f} nats beyond "
            "their errors: raise the steps and the effort",
        ),
        (
            checks.unreached <= 0.005,
            f"annealing does not reach {checks.unreached:.0%} of the states that other starts "
            "fall into: raise the components or the steps",
        ),
    )

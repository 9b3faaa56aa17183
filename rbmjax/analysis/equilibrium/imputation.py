"""Equilibrium samples of the free sites, given the values of the clamped ones."""

from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from rbmjax.analysis.equilibrium.local_starts import LocalStarts
from rbmjax.analysis.equilibrium.plain_annealing import is_long
from rbmjax.core.blocks import BLOCK_SIZE, blocks
from rbmjax.core.devices import gather
from rbmjax.core.errors import require_positive
from rbmjax.core.stream import host_generator
from rbmjax.core.verdict import Verdict, verdict_of
from rbmjax.model import RBM, Mixture, visible_mean
from rbmjax.model.mixture import log_independent
from rbmjax.model.states import Clamp
from rbmjax.modes.mixtures import sketch_modes
from rbmjax.sampling import gibbs, jump

_MOST_SWEEPS = 800
_LOCAL_SHARE = 8  # Chains of a block for each row whose starts are sought at a time.
_MEMORY_TOLERANCE = 0.02
_TRUST = 0.7  # The share of the jumps that go to the modes which the clamped sites favour.


@dataclass(frozen=True)
class ClampingConfig:
    """How clamped chains are run.

    Attributes:
        num_sweeps: The fewest for each chain. They double while chains remember their start.
        num_components: Of the mixture that proposes jumps between modes.
        effort: The sweeps stop doubling at 800 times this.
        block_size: Chains that run at a time. Raise it on an accelerator.
    """

    num_sweeps: int = 50
    num_components: int = 32
    effort: float = 1.0
    block_size: int = BLOCK_SIZE

    def __post_init__(self) -> None:
        require_positive(**vars(self))


class Imputed(NamedTuple):
    visible: np.ndarray  # (rows x samples, visible): those of each row stand together.
    num_sweeps: int
    memory: float  # How much nearer a chain is to its own past than to another's, beyond chance.

    @property
    def verdict(self) -> Verdict:
        return verdict_of(
            (
                self.memory <= _MEMORY_TOLERANCE,
                f"clamped chains still depend on their starts after {self.num_sweeps:,} sweeps: "
                "raise the effort or the components",
            )
        )

    @property
    def details(self) -> dict[str, object]:
        return {"sweeps": self.num_sweeps, "memory": self.memory}


def impute(
    key: Array,
    model: RBM,
    clamp: Clamp,
    num_samples: int = 1,
    data: np.ndarray | None = None,
    config: ClampingConfig | None = None,
) -> Imputed:
    """Complete each row of `clamp` `num_samples` times. `data` help to find the modes.

    Chains jump between modes, so that a few known sites do not leave them trapped in the first.
    A pilot of pairs of chains, one from noise and one from a mode, chooses the number of sweeps.
    """
    require_positive(num_samples=num_samples)
    clamp.check(model)
    config = config or ClampingConfig()
    mode_key, sketch_key, pilot_key, main_key = jax.random.split(key, 4)
    if is_long(model):
        return _impute_locally(key, model, clamp, num_samples, LocalStarts(model, data), config)
    modes, mixture = sketch_modes(mode_key, sketch_key, model, data, config.num_components)
    rng = host_generator(key)

    def begin(rows: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        known = clamp.known[rows]
        return model.units.on_host(np.where(known, clamp.visible[rows], starts)), known

    half = BLOCK_SIZE // 2
    rows = np.resize(rng.permutation(len(clamp.known)), half)
    noise = model.units.noise_on_host(rng, (half, model.num_visible))
    visible, known = begin(np.tile(rows, 2), np.concatenate([noise, rng.choice(modes, half)]))
    num_sweeps = max(config.num_sweeps // 2, 1)
    visible, now = gather(_run(pilot_key, model, mixture, visible, known, num_sweeps))
    while True:
        round_key, before = jax.random.fold_in(pilot_key, 2**30 + num_sweeps), now
        visible, now = gather(_run(round_key, model, mixture, visible, known, num_sweeps))
        num_sweeps, memory = 2 * num_sweeps, _memory(np.asarray(before), np.asarray(now))
        if memory <= _MEMORY_TOLERANCE or num_sweeps >= config.effort * _MOST_SWEEPS:
            break

    parts = []
    for number, (index, own) in enumerate(
        blocks(len(clamp.known) * num_samples, config.block_size)
    ):
        chains = begin(index // num_samples, rng.choice(modes, len(index)))
        ends, _ = gather(
            _run(jax.random.fold_in(main_key, number), model, mixture, *chains, num_sweeps)
        )
        parts.append(np.asarray(ends)[:own])
    return Imputed(np.concatenate(parts), num_sweeps, memory)


def _impute_locally(
    key: Array, model: RBM, clamp: Clamp, count: int, starts: LocalStarts, config: ClampingConfig
) -> Imputed:
    """Each sample is one of a pair of chains from the two kinds of start, which show the memory."""
    rng, parts = host_generator(key), []
    means: list[np.ndarray] = []
    half = max(round(config.effort * config.num_sweeps / 2), 1)
    size = max(config.block_size // _LOCAL_SHARE, 1)
    for number, (index, own) in enumerate(blocks(len(clamp.known) * count, size)):
        keys = jax.random.split(jax.random.fold_in(key, number), 3)
        part = Clamp(clamp.visible[index // count], clamp.known[index // count])
        visible, known = np.concatenate(starts.draw(keys[0], part, 2)), np.tile(part.known, (2, 1))
        visible, before = gather(_run(keys[1], model, None, visible, known, half))
        visible, now = gather(_run(keys[2], model, None, visible, known, half))
        means = means or [np.asarray(before), np.asarray(now)]
        parts.append(np.asarray(visible)[np.arange(own) + len(index) * rng.integers(2, size=own)])
    return Imputed(np.concatenate(parts), 2 * half, _memory(*means))


def clamped_step(
    key: Array, model: RBM, chains: gibbs.State, proposal: jump.Proposal | None, known: Array
) -> tuple[gibbs.State, Array]:
    """A sweep, with a jump if there is a `proposal`, and its hidden layers."""
    if proposal is None:
        chains, plain = gibbs.step(key, model, chains, known)
        return chains, plain.hidden
    chains, info = jump.step(key, model, chains, proposal, known)
    return chains, info.hidden


def favoured(
    model: RBM, mixture: Mixture | None, visible: Array, known: Array
) -> jump.Proposal | None:
    """For each chain, jumps that go mostly to the components that fit its known sites."""
    if mixture is None:
        return None
    fit = mixture.log_weights + log_independent(model.units, mixture.visible_field, visible, known)
    weights = _TRUST * jax.nn.softmax(fit) + (1 - _TRUST) * jax.nn.softmax(mixture.log_weights)
    return jump.Proposal(jnp.log(weights), mixture.hidden_field)


@jax.jit
def _run(
    key: Array, model: RBM, mixture: Mixture | None, visible: Array, known: Array, num_sweeps: int
) -> tuple[Array, Array]:
    """The last states, and the conditional means of their free sites."""
    proposal = favoured(model, mixture, visible, known)

    def sweep(number: Array, carry: tuple[jump.State, Array]) -> tuple[jump.State, Array]:
        return clamped_step(jax.random.fold_in(key, number), model, carry[0], proposal, known)

    hidden = model.hidden_units.as_state(jnp.zeros((len(visible), model.num_hidden)))
    chains, hidden = lax.fori_loop(0, num_sweeps, sweep, (jump.State(visible), hidden))
    means = visible_mean(model, hidden) * ~model.units.per_colour(known)
    return chains.visible, means.reshape(len(means), -1)


def _memory(before: np.ndarray, now: np.ndarray) -> float:
    """From pairs of chains, of which the first half of the rows holds one each."""
    (a0, b0), (a1, b1) = np.split(before, 2), np.split(now, 2)
    persistent, apart = ((a0 - b0) * (a1 - b1)).sum(1), ((a1 - b1) ** 2).sum(1).mean()
    beyond_chance = persistent.mean() - 3 * persistent.std() / np.sqrt(len(persistent))
    return float(max(beyond_chance, 0) / apart) if apart > 0 else 0.0

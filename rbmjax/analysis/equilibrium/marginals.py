"""The probability of each missing cell given the observed ones, and of each given all others."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from rbmjax.analysis.equilibrium.imputation import clamped_step, favoured
from rbmjax.analysis.equilibrium.local_starts import LocalStarts
from rbmjax.analysis.equilibrium.plain_annealing import is_long
from rbmjax.core.blocks import BLOCK_SIZE, blocks
from rbmjax.core.errors import InputError, require_count, require_positive
from rbmjax.core.rounding import judge_rounding
from rbmjax.core.stream import host_generator
from rbmjax.core.verdict import Verdict, combine, verdict_of
from rbmjax.model import RBM, Mixture, hidden_field, visible_mean
from rbmjax.model.states import Clamp
from rbmjax.modes.mixtures import sketch_modes
from rbmjax.sampling import gibbs

_FIRST_SWEEPS, _MOST_SWEEPS, _MOST_LOCAL_SWEEPS = 32, 1024, 64  # Of a round.
_SWEEPS_PER_JUMP, _JUMPS_PER_LOOK = 4, 2  # A look at the odds costs as much as many sweeps.
_TOLERANCE, _MOST_UNSETTLED = 2.5, 0.01  # Times the target error, and a share of the rows.


@dataclass(frozen=True)
class ImputingConfig:
    """How the probabilities of missing cells are averaged.

    Attributes:
        num_chains: For each row. Half of them start from noise, and half from the model's modes.
        target_error: The sweeps double until the cells' standard errors are this small, as a root
            mean square, and those of no row are 2.5 times as large.
        effort: They stop doubling at 1,024 times this, or 64 times for a long local model.
        num_components: Of the mixture that proposes jumps between modes.
        block_size: Chains that run at a time. Raise it on an accelerator.
    """

    num_chains: int = 8
    target_error: float = 0.02
    effort: float = 1.0
    num_components: int = 32
    block_size: int = BLOCK_SIZE

    def __post_init__(self) -> None:
        require_positive(**vars(self))
        require_count(num_chains=self.num_chains, block_size=self.block_size)
        if self.num_chains < 4:
            raise InputError(f"errors need four chains for each row, not {self.num_chains}")


class Marginals(NamedTuple):
    probability: np.ndarray  # (rows, sites) of the value 1, or (rows, sites, q).
    error: np.ndarray  # Its standard error, of the same shape. 0 where it is exact.
    verdict: Verdict
    details: dict[str, object]


def marginals(
    key: Array,
    model: RBM,
    clamp: Clamp,
    data: np.ndarray | None = None,
    config: ImputingConfig | None = None,
    leave_one_out: bool = False,
) -> Marginals:
    """Means of v given h, averaged along clamped chains. `data` help to find the modes.

    Observed cells keep their values. With `leave_one_out`, each is predicted from the other
    observed cells of its row instead, which is exact if the row has no missing ones.

    >>> model = RBM(jnp.zeros((2, 1)), jnp.array([0.0, 1.0]), jnp.zeros(1))
    >>> whole = Clamp(np.array([[1, 0]]), np.ones((1, 2), bool))
    >>> print(marginals(jax.random.key(0), model, whole, leave_one_out=True).probability.round(2))
    [[0.5  0.73]]
    """
    clamp.check(model)
    config, visible = config or ImputingConfig(), np.asarray(clamp.visible, np.uint8)
    probability = np.array(model.units.embed(visible), np.float32)
    error, is_whole = np.zeros_like(probability), clamp.known.all(1)
    whole, holed = np.flatnonzero(is_whole), np.flatnonzero(~is_whole)
    for index, own in blocks(len(whole), 64) if leave_one_out else []:
        rows = whole[index]
        probability[rows[:own]] = _as_means(model, np.asarray(_log_odds(model, visible[rows])))[
            :own
        ]
    noise, most_sweeps = np.zeros(len(visible)), 0
    if len(holed):
        mode_key, sketch_key, key = jax.random.split(key, 3)
        modes: np.ndarray | LocalStarts
        if is_long(model):
            modes, mixture = LocalStarts(model, data), None
        else:
            modes, mixture = sketch_modes(mode_key, sketch_key, model, data, config.num_components)
        size = max(config.block_size // config.num_chains, 1)
        for number, (index, own) in enumerate(blocks(len(holed), size)):
            part, rows = Clamp(visible[holed[index]], clamp.known[holed[index]]), holed[index[:own]]
            starts = _starts(jax.random.fold_in(key, 2 * number), model, part, modes, config)
            *found, sweeps = _settle(
                jax.random.fold_in(key, 2 * number + 1),
                model,
                mixture,
                starts,
                config,
                leave_one_out,
            )
            probability[rows], error[rows], noise[rows] = (x[:own] for x in found)
            most_sweeps = max(most_sweeps, sweeps)
    unsettled = int((noise > _TOLERANCE * config.target_error).sum())
    verdict = verdict_of(
        (
            unsettled <= _MOST_UNSETTLED * len(holed),
            f"the chains of {unsettled:,} of {len(holed):,} rows still disagree after "
            f"{most_sweeps:,} sweeps, by up to {noise.max():.2f}: raise the effort or the chains",
        )
    )
    typical = float(np.sqrt((noise**2).sum() / max(len(holed), 1)))
    details: dict[str, object] = {"error": typical, "unsettled": unsettled, "sweeps": most_sweeps}
    return Marginals(probability, error, combine(judge_rounding(model), verdict), details)


def _starts(
    key: Array, model: RBM, part: Clamp, modes: np.ndarray | LocalStarts, config: ImputingConfig
) -> Clamp:
    """With a leading axis for the chains of each row."""
    rng, shape = host_generator(key), (config.num_chains, *part.known.shape)
    if isinstance(modes, LocalStarts):
        return Clamp(modes.draw(key, part, config.num_chains), np.broadcast_to(part.known, shape))
    starts = modes[rng.integers(len(modes), size=shape[:2])]
    starts[::2] = rng.integers(model.units.num_colours, size=starts[::2].shape)
    visible = np.where(part.known, part.visible, starts).astype(np.uint8)
    return Clamp(visible, np.broadcast_to(part.known, shape))


def _settle(
    key: Array,
    model: RBM,
    mixture: Mixture | None,
    starts: Clamp,
    config: ImputingConfig,
    leave_one_out: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    """Probabilities, their errors, each row's typical error, and the sweeps.

    Each round is as long as all before it, and only the last counts.
    """
    visible, known = starts
    num_sweeps, count = _FIRST_SWEEPS, config.num_chains
    most = _MOST_LOCAL_SWEEPS if mixture is None else _MOST_SWEEPS
    is_given = np.asarray(model.units.per_colour(known[0]))
    run = partial(_run, model=model, mixture=mixture, known=known, leave_one_out=leave_one_out)
    visible = run(key, visible=visible, num_sweeps=num_sweeps)[0]
    while True:
        visible, means, log_odds = run(
            jax.random.fold_in(key, 2**30 + num_sweeps), visible=visible, num_sweeps=num_sweeps
        )
        means = np.asarray(means)
        mean, error = means.mean(0), means.std(0, ddof=1) / np.sqrt(count)
        given, given_error = np.asarray(model.units.embed(starts.visible[0])), np.zeros(())
        if leave_one_out:
            given, given_error = _pool(model, np.asarray(log_odds))
        mean, error = np.where(is_given, given, mean), np.where(is_given, given_error, error)
        of_sites = (error**2).reshape(*known.shape[1:], -1).max(2)
        noise = np.sqrt(of_sites.sum(1) / (~known[0] | leave_one_out).sum(1))
        is_good = np.sqrt(np.mean(noise**2)) <= config.target_error >= noise.max() / _TOLERANCE
        if is_good or num_sweeps >= config.effort * most:
            return mean, error, noise, 2 * num_sweeps
        num_sweeps *= 2


@partial(jax.jit, static_argnames="leave_one_out")
def _run(
    key: Array,
    model: RBM,
    mixture: Mixture | None,
    visible: Array,
    known: Array,
    num_sweeps: int,
    leave_one_out: bool,
) -> tuple[Array, Array, Array | None]:
    """The last states, the mean of the conditional means, and ln of the summed odds of each colour.

    Against the value that a cell has, the odds of another, given the other observed cells, are the
    mean of the odds given the whole row.
    """
    proposal = favoured(model, mixture, visible, known)

    def cycle(number: Array, carry: tuple[gibbs.State, Array]) -> tuple[gibbs.State, Array]:
        def sweep(carry: tuple, key: Array) -> tuple[tuple, None]:
            chains, info = gibbs.step(key, model, carry[0], known)
            return (chains, carry[1] + visible_mean(model, info.hidden)), None

        keys = jax.random.split(jax.random.fold_in(key, number), _SWEEPS_PER_JUMP)
        chains, hidden = clamped_step(keys[0], model, carry[0], proposal, known)
        return lax.scan(sweep, (chains, carry[1] + visible_mean(model, hidden)), keys[1:])[0]

    def stage(number: Array, carry: tuple) -> tuple:
        first = number * _JUMPS_PER_LOOK
        chains, total = lax.fori_loop(first, first + _JUMPS_PER_LOOK, cycle, carry[:2])
        odds = jnp.logaddexp(carry[2], _log_odds(model, chains.visible)) if leave_one_out else None
        return chains, total, odds

    total = jnp.zeros_like(model.units.embed(visible, model.weights.dtype))
    odds = jnp.full((*visible.shape, model.units.num_colours), -jnp.inf, total.dtype)
    start = gibbs.State(visible), total, odds if leave_one_out else None
    num_looks = num_sweeps // (_SWEEPS_PER_JUMP * _JUMPS_PER_LOOK)
    chains, total, odds = lax.fori_loop(0, num_looks, stage, start)
    return chains.visible, total / num_sweeps, odds


@jax.jit
def _log_odds(model: RBM, visible: Array) -> Array:
    """(*batch, sites, colours): F(v) less F with that colour at that site."""
    field, colours = hidden_field(model, visible), jnp.arange(model.units.num_colours)
    codes = model.units.embed(colours, field.dtype).reshape(len(colours), -1)

    def at_site(site: tuple[Array, ...]) -> Array:
        number, own, weights, bias = site
        inputs = (codes[..., None] * weights.reshape(-1, weights.shape[-1])).sum(1)
        biases = (codes * bias.ravel()).sum(1)
        # Each colour but the cell's own, for which there is nothing to compute.
        others = (own[..., None].astype(jnp.int32) + colours[1:]) % len(colours)
        old = model.wiring.seen_from(number, field)[..., None, :]
        new = old + inputs[others] - inputs[own][..., None, :]
        gains = model.hidden_units.log_normalizer_change(old, new).sum(-1)
        gains += biases[others] - biases[own][..., None]
        return jnp.where(others[..., None] == colours, gains[..., None], 0).sum(-2)

    sites = jnp.moveaxis(visible, -1, 0), model.weights, model.visible_bias
    return jnp.moveaxis(lax.map(at_site, (jnp.arange(model.num_visible), *sites)), 0, -2)


def _as_means(model: RBM, log_odds: np.ndarray) -> np.ndarray:
    odds = np.exp(log_odds - log_odds.max(-1, keepdims=True))
    probability = odds / odds.sum(-1, keepdims=True)
    return probability if model.units.site_shape else probability[..., 1]


def _pool(model: RBM, log_odds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The probabilities from the odds of all chains, and their errors by a jackknife."""
    count = len(log_odds)
    others = [np.logaddexp.reduce(np.delete(log_odds, n, 0)) for n in range(count)]
    error = _as_means(model, np.array(others)).std(0) * np.sqrt(count - 1)
    return _as_means(model, np.logaddexp.reduce(log_odds)), error

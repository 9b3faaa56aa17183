"""ln Z and samples by parallel tempering, in temperature or along a training trajectory."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import scipy
from jax import Array
from scipy.special import expit

from rbmjax.analysis.equilibrium.ladder import bottom_log_z, check_ladder, make_path, place_levels
from rbmjax.core.blocks import BLOCK_SIZE
from rbmjax.core.devices import gather
from rbmjax.core.errors import InputError, require_positive
from rbmjax.core.estimate import jackknife_error
from rbmjax.core.verdict import TOLERANCE, Verdict, verdict_of
from rbmjax.core.weights import resample
from rbmjax.model import RBM
from rbmjax.modes.clusters import Cells, find_clusters
from rbmjax.modes.rows import guiding_rows
from rbmjax.modes.search import find_modes
from rbmjax.sampling import run, tempering
from rbmjax.sampling.chains import draw

BUDGET = 6_000_000
"""Sweeps of single chains on single levels, at an effort of 1."""

_SWEEPS_PER_BLOCK, _THINNING = 50, 5
_TUNING_BLOCKS = 3
_FEWEST_CHAINS = 8


@dataclass(frozen=True)
class TemperingConfig:
    """How a ladder is run.

    Attributes:
        num_levels: By default as many as let about half the swaps be accepted.
        num_chains: Independent copies of the ladder.
        num_sweeps: Of the chain that each sample gets.
        target_error: Work stops once the checks pass and this share of the mass is uncertain.
        effort: Work also stops after `effort` times `BUDGET` sweeps of single chains.
        block_size: Samples that are made at a time.
    """

    num_levels: int | None = None
    num_chains: int = 32
    num_sweeps: int = 50
    target_error: float = 0.0125
    effort: float = 1.0
    block_size: int = BLOCK_SIZE

    def __post_init__(self) -> None:
        require_positive(**vars(self))
        if self.num_chains < _FEWEST_CHAINS:
            raise InputError(f"errors and two starts need {_FEWEST_CHAINS} chains or more")


class TemperingChecks(NamedTuple):
    lowest_acceptance: float
    round_trips: float  # Per state, in the sweeps that count.
    noise: float  # The standard error of the clusters' masses, as a share of the mass.
    starts: float  # The mass on which chains begun in the modes and from the bottom disagree.
    unreached: float  # The chains' share of the top level that has never been at the bottom.


@dataclass(frozen=True, repr=False)
class Tempered:
    """A run of a ladder. `visible` are states of its top level, correlated within each chain."""

    visible: np.ndarray  # (states, visible)
    log_z: float  # By Bennett's ratio between neighbours.
    log_z_error: float
    positions: np.ndarray  # (levels,): β, or places between the trajectory's models.
    acceptance: np.ndarray  # (levels − 1,)
    round_trip_time: float  # Sweeps from the bottom to the top and back. Infinite if none did.
    checks: TemperingChecks

    @property
    def verdict(self) -> Verdict:
        return _judge(self.checks)

    @property
    def probability(self) -> np.ndarray:
        return np.full(len(self.visible), 1 / len(self.visible))

    @property
    def details(self) -> dict[str, object]:
        """The acceptances, the round-trip time, and what the verdict rests on."""
        acceptances = self.acceptance.astype(float).round(3).tolist()
        found = {"acceptances": acceptances, "round_trip_time": self.round_trip_time}
        return found | self.checks._asdict()

    def __repr__(self) -> str:
        return (
            f"Tempered on {len(self.positions)} levels: ln Z = {self.log_z:.3f} ± "
            f"{self.log_z_error:.3f}, round trips of {self.round_trip_time:,.0f} sweeps, "
            f"{self.verdict}"
        )


class _Block(NamedTuple):
    """Arrays that begin with the sweep, and have the chain on the axis after the levels."""

    top: np.ndarray
    info: tempering.Info
    is_native: np.ndarray  # Whether the top state has been at the bottom.


def temper(
    key: Array,
    model: RBM,
    data: np.ndarray | None = None,
    config: TemperingConfig | None = None,
    *,
    trajectory: Sequence[RBM] = (),
) -> Tempered:
    """Parallel tempering in temperature, or through the earlier models of a `trajectory`.

    Half the chains start with the modes of the model on their upper levels, and half without. A
    mode that the ladder cannot reach then sets the halves apart. The first third of the run is
    discarded.
    """
    config = config or TemperingConfig()
    mode_key, place_key, start_key, run_key = jax.random.split(key, 4)
    check_ladder(model, config.num_levels or 2, config.num_chains)
    rows = guiding_rows(model, data)
    path = make_path(model, rows, trajectory)
    positions = jnp.asarray(place_levels(place_key, path, config.num_levels))
    num_levels, num_chains = len(positions), config.num_chains
    check_ladder(model, num_levels, num_chains)
    modes = find_modes(mode_key, model, rows)
    cells = find_clusters(model.units.embed(modes)).cells
    state = _start(start_key, path, modes, num_levels, num_chains)

    # Outside `jit`, each of their operations would be compiled on its own.
    interpolate = jax.jit(tempering.interpolate)
    even_out = jax.jit(tempering.even_out, static_argnames="num_levels")
    for number in range(_TUNING_BLOCKS):
        ladder = interpolate(path, positions)
        state, block = _advance(jax.random.fold_in(run_key, number), ladder, state)
        positions = even_out(positions, block.info.acceptance.mean((0, 2)), num_levels)

    ladder = interpolate(path, positions)
    blocks: list[_Block] = []
    most = max(3, int(config.effort * BUDGET / (num_levels * num_chains * _SWEEPS_PER_BLOCK)))
    while True:
        for _ in range(min(max(3, len(blocks) // 2), most - len(blocks))):
            block_key = jax.random.fold_in(run_key, _TUNING_BLOCKS + len(blocks))
            state, block = _advance(block_key, ladder, state)
            blocks.append(block)
        kept = jax.tree.map(lambda *parts: np.concatenate(parts), *blocks[len(blocks) // 3 :])
        checks = _check(model, cells, kept)
        if len(blocks) >= most or (_judge(checks).reliable and checks.noise <= config.target_error):
            break

    rise, error = _bennett(kept.info)
    trips = kept.info.round_trip.mean() / num_levels
    return Tempered(
        visible=kept.top.reshape(-1, model.num_visible),
        log_z=bottom_log_z(path) - rise,
        log_z_error=error,
        positions=np.asarray(positions),
        acceptance=kept.info.acceptance.mean((0, 2)),
        round_trip_time=float(1 / trips) if trips > 0 else np.inf,
        checks=checks,
    )


def _start(
    key: Array, path: RBM, modes: np.ndarray, num_levels: int, num_chains: int
) -> tempering.State:
    draw_key, pick_key = jax.random.split(key)
    bias = np.asarray(path.visible_bias)[0]
    field = np.broadcast_to(bias, (num_levels, num_chains, *bias.shape))
    visible = np.array(draw(draw_key, tempering.level(path, 0).units, field))
    seeded = visible[num_levels // 2 :, num_chains // 2 :]
    seeded[:] = modes[resample(pick_key, np.ones(len(modes)), seeded[..., 0].size)].reshape(
        seeded.shape
    )
    return tempering.init(visible, path.units)


def _advance(key: Array, ladder: RBM, state: tempering.State) -> tuple[tempering.State, _Block]:
    state, recorded = run(
        key, tempering.step, ladder, state, num_sweeps=_SWEEPS_PER_BLOCK, record=_record
    )
    top, info, is_native = gather(recorded)
    block = _Block(np.array(top)[::_THINNING].copy(), jax.device_get(info), np.asarray(is_native))
    return state, block


def _record(state: tempering.State, info: tempering.Info) -> tuple[Array, tempering.Info, Array]:
    return state.visible[-1], info, state.heading[-1] > 0


def _check(model: RBM, cells: Cells, run: _Block) -> TemperingChecks:
    by_chain = np.swapaxes(run.top, 0, 1)
    masses = np.array([np.mean(cells.membership(model.units.embed(x)), 0) for x in by_chain])
    from_bottom, from_modes = (half.mean(0) for half in np.array_split(masses, 2))
    num_sweeps, num_pairs, _ = run.info.acceptance.shape
    return TemperingChecks(
        lowest_acceptance=float(run.info.acceptance.mean((0, 2)).min()),
        round_trips=float(run.info.round_trip.mean() * num_sweeps / (num_pairs + 1)),
        noise=float(masses.std(0, ddof=1).sum() / 2 / np.sqrt(len(masses))),
        starts=float(np.abs(from_bottom - from_modes).sum() / 2),
        unreached=float(1 - run.is_native.mean()),
    )


def _bennett(info: tempering.Info) -> tuple[float, float]:
    """−ln (Z_top / Z_bottom), and its error from the scatter of the chains."""
    lower, upper = (np.asarray(x[::2], float) for x in (info.rise_of_lower, info.rise_of_upper))

    def between(lower: np.ndarray, upper: np.ndarray) -> float:
        reach = max(np.abs(lower).max(), np.abs(upper).max()) + 50
        return scipy.optimize.brentq(
            lambda f: expit(f - lower).sum() - expit(upper - f).sum(), -reach, reach, maxiter=1000
        )

    rises = np.array([between(lower[:, k], upper[:, k]) for k in range(lower.shape[1])])[:, None]
    # One Newton step from the whole answer gives that of all chains but one.
    up, down = expit(rises - lower), expit(upper - rises)
    imbalance, slope = (up - down).sum(0), (up * (1 - up) + down * (1 - down)).sum((0, 2))
    shifts = (imbalance / np.maximum(slope, 1e-9)[:, None]).sum(0)
    count = len(shifts)
    return float(rises.sum()), float(jackknife_error(shifts * count / (count - 1)))


def _judge(checks: TemperingChecks) -> Verdict:
    return verdict_of(
        (
            checks.lowest_acceptance >= 0.1,
            f"two levels accept {checks.lowest_acceptance:.0%} of their swaps: raise the levels",
        ),
        (
            checks.round_trips >= 1 and checks.unreached <= 0.01,
            f"states make {checks.round_trips:.1f} round trips each, and {checks.unreached:.0%} "
            "of those on top were never at the bottom: raise the effort, or use annealing",
        ),
        (
            checks.noise <= TOLERANCE / 2,
            f"the chains scatter, with a standard error of {checks.noise:.2f} of the mass: "
            "raise the effort",
        ),
        (
            checks.starts <= TOLERANCE,
            f"chains from different starts disagree on {checks.starts:.2f} of the mass: "
            "raise the effort, or use annealing",
        ),
    )

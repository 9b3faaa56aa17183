"""Random RBMs of any size whose modes have exact masses.

The sites fall into a few groups, and those of a group share their weights and their bias. The law
then depends only on how many sites of each group are on, and can be summed over those counts.
"""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from scipy import ndimage, optimize, special, stats

from rbmjax import RBM
from rbmjax.core.estimate import jackknife_error
from rbmjax.tether.profile import Profile

_LIGHTEST_MODE = 0.01
_LOWEST_BARRIER = 1.0  # Nats. A maximum with a lower one is part of its neighbour.


class Solvable(NamedTuple):
    model: RBM
    group_of: np.ndarray  # (visible,)
    mode_of: np.ndarray  # An array over the counts.
    peaks: np.ndarray  # (modes, groups): the counts at each mode.
    masses: np.ndarray  # (modes,)
    barrier: float  # Nats, on the hardest way from one mode to another.
    log_z: float

    def modes(self, visible: np.ndarray) -> np.ndarray:
        """One-hot rows, of shape (states, modes)."""
        counts = visible @ np.eye(self.mode_of.ndim, dtype=np.float32)[self.group_of]
        return np.eye(len(self.masses))[self.mode_of[tuple(counts.astype(int).T)]]

    def weigh(self, profile: Profile) -> tuple[np.ndarray, np.ndarray]:
        """The modes' masses by a profile, and their errors. Each chain counts where it ended."""
        modes = self.modes(profile.ensemble.chains.visible).reshape(*profile.jackknife.shape, -1)
        others = (modes.sum(0) - modes) / (len(modes) - 1)
        leave_one_out = np.einsum("rk,rkm->rm", np.exp(profile.jackknife), others)
        return profile.probability @ modes.mean(0), jackknife_error(leave_one_out)


def random_solvable(
    rng: np.random.Generator, num_visible: int, num_hidden: int, num_groups: int, barrier: float
) -> Solvable:
    """A model with two or more modes. The barriers between them are roughly `barrier` nats.

    Hidden units come in teams, each of which is a soft step across a random plane of the counts.
    Biases are then fitted, so that several modes carry weight.
    """
    while True:
        group_of = rng.permutation(np.arange(num_visible) % num_groups)
        sizes = np.bincount(group_of)
        num_teams = num_groups + rng.integers(2)
        team_of = np.arange(num_hidden) % num_teams
        rotation = np.linalg.qr(rng.normal(size=(num_groups, num_groups))).Q
        normals = np.resize(rotation, (num_teams, num_groups))
        normals = normals + rng.normal(0, 0.15, normals.shape)
        # A team of n units with a total field r makes a barrier of N ln cosh(r/4) − n ln 2.
        heights = barrier * rng.uniform(0.7, 1.1, num_teams) + np.bincount(team_of) * np.log(2)
        normals *= 4 * np.arccosh(np.exp(heights / num_visible))[:, None] / _norm(normals)
        weights = (normals / np.bincount(team_of)[:, None])[team_of]
        weights *= rng.uniform(0.7, 1.3, (num_hidden, 1))
        solved = _balance(rng, group_of, sizes, weights, team_of)
        if len(solved.masses) > 1:
            return solved


def _norm(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt((vectors**2).mean(1, keepdims=True))


def _balance(
    rng: np.random.Generator,
    group_of: np.ndarray,
    sizes: np.ndarray,
    weights: np.ndarray,
    team_of: np.ndarray,
) -> Solvable:
    """Fit the teams' biases in mean field, so that all their on-off patterns weigh about alike."""
    teams = np.eye(team_of.max() + 1)[team_of]
    bias = rng.normal(0, 0.3, len(sizes)) - weights.sum(0) / 2
    patterns = np.arange(2 ** teams.shape[1])[:, None] >> np.arange(teams.shape[1]) & 1
    wanted = rng.normal(0, 0.7, len(patterns))

    def hidden_bias(shift: np.ndarray) -> np.ndarray:
        return -weights @ sizes / 2 + teams @ (shift / teams.sum(0))

    def heights(shift: np.ndarray) -> np.ndarray:
        hidden = patterns @ teams.T
        for _ in range(30):
            field = hidden_bias(shift) + special.expit(bias + hidden @ weights) * sizes @ weights.T
            hidden = special.expit(field)
        entropy = (np.logaddexp(0, field) - hidden * field).sum(1)
        return (
            np.logaddexp(0, bias + hidden @ weights) @ sizes + hidden @ hidden_bias(shift) + entropy
        )

    def cost(shift: np.ndarray) -> float:
        top = np.sort(heights(shift) - wanted)[-len(shift) - 1 :]
        return float(top.var())

    shift = optimize.minimize(
        cost,
        np.zeros(teams.shape[1]),
        method="Nelder-Mead",
        options={
            "initial_simplex": rng.normal(0, 10, (teams.shape[1] + 1, teams.shape[1])),
            "xatol": 0.05,
            "fatol": 0.01,
        },
    ).x
    arrays = (weights.T[group_of], bias[group_of], hidden_bias(shift))
    return solve(RBM(*(jnp.asarray(x, jnp.float32) for x in arrays)), group_of)


def solve(model: RBM, group_of: np.ndarray) -> Solvable:
    """Sum over the counts, and split them into the basins of the modes."""
    sizes, first = np.bincount(group_of), np.unique(group_of, return_index=True)[1]
    weights, bias = (np.asarray(x, float)[first] for x in (model.weights, model.visible_bias))
    counts = np.meshgrid(*(np.arange(size + 1) for size in sizes), indexing="ij", sparse=True)
    log_p = sum(
        stats.binom.logpmf(k, size, 0.5) + size * np.log(2) + a * k
        for k, size, a in zip(counts, sizes, bias, strict=True)
    )
    for column, threshold in zip(weights.T, np.asarray(model.hidden_bias, float), strict=True):
        log_p += np.logaddexp(
            0, threshold + sum(w * k for w, k in zip(column, counts, strict=True))
        )
    log_z = special.logsumexp(log_p)
    log_p -= log_z

    is_peak = (log_p == ndimage.maximum_filter(log_p, 3)) & (log_p > log_p.max() - 8)
    peaks = np.argwhere(is_peak)[np.argsort(-log_p[is_peak])]
    peaks = np.array(
        [p for n, p in enumerate(peaks) if n == 0 or _depth(log_p, p, peaks[:n]) > _LOWEST_BARRIER]
    )
    while True:  # Light modes are counted with the nearest heavy one.
        distances = [sum((k - c) ** 2 for k, c in zip(counts, peak, strict=True)) for peak in peaks]
        mode_of = np.argmin(distances, axis=0)
        masses = np.bincount(mode_of.ravel(), np.exp(log_p).ravel())
        if masses.min() >= _LIGHTEST_MODE:
            break
        peaks = np.delete(peaks, masses.argmin(), axis=0)
    barrier = max((_depth(log_p, p, peaks[:1]) for p in peaks[1:]), default=0.0)
    return Solvable(model, group_of, mode_of, peaks, masses, barrier, float(log_z))


def _depth(log_p: np.ndarray, peak: np.ndarray, others: np.ndarray) -> float:
    """How far below `peak` the highest pass to any of the `others` lies, by bisection."""
    low, high = 0.0, 256.0
    for _ in range(10):
        middle = (low + high) / 2
        labels = ndimage.label(log_p >= log_p[tuple(peak)] - middle)[0]
        is_joined = labels[tuple(peak)] in labels[tuple(others.T)]
        low, high = (low, middle) if is_joined else (middle, high)
    return high

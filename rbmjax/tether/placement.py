"""Put chains into windows: the first from given starts, and later ones from their neighbours."""

from typing import Any, NamedTuple

import jax
import numpy as np
from scipy.spatial import KDTree

from rbmjax.core.blocks import join, take
from rbmjax.core.memory import require_memory
from rbmjax.tether.kernel import TetherError
from rbmjax.tether.measure import Ensemble, Measurement
from rbmjax.tether.windows import Windows

_NUM_CANDIDATES = 64  # Few, so that a mode with hardly any of the states is seldom among them.


class Starts(NamedTuple):
    """States from which chains may begin. Each is a kernel state with a leading batch axis."""

    typical: Any  # From all modes that carry weight. The windows are laid over these.
    order: np.ndarray  # (count, dims): their order parameters.
    noise: Any


def start(directions: np.ndarray, windows: Windows, starts: Starts, num_replicas: int) -> Ensemble:
    """Half the replicas start near their windows. Each other one starts all from a single state.

    Those states are noise, and typical ones that lie far apart along the directions or across them.
    A chain that cannot leave its first mode then biases a whole replica one way, where scattered
    starts would average the bias out of sight.
    """
    _check_memory(windows, num_replicas, starts.typical)
    num_near = -(-num_replicas // 2)
    ranks = np.arange(num_near) % len(starts.order) + 1
    nearest = KDTree(starts.order).query(windows.centers, k=ranks)[1]
    num_far = num_replicas - num_near - 1
    far = _far_flung(starts.order, num_far - num_far // 3)
    far += _unlike(starts.typical, far, num_far // 3)
    chains = [
        take(starts.typical, nearest.T.ravel()),
        take(starts.typical, np.repeat(far, windows.num_windows)),
        take(starts.noise, np.arange(windows.num_windows) % len(jax.tree.leaves(starts.noise)[0])),
    ]
    return Ensemble(directions, windows, join(chains))


def move(
    ensemble: Ensemble, measurement: Measurement, windows: Windows
) -> tuple[Ensemble, Measurement]:
    """Give each new window the chains of the nearest old one. One that stays keeps its record."""
    _check_memory(windows, ensemble.num_replicas, ensemble.chains)
    distance, nearest = KDTree(ensemble.windows.centers).query(windows.centers)
    same_tether = np.array_equal(windows.stiffness, ensemble.windows.stiffness)
    stays = (distance < 1e-6 * windows.spacing.min()) & same_tether
    chains = take(ensemble.chains, ensemble.chain_numbers(nearest))
    force, offset, squared, moved, apart = (x[:, nearest] for x in measurement[:5])
    num_sweeps = measurement.num_sweeps[nearest] * stays
    measurement = Measurement(force, offset, squared, moved, apart, num_sweeps)
    return Ensemble(ensemble.directions, windows, chains), measurement


def _check_memory(windows: Windows, num_replicas: int, states: Any) -> None:
    state_bytes = sum(leaf[0].nbytes for leaf in jax.tree.leaves(states))
    # A measurement holds up to four copies of the chains, and its fits some 30 numbers for each.
    per_chain = 4.0 * state_bytes + 240 * len(windows.spacing)
    require_memory(
        windows.num_windows * num_replicas * per_chain,
        f"a grid of {windows.num_windows:,} windows with {num_replicas:,} chains each",
        "lower the dims, the stiffness or the replicas, or widen the spacing",
        TetherError,
    )


def _far_flung(points: np.ndarray, count: int) -> list[int]:
    """Points that are each the farthest from the mean and from those before."""
    distance, chosen = np.linalg.norm(points - points.mean(0), axis=1), []
    for _ in range(count):
        chosen.append(int(distance.argmax()))
        distance = np.minimum(distance, np.linalg.norm(points - points[chosen[-1]], axis=1))
    return chosen


def _unlike(states: Any, chosen: list[int], count: int) -> list[int]:
    """States that each differ the most from those `chosen` and from those before."""
    leaves = [np.asarray(leaf) for leaf in jax.tree.leaves(states)]
    candidates = np.linspace(0, len(leaves[0]) - 1, _NUM_CANDIDATES).astype(int)

    def apart(number: int) -> np.ndarray:
        gaps = [
            (x[candidates] - x[number]) ** 2 if x.dtype.kind == "f" else x[candidates] != x[number]
            for x in leaves
        ]
        return np.sum([gap.reshape(len(gap), -1).sum(1) for gap in gaps], 0)

    found: list[int] = []
    for _ in range(count):
        found.append(int(candidates[np.min([apart(x) for x in chosen + found], 0).argmax()]))
    return found

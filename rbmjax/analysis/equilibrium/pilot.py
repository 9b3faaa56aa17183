"""Short runs before a profile: where the weight is, and in which directions chains stay apart."""

import jax
import numpy as np
from jax import Array

from rbmjax.analysis.equilibrium.annealing import Annealed, AnnealingConfig, anneal
from rbmjax.core.blocks import BLOCK_SIZE
from rbmjax.model import RBM
from rbmjax.modes.directions import Directions, choose_directions, list_candidates
from rbmjax.modes.search import find_modes
from rbmjax.sampling import gibbs
from rbmjax.sampling.chains import draw, relax
from rbmjax.tether import Region, Starts, SurveyConfig, order_parameters
from rbmjax.tether.tuning import first_grid

_PILOT = AnnealingConfig(target_error=0.02, effort=0.1)
_LIGHT = 1e-3  # Of the mean weight of an annealed chain.
_LAG = 50  # Sweeps.
_SLOW = 1.5  # The variance of u·v that outlasts the lag. Two modes so far apart have a barrier.


def set_up(
    key: Array,
    model: RBM,
    rows: np.ndarray | None,
    directions: Directions | None,
    num_dims: int | None,
    config: SurveyConfig,
    region: Region | None,
    earlier: Annealed | None = None,
) -> tuple[np.ndarray, Starts]:
    """The directions and the starts of a profile."""
    weight_key, lag_key, noise_key = jax.random.split(key, 3)
    box = region or (None if config.lower is None else Region(config.lower, config.lower))
    if num_dims is None and box is not None and (directions is None or isinstance(directions, str)):
        num_dims = np.size(box.lower)
    candidates = list_candidates(model, rows, directions, num_dims)
    chosen = (
        choose_directions(model, rows, directions, num_dims) if candidates is None else candidates
    )
    typical = _weighty_states(weight_key, model, rows, earlier, everything=region is not None)
    order = order_parameters(chosen, model.units.embed(typical))
    if candidates is not None and len(candidates) > 1:
        needed = _slow_directions(lag_key, model, candidates, typical)
        while len(needed) > 1 and not _is_affordable(chosen[needed], order[:, needed], config):
            needed = needed[:-1]
        chosen, order = chosen[np.sort(needed)], order[:, np.sort(needed)]
    no_field = np.zeros((BLOCK_SIZE, *model.visible_bias.shape), model.weights.dtype)
    noise = gibbs.State(draw(noise_key, model.units, no_field))
    return chosen, Starts(gibbs.init(typical, model.units), order, noise)


def _weighty_states(
    key: Array, model: RBM, rows: np.ndarray | None, earlier: Annealed | None, everything: bool
) -> np.ndarray:
    """States of the modes that a short annealing finds to carry weight, or else of all modes."""
    if not everything:
        annealed = anneal(key, model, rows, _PILOT, earlier)
        if annealed.verdict.reliable:
            return annealed.visible[annealed.probability * len(annealed.visible) > _LIGHT]
    modes = find_modes(key, model, rows)
    return modes if rows is None else np.concatenate([modes, rows.astype(modes.dtype)])


def _slow_directions(
    key: Array, model: RBM, candidates: np.ndarray, states: np.ndarray
) -> np.ndarray:
    """The numbers of the slow candidates, slowest first. At least one."""
    before = states[np.linspace(0, len(states) - 1, BLOCK_SIZE).astype(int)]
    after = relax(key, model, before, _LAG)
    first, second = (order_parameters(candidates, model.units.embed(x)) for x in (before, after))
    lasting = model.num_visible * np.mean((first - first.mean(0)) * (second - second.mean(0)), 0)
    slow = np.argsort(-lasting)[: (lasting > _SLOW).sum()]
    return slow if len(slow) else np.zeros(1, int)


def _is_affordable(directions: np.ndarray, order: np.ndarray, config: SurveyConfig) -> bool:
    num_dims = len(directions)
    count = first_grid(directions, order, config).num_windows * 2**num_dims
    return count <= config.windows_for(config.budget(num_dims) / 2, num_dims)

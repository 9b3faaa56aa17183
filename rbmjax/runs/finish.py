"""The annealing at the end of a run, and the balancing of the clusters that may come before it."""

from typing import NamedTuple

import numpy as np
from jax import Array

from rbmjax.analysis.equilibrium.annealing import QUICK, Annealed
from rbmjax.analysis.equilibrium.annealing.result import weighted_mean
from rbmjax.core.estimate import effective_samples
from rbmjax.model import RBM
from rbmjax.modes import Cells
from rbmjax.runs.budget import Budget
from rbmjax.runs.hosts import anyone
from rbmjax.training.checks.outcome import start_check
from rbmjax.training.checks.tilt import tilt_biases

_SHARE = 0.45  # Of the sweeps that are left, for chains that a correction may follow.
_MOST_TILTS = 4
_CLOSE_ENOUGH, _FAR = 0.02, 0.25  # Distances between the weights of the model and of the data.
_HARDER = 4  # Times the effort, where no clock forbids it. An easy model leaves most of it unused.
_FINEST = 0.004  # The error of a mass, at which a check ends before the time set aside for it.
_FEWEST_SAMPLES = 10  # Effective ones. A correction from fewer is as likely to do harm.


class Finished(NamedTuple):
    model: RBM
    annealed: Annealed  # Of that model, by chains that had no part in a correction.
    effort: float
    balanced_from: np.ndarray | None  # The weights of the clusters before any correction.


def anneal_last(
    key: Array, model: RBM, rows: np.ndarray, cells: Cells | None, budget: Budget
) -> Finished:
    """Anneal within the budget. With `cells`, first give them the weights that `rows` have."""
    effort, timer = budget.allot_check(model, rows)
    error = QUICK.target_error if timer is None else _FINEST
    if cells is None:
        annealed = start_check(key, model, rows, effort, 1, timer, error).conclude()
        return Finished(model, annealed, effort, None)

    effort *= _HARDER if timer is None else 1
    before, of_data = None, _membership(model, cells, rows).mean(0)
    annealing = start_check(key, model, rows, effort, _SHARE, timer, error)
    for _ in range(_MOST_TILTS):
        visible, _, log_weights = annealing.look(_SHARE)
        of_model, errors = weighted_mean(log_weights, _membership(model, cells, visible))
        distance = np.abs(of_model - of_data).sum() / 2
        is_off = distance > max(_CLOSE_ENOUGH, errors.sum() / 2)
        if not anyone(is_off and effective_samples(log_weights) >= _FEWEST_SAMPLES):
            break
        before = of_model if before is None else before
        model = tilt_biases(model, rows, cells, visible, log_weights)
        annealing.move_to(model)
        # A far correction rests on the few chains in clusters that were nearly empty.
        if not anyone(annealing.can_look(1 if distance > _FAR else 2 * len(visible))):
            break
    return Finished(model, annealing.conclude(), effort, before)


def _membership(model: RBM, cells: Cells, visible: np.ndarray) -> np.ndarray:
    return np.asarray(cells.membership(model.units.embed(visible)))

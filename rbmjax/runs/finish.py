"""The annealing at the end of a run, and the balancing of the clusters that may come before it."""

from typing import NamedTuple

import jax
import numpy as np
from jax import Array

from rbmjax.analysis.equilibrium.annealing import Annealed, anneal
from rbmjax.model import RBM
from rbmjax.modes import Cells
from rbmjax.runs.budget import Budget
from rbmjax.runs.hosts import anyone
from rbmjax.training.checks.outcome import check_config
from rbmjax.training.checks.tilt import tilt_biases

_SHARES = 0.35, 0.5  # Of the time that is left, for the annealings that a correction may follow.
_CLOSE_ENOUGH = 0.02  # A distance between the weights of the model and those of the data.
_HARDER = 4  # Times the effort, where no clock forbids it and the usual one has failed.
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
    before, is_unsure = None, False
    if cells is not None:
        of_data = _membership(model, cells, rows).mean(0)
        for number, share in enumerate(_SHARES):
            effort = budget.effort(model, rows, share)
            annealed = anneal(jax.random.fold_in(key, number), model, rows, check_config(effort))
            of_model, errors = annealed.mean(_membership(model, cells, annealed.visible))
            excess = np.abs(of_model - of_data).sum() / 2 - max(_CLOSE_ENOUGH, errors.sum() / 2)
            is_off, is_unsure = anyone(excess > 0), anyone(not annealed.is_roughly_right)
            if not (is_off or is_unsure):
                return Finished(model, annealed, effort, before)
            if anyone(is_off and annealed.checks.effective_samples >= _FEWEST_SAMPLES):
                before = of_model if before is None else before
                model = tilt_biases(model, rows, cells, annealed.visible, annealed.log_weights)
            if is_unsure:  # The check needs all the time that is left.
                break
    effort = budget.effort(model, rows) * (_HARDER if is_unsure and not budget.is_timed else 1)
    return Finished(model, anneal(key, model, rows, check_config(effort)), effort, before)


def _membership(model: RBM, cells: Cells, visible: np.ndarray) -> np.ndarray:
    return np.asarray(cells.membership(model.units.embed(visible)))

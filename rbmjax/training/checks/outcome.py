"""The verdict at the end of training: has the model, in equilibrium, the weights of the data?

Chains that are out of equilibrium fit the data as well as any, so their own statistics say nothing.
The model is annealed afresh, and compared with the data cluster by cluster.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from jax import Array

from rbmjax.analysis.equilibrium.annealing import BUDGET, QUICK, AnnealingConfig, anneal
from rbmjax.core.rounding import judge_rounding
from rbmjax.core.verdict import Verdict, combine, verdict_of
from rbmjax.model import RBM
from rbmjax.modes.clusters import Clusters, find_clusters

TOLERANCE = 0.1
"""The share of the mass that may lie in other clusters than the data's."""

_FEWEST_RUNS, _USUAL_STEPS = 6, 100  # Of an annealing: its pilots, forward, and in reverse.


class Outcome(NamedTuple):
    verdict: Verdict
    log_z: float
    log_z_error: float
    model_masses: np.ndarray
    data_masses: np.ndarray


def judge_training(
    key: Array,
    model: RBM,
    rows: np.ndarray,
    metrics: Mapping[str, float] | None = None,
    clusters: Clusters | None = None,
    effort: float = QUICK.effort,
) -> Outcome:
    """Judge a trained model by its training `rows`, and by the `metrics` of the last update.

    `clusters` are those of the rows, if they have been found already. The annealing stops at the
    `effort`, or earlier once it is accurate enough.
    """
    metrics = metrics or {}
    annealed = anneal(key, model, rows, check_config(effort))
    embedded = model.units.embed(rows)
    cells = (clusters or find_clusters(embedded)).cells
    of_data = np.asarray(cells.membership(embedded), float).mean(0)
    of_model, _ = annealed.mean(np.asarray(cells.membership(model.units.embed(annealed.visible))))
    distance = np.abs(of_model - of_data).sum() / 2
    by_chance = np.sqrt(of_data * (1 - of_data) / len(rows)).sum() / 2
    effective = metrics.get("effective_chains", np.inf)
    verdict = verdict_of(
        (
            distance <= TOLERANCE + by_chance,
            f"the model gives the data's clusters the weights {_listed(of_model)}, where the data "
            f"have {_listed(of_data)}: try more time, more hidden units, or jump or tethered",
        ),
        (
            metrics.get("edge_mass", 0) <= 0.05,
            "the model's mass lay at the edge of the windows: raise the chains or the spacing",
        ),
        (
            effective >= 10,
            f"the last update rested on {effective:.0f} effective chains: raise the chains",
        ),
        (
            annealed.is_roughly_right,
            "a short annealing could not bring the model to equilibrium, so the weights of its "
            "clusters are unchecked: evaluate it, which works harder, or raise l2",
        ),
    )
    verdict = combine(judge_rounding(model, annealed.log_z), verdict)
    return Outcome(verdict, annealed.log_z, annealed.log_z_error, of_model, of_data)


def check_config(effort: float) -> AnnealingConfig:
    """The annealing of the check. An effort too small for the usual steps gets fewer.

    >>> check_config(0.25) == QUICK, check_config(0.02).num_steps
    (True, 26)
    """
    steps = int(effort * BUDGET / (_FEWEST_RUNS * QUICK.block_size))
    return replace(QUICK, effort=effort, num_steps=max(steps, 2) if steps < _USUAL_STEPS else None)


def _listed(masses: np.ndarray) -> str:
    return ", ".join(f"{mass:.2f}" for mass in masses)

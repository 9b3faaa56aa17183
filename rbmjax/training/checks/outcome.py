"""The verdict at the end of training: has the model, in equilibrium, the weights of the data?

Chains that are out of equilibrium fit the data as well as any, so their own statistics say nothing.
The model is annealed afresh, and compared with the data cluster by cluster.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from jax import Array

from rbmjax.analysis.equilibrium.annealing import QUICK, anneal
from rbmjax.core.rounding import judge_rounding
from rbmjax.core.verdict import Verdict, combine, verdict_of
from rbmjax.model import RBM
from rbmjax.modes.clusters import Clusters, find_clusters

TOLERANCE = 0.1
"""The share of the mass that may lie in other clusters than the data's."""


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
) -> Outcome:
    """Judge a trained model by its training `rows`, and by the `metrics` of the last update.

    `clusters` are those of the rows, if they have been found already.
    """
    metrics = metrics or {}
    annealed = anneal(key, model, rows, QUICK)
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


def _listed(masses: np.ndarray) -> str:
    return ", ".join(f"{mass:.2f}" for mass in masses)

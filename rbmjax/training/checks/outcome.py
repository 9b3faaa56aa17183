"""The verdict at the end of training: has the model, in equilibrium, the weights of the data?

Chains that are out of equilibrium fit the data as well as any, so their own statistics say nothing.
The model is annealed afresh, and compared with the data cluster by cluster.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
from jax import Array

from rbmjax.analysis.equilibrium.annealing import BUDGET, QUICK, Annealed, AnnealingConfig
from rbmjax.analysis.equilibrium.annealing.allowance import Timer
from rbmjax.analysis.equilibrium.annealing.procedure import Annealing
from rbmjax.analysis.equilibrium.annealing.reduced import ReducedAnnealing
from rbmjax.analysis.equilibrium.annealing.start import start_annealing
from rbmjax.analysis.equilibrium.plain_annealing import (
    PlainAnnealing,
    PlainAnnealingConfig,
    is_long,
)
from rbmjax.core.rounding import judge_rounding
from rbmjax.core.verdict import Verdict, verdict_of
from rbmjax.model import RBM
from rbmjax.modes.clusters import Clusters, find_clusters
from rbmjax.training.checks.structure import Structure
from rbmjax.training.checks.summation import Summation, is_quickly_summed

Failure = Literal["rounding", "nothing", "weights", "likelihood", "edge", "chains", "unchecked"]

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
    `effort`, or earlier once it is accurate enough. A model with a small layer is summed instead.
    """
    annealed = start_check(key, model, rows, effort).conclude()
    return examine(model, annealed, rows, metrics or {}, clusters)[0]


def start_check(
    key: Array,
    model: RBM,
    rows: np.ndarray,
    effort: float,
    share: float = 1.0,
    timer: Timer | None = None,
    target_error: float = QUICK.target_error,
) -> Annealing | ReducedAnnealing | PlainAnnealing | Summation:
    """The source of the model's samples, ready for a look with this `share` of the `effort`."""
    if is_quickly_summed(model):
        return Summation(key, model)
    if is_long(model):
        return PlainAnnealing(key, model, rows, PlainAnnealingConfig(effort=min(effort, 1)))
    config = replace(check_config(effort), target_error=target_error)
    annealing = start_annealing(key, model, rows, config, timer)
    annealing.tune(share)
    return annealing


def examine(
    model: RBM,
    annealed: Annealed,
    rows: np.ndarray,
    metrics: Mapping[str, float],
    clusters: Clusters | None,
    structure: Structure | None = None,
) -> tuple[Outcome, dict[Failure, str]]:
    """The outcome for a model that has been `annealed`, and the reasons by their kinds."""
    embedded = model.units.embed(rows)
    cells = (clusters or find_clusters(embedded)).cells
    of_data = np.asarray(cells.membership(embedded), float).mean(0)
    of_model, _ = annealed.mean(np.asarray(cells.membership(model.units.embed(annealed.visible))))
    distance = np.abs(of_model - of_data).sum() / 2
    by_chance = np.sqrt(of_data * (1 - of_data) / len(rows)).sum() / 2
    effective = metrics.get("effective_chains", np.inf)
    structure = structure or Structure(model.units, rows)
    gain = structure.gain(model, annealed.log_z)
    is_blank = structure.is_negligible(structure.highest_gain(model))
    rounding = judge_rounding(model, annealed.log_z)
    rules: dict[Failure, tuple[bool | np.bool_, str]] = {
        "rounding": (rounding.reliable, "".join(rounding.reasons)),
        "nothing": (
            not is_blank,
            "the model has learnt nothing: it is no better than independent sites, while the data "
            f"have structure that is worth at least {structure.on_offer:.2f} nats per row",
        ),
        "weights": (
            is_blank or distance <= TOLERANCE + by_chance,
            f"the model gives the data's clusters the weights {_listed(of_model)}, where the data "
            f"have {_listed(of_data)}",
        ),
        "likelihood": (
            is_blank or not structure.is_negligible(gain + 2 * annealed.log_z_error),
            "in equilibrium the model is no better than independent sites: its log-likelihood "
            f"differs from theirs by {gain:+.2f} nats per row",
        ),
        "edge": (
            metrics.get("edge_mass", 0) <= 0.05,
            "the model's mass lay at the edge of the windows",
        ),
        "chains": (effective >= 10, f"the last update rested on {effective:.0f} effective chains"),
        "unchecked": (
            annealed.is_roughly_right,
            "annealing could not bring the model to equilibrium with the effort that it had, so "
            "the weights of its clusters are unchecked",
        ),
    }
    outcome = Outcome(
        verdict_of(*rules.values()), annealed.log_z, annealed.log_z_error, of_model, of_data
    )
    return outcome, {kind: reason for kind, (passed, reason) in rules.items() if not passed}


def check_config(effort: float) -> AnnealingConfig:
    """The annealing of the check. An effort too small for the usual steps gets fewer.

    >>> check_config(0.25) == QUICK, check_config(0.02).num_steps
    (True, 26)
    """
    steps = int(effort * BUDGET / (_FEWEST_RUNS * QUICK.block_size))
    return replace(QUICK, effort=effort, num_steps=max(steps, 2) if steps < _USUAL_STEPS else None)


def _listed(masses: np.ndarray) -> str:
    return ", ".join(f"{mass:.2f}" for mass in masses)

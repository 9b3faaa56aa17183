"""One update, data term minus model term, with an estimator of the latter for each method."""

from rbmjax.training.auto import Choice, choose
from rbmjax.training.checks.advice import Advice
from rbmjax.training.checks.monitor import Monitor
from rbmjax.training.checks.outcome import Outcome, judge_training
from rbmjax.training.checks.regime import Regime, find_regime, probe_mixing
from rbmjax.training.config import TrainConfig
from rbmjax.training.ensemble import ensemble_chunks
from rbmjax.training.estimator import Estimator, ModelTerm
from rbmjax.training.estimators.cd import cd
from rbmjax.training.estimators.guarded import guarded
from rbmjax.training.estimators.jump import jump
from rbmjax.training.estimators.pcd import pcd
from rbmjax.training.estimators.pt import pt
from rbmjax.training.estimators.ptt import ptt
from rbmjax.training.estimators.rdm import rdm
from rbmjax.training.estimators.steered import steered
from rbmjax.training.estimators.tap import tap
from rbmjax.training.estimators.tethered import tethered
from rbmjax.training.loop import Chunk, Trainer
from rbmjax.training.loss import likelihood_loss
from rbmjax.training.lowrank.fit import fit_low_rank
from rbmjax.training.normalized import normalized_sgd
from rbmjax.training.optimizers import (
    average_iterates,
    penalize_l1_squared,
    penalize_weights,
    scale_hidden_bias,
    whiten_visible,
    whitened_sgd,
)
from rbmjax.training.plan import Plan, make_plan
from rbmjax.training.sparsity import penalize_density
from rbmjax.training.update import TrainingSet, TrainState, make_update
from rbmjax.training.windows.any_energy import energy_loss, hold_chains

__all__ = [
    "Advice",
    "Choice",
    "Chunk",
    "Estimator",
    "ModelTerm",
    "Monitor",
    "Outcome",
    "Plan",
    "Regime",
    "TrainConfig",
    "TrainState",
    "Trainer",
    "TrainingSet",
    "average_iterates",
    "cd",
    "choose",
    "energy_loss",
    "ensemble_chunks",
    "find_regime",
    "fit_low_rank",
    "guarded",
    "hold_chains",
    "judge_training",
    "jump",
    "likelihood_loss",
    "make_plan",
    "make_update",
    "normalized_sgd",
    "pcd",
    "penalize_density",
    "penalize_l1_squared",
    "penalize_weights",
    "probe_mixing",
    "pt",
    "ptt",
    "rdm",
    "scale_hidden_bias",
    "steered",
    "tap",
    "tethered",
    "whiten_visible",
    "whitened_sgd",
]

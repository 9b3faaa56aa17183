"""One update, data term minus model term, with an estimator of the latter for each method."""

from rbmjax.training.config import TrainConfig
from rbmjax.training.contrastive import cd, pcd, rdm
from rbmjax.training.estimator import Estimator, ModelTerm
from rbmjax.training.loop import Chunk, Trainer
from rbmjax.training.optimizers import (
    penalize_weights,
    scale_hidden_bias,
    whiten_visible,
    whitened_sgd,
)
from rbmjax.training.plan import Plan, make_plan
from rbmjax.training.tmc import tethered
from rbmjax.training.update import TrainingSet, TrainState, make_update

__all__ = [
    "Chunk",
    "Estimator",
    "ModelTerm",
    "Plan",
    "TrainConfig",
    "TrainState",
    "Trainer",
    "TrainingSet",
    "cd",
    "make_plan",
    "make_update",
    "pcd",
    "penalize_weights",
    "rdm",
    "scale_hidden_bias",
    "tethered",
    "whiten_visible",
    "whitened_sgd",
]

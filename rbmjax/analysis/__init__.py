"""What can be measured on a trained RBM."""

from rbmjax.analysis.annealed import Annealed, AnnealingConfig, anneal
from rbmjax.analysis.equilibrium import Samples, average, profile, sample
from rbmjax.analysis.likelihood import Evaluation, LogPartition, evaluate, log_partition
from rbmjax.analysis.tempered import Tempered, TemperingConfig, temper

__all__ = [
    "Annealed",
    "AnnealingConfig",
    "Evaluation",
    "LogPartition",
    "Samples",
    "Tempered",
    "TemperingConfig",
    "anneal",
    "average",
    "evaluate",
    "log_partition",
    "profile",
    "sample",
    "temper",
]

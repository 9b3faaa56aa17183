"""What can be measured on a trained RBM."""

from rbmjax.analysis.dynamics.autocorrelation import autocorrelation
from rbmjax.analysis.dynamics.decay import Autocorrelation, Time
from rbmjax.analysis.dynamics.mixing import Mixing, MixingConfig, mixing
from rbmjax.analysis.dynamics.short_runs import Procedure, short_run, snapshots
from rbmjax.analysis.dynamics.thermalisation import Thermalisation, thermalisation
from rbmjax.analysis.equilibrium.annealing import Annealed, AnnealingConfig, anneal
from rbmjax.analysis.equilibrium.imputation import ClampingConfig, Imputed, impute
from rbmjax.analysis.equilibrium.likelihood import Evaluation, LogPartition, evaluate, log_partition
from rbmjax.analysis.equilibrium.marginals import ImputingConfig, Marginals, marginals
from rbmjax.analysis.equilibrium.matched import MatchingConfig
from rbmjax.analysis.equilibrium.plain_annealing import PlainAnnealingConfig
from rbmjax.analysis.equilibrium.profiles import average, profile, profile_energy
from rbmjax.analysis.equilibrium.samples import Samples, sample
from rbmjax.analysis.equilibrium.static import Static, solve
from rbmjax.analysis.equilibrium.tempering import Tempered, TemperingConfig, temper
from rbmjax.analysis.quality.distances import nearest_distances, sequence_weights
from rbmjax.analysis.quality.genetics import Genome
from rbmjax.analysis.quality.scores import Scorer, ScoreTable, scores_in_time
from rbmjax.analysis.structure.couplings import Couplings, MeanCouplings, SetCouplings, couplings
from rbmjax.analysis.structure.hidden_layer import UnitReading
from rbmjax.analysis.structure.mutations import Scan
from rbmjax.analysis.structure.spectrum import Spectrum, spectrum
from rbmjax.model.states import Clamp

__all__ = [
    "Annealed",
    "AnnealingConfig",
    "Autocorrelation",
    "Clamp",
    "ClampingConfig",
    "Couplings",
    "Evaluation",
    "Genome",
    "Imputed",
    "ImputingConfig",
    "LogPartition",
    "Marginals",
    "MatchingConfig",
    "MeanCouplings",
    "Mixing",
    "MixingConfig",
    "PlainAnnealingConfig",
    "Procedure",
    "Samples",
    "Scan",
    "ScoreTable",
    "Scorer",
    "SetCouplings",
    "Spectrum",
    "Static",
    "Tempered",
    "TemperingConfig",
    "Thermalisation",
    "Time",
    "UnitReading",
    "anneal",
    "autocorrelation",
    "average",
    "couplings",
    "evaluate",
    "impute",
    "log_partition",
    "marginals",
    "mixing",
    "nearest_distances",
    "profile",
    "profile_energy",
    "sample",
    "scores_in_time",
    "sequence_weights",
    "short_run",
    "snapshots",
    "solve",
    "spectrum",
    "temper",
    "thermalisation",
]

"""The names that `import rbmjax` offers."""

from rbmjax import analysis, data, model, modes, sampling, storage, tether, training
from rbmjax.analysis import (
    AnnealingConfig,
    ClampingConfig,
    MixingConfig,
    Procedure,
    TemperingConfig,
)
from rbmjax.core.errors import DivergenceError, InputError, Interrupted
from rbmjax.data import load_data
from rbmjax.jobs import (
    couplings,
    demo,
    evaluate,
    export,
    free_energies,
    mixing,
    plot,
    profile,
    sample,
    score,
    spectrum,
    train,
    train_ensemble,
    train_low_rank,
    write_report,
)
from rbmjax.model import RBM
from rbmjax.runs.hosts import join_hosts
from rbmjax.storage import (
    from_sklearn,
    from_spins,
    load_model,
    open_run,
    save_couplings,
    save_model,
    save_profile,
    save_sequences,
    to_spins,
)
from rbmjax.tether import Region, SurveyConfig, use_devices
from rbmjax.training import TrainConfig

__all__ = [
    "RBM",
    "AnnealingConfig",
    "ClampingConfig",
    "DivergenceError",
    "InputError",
    "Interrupted",
    "MixingConfig",
    "Procedure",
    "Region",
    "SurveyConfig",
    "TemperingConfig",
    "TrainConfig",
    "analysis",
    "couplings",
    "data",
    "demo",
    "evaluate",
    "export",
    "free_energies",
    "from_sklearn",
    "from_spins",
    "join_hosts",
    "load_data",
    "load_model",
    "mixing",
    "model",
    "modes",
    "open_run",
    "plot",
    "profile",
    "sample",
    "sampling",
    "save_couplings",
    "save_model",
    "save_profile",
    "save_sequences",
    "score",
    "spectrum",
    "storage",
    "tether",
    "to_spins",
    "train",
    "train_ensemble",
    "train_low_rank",
    "training",
    "use_devices",
    "write_report",
]

"""Run folders, model files and other libraries' models. Only checkpoints load Orbax."""

from rbmjax.storage.arrays import save_couplings
from rbmjax.storage.models import load_model, load_sites, save_model
from rbmjax.storage.parameters import from_arrays, from_sklearn, from_spins, to_spins
from rbmjax.storage.profiles import load_profile, save_profile
from rbmjax.storage.rbms_file import RbmsFile, open_rbms, save_rbms
from rbmjax.storage.rows import Imputation, NamedSamples, save_imputation, save_samples
from rbmjax.storage.run_folder import FORMAT_VERSION, Run, open_run
from rbmjax.storage.run_in_memory import RunInMemory
from rbmjax.storage.text import save_sequences, save_table

__all__ = [
    "FORMAT_VERSION",
    "Imputation",
    "NamedSamples",
    "RbmsFile",
    "Run",
    "RunInMemory",
    "from_arrays",
    "from_sklearn",
    "from_spins",
    "load_model",
    "load_profile",
    "load_sites",
    "open_rbms",
    "open_run",
    "save_couplings",
    "save_imputation",
    "save_model",
    "save_profile",
    "save_rbms",
    "save_samples",
    "save_sequences",
    "save_table",
    "to_spins",
]

"""What an RBM is: units, parameters, energies, conditionals and statistics, as pure functions."""

from rbmjax.model import exact, expansion
from rbmjax.model.design import at_temperature, given_hidden
from rbmjax.model.gauge import change_gauge
from rbmjax.model.gradient import (
    Statistics,
    centered_gradient,
    from_centered,
    plain_gradient,
    statistics,
    to_centered,
)
from rbmjax.model.mixture import Mixture, sketch
from rbmjax.model.rbm import (
    RBM,
    as_dense,
    energy,
    free_energy,
    free_energy_change,
    hidden_field,
    hidden_free_energy,
    hidden_mean,
    require_binary_hidden,
    require_discrete_sites,
    sample_hidden,
    sample_visible,
    visible_field,
    visible_mean,
)
from rbmjax.model.start import add_hidden, init_local_model, init_model, random_visible
from rbmjax.model.units import (
    Binary,
    DReLU,
    Gaussian,
    GaussianSites,
    HiddenUnits,
    Potts,
    ReLU,
    Units,
)
from rbmjax.model.wiring import Stretches

__all__ = [
    "RBM",
    "Binary",
    "DReLU",
    "Gaussian",
    "GaussianSites",
    "HiddenUnits",
    "Mixture",
    "Potts",
    "ReLU",
    "Statistics",
    "Stretches",
    "Units",
    "add_hidden",
    "as_dense",
    "at_temperature",
    "centered_gradient",
    "change_gauge",
    "energy",
    "exact",
    "expansion",
    "free_energy",
    "free_energy_change",
    "from_centered",
    "given_hidden",
    "hidden_field",
    "hidden_free_energy",
    "hidden_mean",
    "init_local_model",
    "init_model",
    "plain_gradient",
    "random_visible",
    "require_binary_hidden",
    "require_discrete_sites",
    "sample_hidden",
    "sample_visible",
    "sketch",
    "statistics",
    "to_centered",
    "visible_field",
    "visible_mean",
]

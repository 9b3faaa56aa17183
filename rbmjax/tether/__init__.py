"""Tethered Monte Carlo for any kernel: windows, the potential, averages, samples and a verdict."""

from rbmjax.core.devices import DeviceError, gather, use_devices
from rbmjax.core.estimate import Estimate
from rbmjax.core.verdict import Verdict
from rbmjax.tether.directions import (
    default_stiffness,
    order_parameters,
    principal_components,
    principal_directions,
    scale_directions,
    singular_directions,
)
from rbmjax.tether.kernel import Kernel, Tether, TetherError, time_average
from rbmjax.tether.measure import Ensemble, Measurement, measure
from rbmjax.tether.placement import Starts
from rbmjax.tether.potential import integrate
from rbmjax.tether.profile import Profile, Region, estimate_profile
from rbmjax.tether.reweight import average, generate
from rbmjax.tether.survey import survey
from rbmjax.tether.tuning import SurveyConfig
from rbmjax.tether.verdict import Checks
from rbmjax.tether.windows import Windows, cover, grid, prune, span

__all__ = [
    "Checks",
    "DeviceError",
    "Ensemble",
    "Estimate",
    "Kernel",
    "Measurement",
    "Profile",
    "Region",
    "Starts",
    "SurveyConfig",
    "Tether",
    "TetherError",
    "Verdict",
    "Windows",
    "average",
    "cover",
    "default_stiffness",
    "estimate_profile",
    "gather",
    "generate",
    "grid",
    "integrate",
    "measure",
    "order_parameters",
    "principal_components",
    "principal_directions",
    "prune",
    "scale_directions",
    "singular_directions",
    "span",
    "survey",
    "time_average",
    "use_devices",
]

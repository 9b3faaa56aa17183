"""The one table of training methods, and the way from a run's settings to its estimator."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from rbmjax.analysis import Procedure
from rbmjax.core.errors import InputError
from rbmjax.training.estimator import Estimator, Method
from rbmjax.training.estimators import cd, guarded, jump, pcd, pt, ptt, rdm, steered, tap, tethered

METHODS: dict[str, Method] = {
    "jump": jump.METHOD,
    "pcd": pcd.METHOD,
    "tethered": tethered.METHOD,
    "ptt": ptt.METHOD,
    "pt": pt.METHOD,
    "cd": cd.METHOD,
    "rdm": rdm.METHOD,
    "tap": tap.METHOD,
    "steered": steered.METHOD,
    "guarded": guarded.METHOD,
}
"""Where a setting belongs to several, `auto` takes the first."""

AUTO, CUSTOM = "auto", "custom"


class Resolved(NamedTuple):
    """A method with its settings."""

    estimator: Estimator
    settings: dict[str, Any]
    procedure: Procedure | None


def resolve(
    method: str | Estimator, settings: Mapping[str, Any], from_trained: bool = False
) -> Resolved:
    """Build a method, or take the user's own. Settings of other methods are refused.

    >>> resolve("rdm", {"num_sweeps": 5}).procedure.num_sweeps
    5
    """
    if isinstance(method, Estimator):
        entry, name = Method(lambda: method), "an estimator of your own"
    else:
        entry, name = METHODS[method], method
    given = of_methods(settings)
    if foreign := [setting for setting in given if setting not in entry.defaults]:
        owners = ", ".join(x for x in METHODS if foreign[0] in METHODS[x].defaults)
        raise InputError(f"{foreign[0]} is for {owners}, and means nothing to {name}")
    own = {**entry.defaults, **(entry.from_trained if from_trained else {}), **given}
    estimator = entry.build(**own)
    # A run folder cannot hold the user's kernel, so its sweeps cannot be replayed.
    procedure = entry.procedure(own) if entry.procedure and "kernel" not in given else None
    return Resolved(estimator, own, procedure)


def of_methods(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Those settings that are given, and belong to some method."""
    known = {name for method in METHODS.values() for name in method.defaults}
    return {name: x for name, x in settings.items() if name in known and x is not None}


def implied_by(settings: Mapping[str, Any]) -> tuple[str, list[str]]:
    """The first method that has most of the settings, and those of them that some method lacks."""
    given = of_methods(settings)
    special = [name for name in given if any(name not in x.defaults for x in METHODS.values())]
    best = max(METHODS, key=lambda name: len(METHODS[name].defaults.keys() & special))
    return best, [name for name in special if name in METHODS[best].defaults]

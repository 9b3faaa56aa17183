"""The one thing to do next after a failed verdict.

`REMEDIES` lists, for each kind of failure, what to try. The first remedy that applies is advised.
A remedy does not apply if the run has done that already, and the last of each list always does.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from functools import partial
from typing import Any, NamedTuple

from rbmjax.training.checks.outcome import Failure
from rbmjax.training.config import DEFAULT_RATES, DEFAULT_UPDATES, TrainConfig
from rbmjax.training.methods import AUTO, METHODS, of_methods
from rbmjax.training.plan import ENOUGH_UPDATES

STURDIER = dict.fromkeys(
    ("cd", "guarded", "rdm", "tap", "pcd", "pt", "ptt", "tethered", "jump"), AUTO
)
"""The method to turn to when one fails. It may be `auto`. No path may lead in a circle."""

_REFUSED, _MANY_UNITS = 0.01, 100  # An acceptance, and hidden units that may be the cause of it.


class Advice(NamedTuple):
    """Follow it with ``rbmjax.train(data, out, resume=advice.resume, **advice.settings)``.

    Unless it resumes, `out` is a new folder. Arguments that are not settings, such as `initial`,
    stay as they were.
    """

    action: str
    resume: bool
    settings: dict[str, Any]


class Attempt(NamedTuple):
    """What is known of a run that has failed."""

    config: TrainConfig  # As it was given.
    chosen: Mapping[str, Any]  # By `auto`.
    num_chains: int
    num_rows: float
    can_resume: bool
    has_own_parts: bool  # An estimator, a kernel or directions, which tie it to its method.
    has_initial: bool
    # The rest is known only at its end.
    last: Mapping[str, float] = {}  # The metrics.
    num_clusters: int = 0
    regime: str | None = None
    has_overfitted: bool = False
    was_extended: bool = False
    is_check_short: bool = False  # It had less than the usual effort.
    enough_minutes: float = 0.0  # For `ENOUGH_UPDATES` more.

    @property
    def used(self) -> TrainConfig:
        return replace(self.config, **self.chosen)

    @property
    def balances(self) -> bool:
        used = self.used
        by_default = used.method in METHODS and METHODS[used.method].balance
        return by_default if used.balance is None else used.balance

    @property
    def rate(self) -> float | None:
        """None for an optimiser of the user's own."""
        return self.used.learning_rate or DEFAULT_RATES.get(self.used.optimizer)


def advise(failure: Failure, attempt: Attempt) -> Advice:
    return next(filter(None, (remedy(attempt) for remedy in REMEDIES[failure])))


def beyond_advice(failure: Failure, attempt: Attempt) -> str | None:
    """Why no other run is advised, if the run was never meant to pass this part of the check."""
    used = attempt.used
    if not (used.is_local and used.method == "guarded") or failure in ("rounding", "nothing"):
        return None
    return (
        "That is usual for a local model, which is trained to impute. Its probabilities of missing "
        "sites do not rest on this check, but its likelihood and its samples do"
    )


def _afresh(attempt: Attempt, action: str, **changes: Any) -> Advice:
    """A new run with the same settings but for the `changes`. None takes one away."""
    defaults = asdict(TrainConfig()) | {"num_hidden": None}  # Its default depends on the data.
    settings = asdict(attempt.config) | changes
    return Advice(
        action, False, {k: x for k, x in settings.items() if x not in (defaults[k], None)}
    )


def _longer(attempt: Attempt) -> Advice:
    config = attempt.config
    budget: dict[str, Any]
    if config.minutes:
        spent = max(config.minutes, attempt.last["seconds"] / 60)
        budget = {"minutes": math.ceil(max(3 * spent, spent + attempt.enough_minutes))}
    else:
        budget = {"num_updates": max(3 * (config.num_updates or DEFAULT_UPDATES), ENOUGH_UPDATES)}
    if attempt.can_resume:
        return Advice("train for longer", True, budget)
    return _afresh(attempt, "train for longer", **budget)


def _longer_if_young(attempt: Attempt) -> Advice | None:
    """Its chains kept up, or it has hardly begun, so the method is not to blame."""
    kept_up = attempt.regime == "equilibrium" and not attempt.was_extended
    is_young = kept_up or attempt.last["age"] < ENOUGH_UPDATES / 2
    return _longer(attempt) if is_young and not attempt.has_overfitted else None


def _longer_for_the_check(attempt: Attempt) -> Advice | None:
    if not attempt.is_check_short or attempt.has_overfitted:
        return None
    return _longer(attempt)._replace(
        action="give the run more time, of which the check gets a share"
    )


def _sturdier_method(attempt: Attempt) -> Advice | None:
    used = attempt.used
    method = STURDIER.get(used.method)
    if method is None or attempt.has_own_parts:
        return None
    kept = {"num_chains"} if method == AUTO else METHODS[method].defaults.keys() - {"num_sweeps"}
    dropped = dict.fromkeys(of_methods(asdict(used)).keys() - kept)
    changes = {**({} if method == AUTO else attempt.chosen), **dropped, "method": method}
    return _afresh(attempt, f"train by {method} instead of {used.method}", **changes)


def _method_for_equilibrium(attempt: Attempt) -> Advice | None:
    """However long it runs, a method that trains for a procedure does not aim at equilibrium."""
    method = METHODS.get(attempt.used.method)
    is_procedure = method is not None and method.procedure is not None
    return _sturdier_method(attempt) if is_procedure else None


def _usual_settling(attempt: Attempt) -> Advice | None:
    if attempt.config.settling >= TrainConfig.settling / 2:
        return None
    return _afresh(attempt, "let the rate settle for as long as usual", settling=None)


def _usual_rate(attempt: Attempt, least: float = 0.0) -> Advice | None:
    """If it was more than three times that, or less than the share `least` of it."""
    usual = DEFAULT_RATES.get(attempt.config.optimizer)
    if usual is None or least <= (attempt.config.learning_rate or usual) / usual <= 3:
        return None
    return _afresh(attempt, "train at the usual rate", learning_rate=None)


def _lower_rate(attempt: Attempt) -> Advice | None:
    if attempt.rate is None:
        return None
    rate, optimizer = _rounded(attempt.rate / 3), attempt.used.optimizer
    return _afresh(attempt, "train at a lower rate", learning_rate=rate, optimizer=optimizer)


def _lower_rate_if_time_is_no_help(attempt: Attempt) -> Advice | None:
    """Chains follow a slower model more closely."""
    return _lower_rate(attempt) if attempt.has_overfitted or attempt.was_extended else None


def _usual_penalties(attempt: Attempt) -> Advice | None:
    config = attempt.config
    if max(config.l1 or 0, config.l2 or 0) * attempt.num_rows <= 20:  # Five times the usual.
        return None
    return _afresh(attempt, "train with the usual penalties", l1=None, l2=None)


def _stronger_penalty(attempt: Attempt) -> Advice:
    l2 = _rounded(5 * max(attempt.used.l2 or 0, 2 / attempt.num_rows))
    return _afresh(attempt, "keep the weights smaller with a stronger penalty", l2=l2)


def _usual_spacing(attempt: Attempt) -> Advice | None:
    if attempt.config.spacing is None:
        return None
    return _afresh(attempt, "leave the spacing of the windows to the method", spacing=None)


def _more_chains(attempt: Attempt) -> Advice:
    if attempt.has_own_parts and attempt.used.method not in METHODS:
        return _longer(attempt)  # An estimator of the user's own takes no such setting.
    return _afresh(attempt, "train with more chains", num_chains=4 * attempt.num_chains)


def _more_units(attempt: Attempt) -> Advice | None:
    if attempt.config.num_hidden >= attempt.num_clusters:
        return None
    action = "train with enough hidden units for the clusters"
    return _afresh(attempt, action, num_hidden=2 * attempt.num_clusters)


def _fewer_units(attempt: Attempt) -> Advice | None:
    count = attempt.config.num_hidden
    is_refused = attempt.last.get("acceptance", 1) < _REFUSED and not attempt.balances
    if not is_refused or count <= _MANY_UNITS or attempt.has_initial:
        return None
    action = "train with fewer hidden units, since the moves of so many were refused"
    return _afresh(attempt, action, num_hidden=max(count // 2, _MANY_UNITS))


def _rounded(value: float) -> float:
    return float(f"{value:.2g}")


Remedy = Callable[[Attempt], Advice | None]

_FOR_THE_MASS: tuple[Remedy, ...] = (
    _method_for_equilibrium,
    _usual_rate,
    _usual_settling,
    _more_units,
    _longer_if_young,
    _sturdier_method,
    _fewer_units,
    _lower_rate_if_time_is_no_help,
    _longer,
)

REMEDIES: dict[Failure, tuple[Remedy, ...]] = {
    "rounding": (_usual_rate, _lower_rate, _stronger_penalty),
    "edge": (_usual_spacing, _more_chains),
    "chains": (_usual_spacing, _more_chains),
    "nothing": (_usual_penalties, partial(_usual_rate, least=0.1), _longer),
    "unchecked": (_method_for_equilibrium, _usual_rate, _longer_for_the_check, _stronger_penalty),
    "weights": _FOR_THE_MASS,
    "likelihood": _FOR_THE_MASS,
}
"""Of several failures, the one that comes first here gets the advice: it may cause the others."""

"""The ways to reach equilibrium, in one table. Nothing else knows their names.

A new way is a file with a function ``reach(key, model, data, config)``, and a line in `METHODS`.
Its result has a `verdict` and `details`. For samples it has weighted states, `visible` and
`probability`, or else ``draw(key, num_samples)``. For ln Z it has `log_z` and `log_z_error`.
The commands then offer it, with those of their options that its config has.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal

from jax import Array

from rbmjax.analysis.dynamics.short_runs import Procedure
from rbmjax.analysis.equilibrium.annealing import AnnealingConfig, anneal
from rbmjax.analysis.equilibrium.exact_sum import is_quick, sum_exactly
from rbmjax.analysis.equilibrium.imputation import ClampingConfig
from rbmjax.analysis.equilibrium.matched import MatchingConfig, match
from rbmjax.analysis.equilibrium.plain_annealing import (
    PlainAnnealingConfig,
    anneal_plainly,
    is_long,
)
from rbmjax.analysis.equilibrium.profiles import profile
from rbmjax.analysis.equilibrium.samples import Samples, complete, replay, run_briefly, sample
from rbmjax.analysis.equilibrium.static import solve
from rbmjax.analysis.equilibrium.tempering import TemperingConfig, temper
from rbmjax.analysis.limits import check_config, check_samples, config_for
from rbmjax.core.errors import InputError, require_choice
from rbmjax.core.rounding import require_range
from rbmjax.model import RBM
from rbmjax.model.stability import require_normalisable
from rbmjax.tether import SurveyConfig

Purpose = Literal["samples", "ln Z"]


@dataclass(frozen=True)
class Method:
    """A line of the table.

    Attributes:
        reach: Called with a key, the model, any `config`, and its `inputs` by name. If
            `num_samples` is among those, it gives the `Samples` itself.
        config: A dataclass of its settings.
        inputs: What it takes beside them.
        gives: What it is good for.
        needs: The input that it cannot do without.
        for_samples: The settings that do not bear on ln Z.
        suits: Whether `auto` may choose it for a model.
        has_chains: Which devices can share.
        is_random: Whether a seed matters.
    """

    reach: Callable[..., Any]
    config: type | None = None
    inputs: tuple[str, ...] = ("data",)
    gives: tuple[Purpose, ...] = ("samples", "ln Z")
    needs: str | None = None
    for_samples: tuple[str, ...] = ("num_sweeps",)
    suits: Callable[[RBM], bool] = lambda model: True
    has_chains: bool = True
    is_random: bool = True

    @property
    def settings(self) -> list[str]:
        return [] if self.config is None else [field.name for field in fields(self.config)]


_SAMPLES: tuple[Purpose] = ("samples",)
_TETHER = "data", "directions", "num_dims", "region", "on_round", "earlier"
_CHAINS = "data", "num_samples", "clamp"
_OF_DRAWS = "num_sweeps", "block_size"

METHODS = {
    "exact": Method(
        sum_exactly, None, (), ("ln Z",), suits=is_quick, has_chains=False, is_random=False
    ),
    "matched": Method(match, MatchingConfig, ("data", "num_samples"), _SAMPLES, suits=is_long),
    "plain-annealing": Method(anneal_plainly, PlainAnnealingConfig, suits=is_long),
    "annealing": Method(anneal, AnnealingConfig, ("data", "earlier")),
    "tethered": Method(profile, SurveyConfig, _TETHER, _SAMPLES),
    "tempering": Method(temper, TemperingConfig, for_samples=_OF_DRAWS),
    "trajectory": Method(
        temper, TemperingConfig, ("data", "trajectory"), needs="trajectory", for_samples=_OF_DRAWS
    ),
    "static": Method(solve, None, (), has_chains=False),
    "clamped": Method(complete, ClampingConfig, _CHAINS, _SAMPLES, needs="clamp"),
    "short-run": Method(run_briefly, Procedure, (*_CHAINS, "procedure"), _SAMPLES),
    "replay": Method(replay, None, (*_CHAINS, "procedure"), _SAMPLES, needs="procedure"),
}
"""`auto` chooses the first that suits the model and has a use for all that was given."""

_NEEDED = {
    "trajectory": "the earlier models of a run folder",
    "clamp": "rows to clamp",
    "procedure": "a run folder of the method rdm, tap or cd: no other can be replayed",
}


def choices(purpose: Purpose) -> tuple[str, ...]:
    return "auto", *(name for name, method in METHODS.items() if purpose in method.gives)


def resolve(
    name: str, purpose: Purpose, model: RBM, given: Mapping[str, str], config: object = None
) -> str:
    """The method that `name` stands for. It must have a use for `config` and for all in `given`.

    `given` maps settings, inputs, or `config` for any config, to the caller's words for them.
    """
    require_choice(choices(purpose), method=name)

    def unused(candidate: str) -> list[str]:
        method = METHODS[candidate]
        known = [*method.inputs, *method.settings, *["config"] * bool(method.config)]
        is_foreign = config is not None and not isinstance(config, method.config or ())
        words = [word for what, word in given.items() if what not in known]
        return [type(config).__name__] * is_foreign + words

    offered = choices(purpose)[1:]
    if name == "auto":
        name = min((x for x in offered if METHODS[x].suits(model)), key=lambda x: len(unused(x)))
    for word in unused(name):
        others = " or ".join(x for x in offered if word not in unused(x))
        instead = f", or use the method {others}" if others else ""
        raise InputError(f"{word} means nothing to the method {name}: leave it out{instead}")
    return name


def reach(key: Array, model: RBM, name: str, config: Any = None, **inputs: Any) -> Any:
    """Run a method on those of the `inputs` that it takes."""
    method = METHODS[name]
    require_range(model)
    require_normalisable(model)
    check_config(model, config)
    if method.needs is not None and not inputs.get(method.needs):
        raise InputError(f"the method {name} needs {_NEEDED[method.needs]}")
    own = {what: value for what, value in inputs.items() if what in method.inputs}
    if method.config is not None:
        own["config"] = config or config_for(method.config, model)
    return method.reach(key, model, **own)


def draw(
    keys: Array, model: RBM, name: str, num_samples: int, config: Any = None, **inputs: Any
) -> Samples:
    """Samples by a method, with one of the two `keys` to reach equilibrium and one to draw."""
    method = METHODS[name]
    config = config or (method.config and config_for(method.config, model))
    sizes = {x: getattr(config, x) for x in _OF_DRAWS if hasattr(config, x)}
    clamp = inputs.get("clamp")
    check_samples(model, num_samples, 1 if clamp is None else len(clamp.known))
    if "num_samples" in method.inputs:
        return reach(keys[1], model, name, config, num_samples=num_samples, **inputs)
    source = reach(keys[0], model, name, config, **inputs)
    return sample(keys[1], model, source, num_samples, **sizes)

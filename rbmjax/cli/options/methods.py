"""The options of the Monte Carlo methods, and the config that they make."""

from dataclasses import dataclass
from typing import Annotated, Any

from cyclopts import Parameter

from rbmjax.analysis.dynamics.short_runs import Dynamics, Procedure, Start
from rbmjax.analysis.equilibrium.methods import METHODS, Purpose, resolve
from rbmjax.analysis.limits import config_for
from rbmjax.cli.options.effects import excuse, flag, given, refuse
from rbmjax.model import RBM
from rbmjax.tether import SurveyConfig

Bounds = Annotated[tuple[float, ...] | None, Parameter(consume_multiple=True)]

_COUNTS = "replicas", "sweeps", "components", "steps", "levels", "chains", "dims"
_NAMES = {name: f"num_{name}" for name in _COUNTS} | {
    "grid_lower": "lower",
    "grid_upper": "upper",
    "lower": "region",
    "upper": "region",
    "no_exact": "config",
}
"""What the library calls an option, where that differs."""


@Parameter(name="*", group="How hard to work")
@dataclass(frozen=True)
class Work:
    """What all methods share.

    Attributes:
        target_error: Stop when this share of the mass is uncertain. About 0.01 by default.
        effort: Scales the most work that may be spent, which is about a minute on two cores.
        sweeps: Of the chain that each sample gets, and of a profile's test for stuck chains. 50 by
            default, and 10 in a short run.
        block_size: Chains that run at a time. 512 by default, and up to 4,096 on an accelerator.
    """

    target_error: float | None = None
    effort: float | None = None
    sweeps: int | None = None
    block_size: int | None = None


@Parameter(name="*", group="The tether")
@dataclass(frozen=True)
class Surveying:
    """How a profile is measured. Pilot runs choose what is left out.

    Attributes:
        dims: Tethered directions. By default those in which Gibbs chains stay apart, up to 4.
        stiffness: Of the tether. By default it rises until it holds on every barrier.
        spacing: Between windows. By default it is refined as needed.
        grid_lower: A corner of a full box of windows, with one value for each direction.
        grid_upper: Its opposite corner. By default the windows follow the weight.
        replicas: Chains per window: 16 for up to two directions and 8 for more.
    """

    dims: int | None = None
    stiffness: float | None = None
    spacing: float | None = None
    grid_lower: Bounds = None
    grid_upper: Bounds = None
    replicas: int | None = None


@Parameter(name="*", group="Annealing and tempering")
@dataclass(frozen=True)
class Heating:
    """How a model is annealed or tempered. Pilot runs choose what is left out.

    Attributes:
        components: The most in the mixture at which annealing starts: 32, or 1 as in textbooks.
        steps: Of annealing.
        levels: Of a tempering ladder.
        chains: Copies of the ladder. 32 by default.
    """

    components: int | None = None
    steps: int | None = None
    levels: int | None = None
    chains: int | None = None


@Parameter(name="*", group="Short runs")
@dataclass(frozen=True)
class ShortRun:
    """How chains run that do not aim at equilibrium.

    Attributes:
        dynamics: Heat-bath sweeps, or iterations of the means, from which states are then drawn.
        start: Uniform noise, independent sites with the data's means, or rows of the data.
        damping: The share of its old value that a mean keeps. 0.5 by default.
    """

    dynamics: Dynamics | None = None
    start: Start | None = None
    damping: float | None = None

    def check(self, procedure: Procedure) -> None:
        if procedure.dynamics == "gibbs":
            refuse("on Gibbs sweeps: add --dynamics mean-field or tap", damping=self.damping)


def choose(method: str, purpose: Purpose, model: RBM, options: dict[str, Any]) -> tuple[str, Any]:
    """The method that has a use for all the `options` that were given, and its config."""
    settings = {option: _NAMES.get(option, option) for option in options}
    name = resolve(method, purpose, model, {x: flag(option) for option, x in settings.items()})
    way = METHODS[name]
    if purpose != "samples":
        idle = {option: True for option, x in settings.items() if x in way.for_samples}
        excuse(f"on {purpose} by {name}: it is for the chains that samples get", **idle)
    own = {x: options[option] for option, x in settings.items() if x in way.settings}
    return name, way.config and config_for(way.config, model, **own)


def survey_config(work: Work, surveying: Surveying, model: RBM) -> SurveyConfig:
    options = given(work, surveying, dims=None)
    own = {_NAMES.get(name, name): x for name, x in options.items()}
    return config_for(SurveyConfig, model, **own)

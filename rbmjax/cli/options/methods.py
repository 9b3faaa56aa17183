"""The options of the Monte Carlo methods, and the config that they make."""

from dataclasses import dataclass, fields
from typing import Annotated, Any

from cyclopts import Parameter

from rbmjax.analysis.dynamics.short_runs import Dynamics, Start
from rbmjax.core.errors import InputError
from rbmjax.jobs.sample import CONFIGS

Bounds = Annotated[tuple[float, ...] | None, Parameter(consume_multiple=True)]

_FIELDS = {"grid_lower": "lower", "grid_upper": "upper"} | {
    name: f"num_{name}"
    for name in ("replicas", "sweeps", "components", "steps", "levels", "chains")
}


@Parameter(name="*", group="How hard to work")
@dataclass(frozen=True)
class Work:
    """What all methods share.

    Attributes:
        target_error: Stop when this share of the mass is uncertain. About 0.01 by default.
        effort: Scales the most work that may be spent, which is about a minute on two cores.
        sweeps: Of the chain that each sample gets. 50 by default, and 10 in a short run.
        block_size: Chains that run at a time. 512 by default. Raise it on an accelerator.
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
        components: Of the mixture at which annealing starts: 32, or 1 for the textbook method.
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


def given(*groups: object) -> dict[str, Any]:
    """The options that were set, but for `dims`, which is no part of a config."""
    options = {name: value for group in groups for name, value in vars(group).items()}
    return {name: x for name, x in options.items() if x is not None and name != "dims"}


def method_for(options: dict[str, Any]) -> str:
    """The first method that has all these options. Annealing, if none has."""
    return next((name for name in CONFIGS if not _foreign(name, options)), "annealing")


def make_config(method: str, options: dict[str, Any]) -> Any:
    if foreign := _foreign(method, options):
        raise InputError(f"--{foreign[0].replace('_', '-')} means nothing to the method {method}")
    if method not in CONFIGS:
        return None
    return CONFIGS[method](**{_FIELDS.get(name, name): x for name, x in options.items()})


def _foreign(method: str, options: dict[str, Any]) -> list[str]:
    known = [field.name for field in fields(CONFIGS[method])] if method in CONFIGS else []
    return [name for name in options if _FIELDS.get(name, name) not in known]

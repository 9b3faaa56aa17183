"""The profile of a model, a file or a run."""

from rbmjax import analysis
from rbmjax.analysis.limits import check_config
from rbmjax.core.devices import Devices, use_devices
from rbmjax.core.rounding import require_precision
from rbmjax.data import DataSource
from rbmjax.modes.directions import Directions
from rbmjax.runs.hosts import is_leader
from rbmjax.runs.settings import keys_of
from rbmjax.runs.subject import ModelSource, open_subject
from rbmjax.runs.terminal import progress_bar
from rbmjax.tether import Profile, Region, SurveyConfig


def profile(
    model: ModelSource,
    data: DataSource | None = None,
    *,
    directions: Directions | None = None,
    num_dims: int | None = None,
    region: Region | None = None,
    config: SurveyConfig | None = None,
    devices: Devices = None,
    age: int | None = None,
    seed: int = 0,
    progress: bool = True,
    beta: float = 1.0,
    earlier: analysis.Annealed | None = None,
) -> Profile:
    """p(m̂), as `rbmjax.analysis.profile` gives it.

    A run folder brings its own data, and the directions and dims that its training was given.
    `age` picks one of its earlier models. `devices` share each block of chains. With the inverse
    temperature `beta`, the law is p(v)^β. An `earlier` annealing of the model, by default that of
    a run's final check, spares a pilot.
    """
    key, subject = keys_of(seed)[0], open_subject(model, age)
    require_precision(subject.model)
    check_config(subject.model, config)
    rows = subject.training_rows(data)
    with progress_bar(progress and is_leader()) as show, use_devices(devices):
        show("measuring the profile", None)
        return analysis.profile(
            key,
            subject.model,
            rows,
            region=region,
            beta=beta,
            config=config,
            earlier=earlier or subject.annealing(data, seed, devices),
            on_round=lambda interim: show(describe_round(interim), None),
            **subject.tether(directions, num_dims),
        )


def describe_round(interim: Profile) -> str:
    return f"{len(interim.centers):,} windows, error {interim.checks.noise:.3f}"

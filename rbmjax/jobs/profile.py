"""The profile of a model, a file or a run."""

from rbmjax import analysis
from rbmjax.core.devices import Devices, use_devices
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
) -> Profile:
    """p(m̂), as `rbmjax.analysis.profile` gives it.

    A run folder brings its own data, and the directions and dims that its training was given.
    `age` picks one of its earlier models. `devices` share each block of chains.
    """
    subject = open_subject(model, age)
    rows, run = subject.training_rows(data), subject.run
    if run is not None and directions is None:
        directions = run.directions
        num_dims = run.description["settings"]["num_dims"] if num_dims is None else num_dims

    with progress_bar(progress and is_leader()) as show, use_devices(devices):

        def on_round(interim: Profile) -> None:
            show(f"{len(interim.centers):,} windows, error {interim.checks.noise:.3f}", None)

        show("measuring the profile", None)
        return analysis.profile(
            keys_of(seed)[0],
            subject.model,
            rows,
            directions=directions,
            num_dims=num_dims,
            region=region,
            config=config,
            on_round=on_round,
        )

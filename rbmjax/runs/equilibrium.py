"""The profile and the samples of a model, a model file or a run folder, each in one call."""

from pathlib import Path

from rbmjax import analysis
from rbmjax.analysis.directions import Directions
from rbmjax.data import DataSource, load_data
from rbmjax.errors import InputError, require_positive
from rbmjax.model import RBM
from rbmjax.runs.settings import keys_of
from rbmjax.runs.terminal import progress_bar
from rbmjax.storage import Run, load_model, open_run
from rbmjax.storage.atomic import PathName
from rbmjax.tether import Profile, Region, SurveyConfig

ModelSource = RBM | Run | PathName


def profile(
    model: ModelSource,
    data: DataSource | None = None,
    *,
    directions: Directions | None = None,
    num_dims: int | None = None,
    region: Region | None = None,
    config: SurveyConfig | None = None,
    age: int | None = None,
    seed: int = 0,
    progress: bool = True,
) -> Profile:
    """p(m̂), as `rbmjax.analysis.profile` gives it.

    A run folder brings its own data, and the directions and dims that its training was given.
    `age` picks one of its earlier models.
    """
    rbm, run = open_model(model, age)
    rows = None if run is None else run.data
    if data is not None:
        rows = load_data(data, num_colours=rbm.units.num_colours).visible
    if run is not None and directions is None:
        directions = run.directions
        num_dims = run.description["settings"]["num_dims"] if num_dims is None else num_dims

    with progress_bar(progress) as show:

        def on_round(interim: Profile) -> None:
            show(f"{len(interim.centers):,} windows, error {interim.checks.noise:.3f}", None)

        show("measuring the profile", None)
        return analysis.profile(
            keys_of(seed)[0],
            rbm,
            rows,
            directions=directions,
            num_dims=num_dims,
            region=region,
            config=config,
            on_round=on_round,
        )


def sample(
    model: ModelSource,
    num_samples: int,
    data: DataSource | None = None,
    *,
    directions: Directions | None = None,
    num_dims: int | None = None,
    region: Region | None = None,
    config: SurveyConfig | None = None,
    age: int | None = None,
    seed: int = 0,
    progress: bool = True,
) -> analysis.Samples:
    """Measure the `profile` with these options, and draw equilibrium samples from it.

    To draw several times from one profile, use `rbmjax.analysis.sample`.
    """
    require_positive(num_samples=num_samples)
    config = config or SurveyConfig()
    measured = profile(
        model,
        data,
        directions=directions,
        num_dims=num_dims,
        region=region,
        config=config,
        age=age,
        seed=seed,
        progress=progress,
    )
    with progress_bar(progress) as show:
        show(f"relaxing {num_samples:,} chains", None)
        return analysis.sample(
            keys_of(seed)[1],
            open_model(model, age)[0],
            measured,
            num_samples,
            num_sweeps=config.num_sweeps,
            block_size=config.block_size,
        )


def open_model(source: ModelSource, age: int | None = None) -> tuple[RBM, Run | None]:
    """The model, and its run folder if it has one."""
    if isinstance(source, RBM):
        if age is not None:
            raise InputError("only a run folder has ages")
        return source, None
    path = source.path if isinstance(source, Run) else Path(source)
    return load_model(path, age), open_run(path) if path.is_dir() else None

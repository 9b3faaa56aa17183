"""The profile, the samples and the likelihood of a model, a file or a run, each in one call."""

from typing import Literal, get_args

from rbmjax import analysis
from rbmjax.analysis import Annealed, AnnealingConfig, Tempered, TemperingConfig
from rbmjax.analysis.directions import Directions
from rbmjax.analysis.likelihood import LogZMethod, require_trajectory
from rbmjax.data import DataSource
from rbmjax.errors import InputError, require_positive
from rbmjax.runs.settings import keys_of
from rbmjax.runs.subject import ModelSource, open_subject
from rbmjax.runs.terminal import progress_bar
from rbmjax.tether import Profile, Region, SurveyConfig

SampleMethod = Literal["auto", "annealing", "tethered", "tempering", "trajectory"]
Config = AnnealingConfig | SurveyConfig | TemperingConfig

CONFIGS: dict[str, type[Config]] = {
    "annealing": AnnealingConfig,
    "tethered": SurveyConfig,
    "tempering": TemperingConfig,
    "trajectory": TemperingConfig,
}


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
    subject = open_subject(model, age)
    rows, run = subject.training_rows(data), subject.run
    if run is not None and directions is None:
        directions = run.directions
        num_dims = run.description["settings"]["num_dims"] if num_dims is None else num_dims

    with progress_bar(progress) as show:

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


def sample(
    model: ModelSource,
    num_samples: int,
    data: DataSource | None = None,
    *,
    method: SampleMethod = "auto",
    config: Config | None = None,
    age: int | None = None,
    seed: int = 0,
    progress: bool = True,
    **tether: Directions | int | Region | None,
) -> analysis.Samples:
    """Bring the model to equilibrium, and draw samples. `analysis.sample` draws more from that.

    `auto` anneals, unless `config` is that of another method, or `tether` holds any of the
    `directions`, `num_dims` and `region` of a `profile`.
    """
    require_positive(num_samples=num_samples)
    options: dict = {name: value for name, value in tether.items() if value is not None}
    if method not in get_args(SampleMethod):
        raise InputError(f"the method is one of {get_args(SampleMethod)}, not {method!r}")
    by_config = [name for name, kind in CONFIGS.items() if isinstance(config, kind)]
    name = method if method != "auto" else "tethered" if options else [*by_config, "annealing"][0]
    config = config or CONFIGS[name]()
    if not isinstance(config, CONFIGS[name]) or (options and name != "tethered"):
        given = next(iter(options)) if isinstance(config, CONFIGS[name]) else type(config).__name__
        raise InputError(f"{given} means nothing to the method {name}")

    subject, (measure_key, draw_key) = open_subject(model, age), keys_of(seed)
    source: Annealed | Profile | Tempered
    if isinstance(config, SurveyConfig):
        source = profile(subject, data, config=config, seed=seed, progress=progress, **options)
    with progress_bar(progress) as show:
        show(f"sampling by {name}", None)
        if isinstance(config, AnnealingConfig):
            source = analysis.anneal(
                measure_key, subject.model, subject.training_rows(data), config
            )
        if isinstance(config, TemperingConfig):
            earlier = require_trajectory(subject.trajectory()) if name == "trajectory" else ()
            rows = subject.training_rows(data)
            source = analysis.temper(measure_key, subject.model, rows, config, trajectory=earlier)
        sizes = {"num_sweeps": config.num_sweeps, "block_size": config.block_size}
        return analysis.sample(draw_key, subject.model, source, num_samples, **sizes)


def evaluate(
    model: ModelSource,
    test: DataSource,
    data: DataSource | None = None,
    *,
    method: LogZMethod = "auto",
    config: AnnealingConfig | TemperingConfig | None = None,
    age: int | None = None,
    seed: int = 0,
    progress: bool = True,
) -> analysis.Evaluation:
    """The log-likelihood of `test` and ln Z, as `rbmjax.analysis.evaluate` gives them."""
    subject = open_subject(model, age)
    rows, held_out = subject.training_rows(data), subject.load(test)
    earlier = subject.trajectory() if method == "trajectory" else ()
    with progress_bar(progress) as show:
        show("measuring ln Z", None)
        return analysis.evaluate(
            keys_of(seed)[0],
            subject.model,
            held_out,
            rows,
            method=method,
            trajectory=earlier,
            config=config,
        )

"""Samples of a model, a file or a run in one call, by any method."""

from dataclasses import replace
from typing import Literal, get_args

from rbmjax import analysis
from rbmjax.analysis import (
    AnnealingConfig,
    Clamp,
    ClampingConfig,
    Procedure,
    Samples,
    TemperingConfig,
)
from rbmjax.analysis.equilibrium.likelihood import require_trajectory
from rbmjax.analysis.equilibrium.samples import Source
from rbmjax.core.devices import Devices, use_devices
from rbmjax.core.errors import InputError, require_choice, require_positive
from rbmjax.core.verdict import Verdict, verdict_of
from rbmjax.data import DataSource
from rbmjax.jobs.profile import profile
from rbmjax.modes.directions import Directions
from rbmjax.runs.settings import keys_of
from rbmjax.runs.subject import ModelSource, open_subject
from rbmjax.runs.terminal import progress_bar
from rbmjax.tether import Region, SurveyConfig

SampleMethod = Literal[
    "auto",
    "annealing",
    "tethered",
    "tempering",
    "trajectory",
    "static",
    "clamped",
    "short-run",
    "replay",
]
Config = AnnealingConfig | SurveyConfig | TemperingConfig | ClampingConfig | Procedure

CONFIGS: dict[str, type[Config]] = {
    "annealing": AnnealingConfig,
    "tethered": SurveyConfig,
    "tempering": TemperingConfig,
    "trajectory": TemperingConfig,
    "clamped": ClampingConfig,
    "short-run": Procedure,
}
"""Of the methods that take one."""


def sample(
    model: ModelSource,
    num_samples: int,
    data: DataSource | None = None,
    *,
    method: SampleMethod = "auto",
    config: Config | None = None,
    clamp: Clamp | DataSource | None = None,
    directions: Directions | None = None,
    num_dims: int | None = None,
    region: Region | None = None,
    devices: Devices = None,
    age: int | None = None,
    seed: int = 0,
    progress: bool = True,
) -> Samples:
    """Draw samples, each from a chain of its own, with a verdict on their equilibrium.

    Args:
        model: An RBM, a model file or a run folder.
        num_samples: How many, or how many for each row of `clamp`.
        data: The training set, which helps to find the modes. A run folder has its own.
        method: `auto` anneals, unless another argument belongs to another method. `static` is for
            weights of low rank. Two do not aim at equilibrium: `short-run` follows the `Procedure`
            in `config`, and `replay` that with which a run of `rdm`, `tap` or `cd` was trained.
        config: Of the method.
        clamp: Rows with NaN, or empty cells, at the sites to sample. The others keep their values.
        directions: Of the method `tethered`, as in `profile`.
        num_dims: Their number.
        region: Sample only where m̂ is in it.
        devices: Split each block of chains among so many devices of this machine, or ``"all"``.
        age: Of one of a run folder's earlier models.
        seed: Of all random numbers.
        progress: Show that work goes on.
    """
    require_positive(num_samples=num_samples)
    tether = {"directions": directions, "num_dims": num_dims, "region": region}
    options: dict = {name: value for name, value in tether.items() if value is not None}
    by_config = [name for name, kind in CONFIGS.items() if isinstance(config, kind)]
    name = choose_method(method, [*by_config, "annealing"][0], bool(options), clamp is not None)
    for what, is_foreign in [
        (type(config).__name__, config is not None and name not in by_config),
        (next(iter(options), ""), options and name != "tethered"),
        ("a clamp", clamp is not None and name not in ("clamped", "short-run", "replay")),
    ]:
        if is_foreign:
            raise InputError(f"{what} means nothing to the method {name}")
    subject, (measure_key, draw_key) = open_subject(model, age), keys_of(seed)
    if name == "replay" and (config := subject.procedure) is None:
        raise InputError("only a run folder of the method rdm, tap or cd can be replayed")
    if config is None and name in CONFIGS:
        config = CONFIGS[name]()
    rows, held = subject.training_rows(data), None if clamp is None else subject.load_clamp(clamp)

    source: Source
    if isinstance(config, SurveyConfig):
        with use_devices(devices, local=True):
            source = profile(subject, rows, config=config, seed=seed, progress=progress, **options)
    with progress_bar(progress) as show, use_devices(devices, local=True):
        show(f"sampling by {name}", None)
        if isinstance(config, Procedure):
            visible = analysis.short_run(draw_key, subject.model, config, num_samples, rows, held)
            return Samples(visible, _judge(config, subject.procedure), config)
        if isinstance(config, ClampingConfig):
            if held is None:
                raise InputError("the method clamped needs rows to clamp")
            imputed = analysis.impute(draw_key, subject.model, held, num_samples, rows, config)
            return Samples(imputed.visible, imputed.verdict, imputed)
        if config is None:
            source = analysis.solve(measure_key, subject.model)
            return analysis.sample(draw_key, subject.model, source, num_samples)
        if isinstance(config, AnnealingConfig):
            source = analysis.anneal(measure_key, subject.model, rows, config)
        if isinstance(config, TemperingConfig):
            earlier = require_trajectory(subject.trajectory()) if name == "trajectory" else ()
            source = analysis.temper(measure_key, subject.model, rows, config, trajectory=earlier)
        sizes = {"num_sweeps": config.num_sweeps, "block_size": config.block_size}
        return analysis.sample(draw_key, subject.model, source, num_samples, **sizes)


def choose_method(method: str, by_options: str, has_tether: bool, has_clamp: bool) -> str:
    """What `auto` stands for, if the method's own options alone would choose `by_options`."""
    require_choice(get_args(SampleMethod), method=method)
    if method != "auto":
        return method
    if has_tether:
        return "tethered"
    return "clamped" if has_clamp and by_options != "short-run" else by_options


def _judge(procedure: Procedure, learnt: Procedure | None) -> Verdict:
    return verdict_of(
        (
            learnt is not None and procedure == replace(learnt, block_size=procedure.block_size),
            f"{procedure} are not known to reach equilibrium, and the model was not trained for "
            "them: measure its mixing time, or use the method auto",
        )
    )

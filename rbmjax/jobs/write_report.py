"""The report of a run folder."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rbmjax.analysis import Annealed, AnnealingConfig, Samples, log_partition
from rbmjax.analysis.equilibrium.plain_annealing import is_long
from rbmjax.analysis.labels import marginal_free_energies, with_likeliest_labels
from rbmjax.analysis.limits import check_config, config_for
from rbmjax.analysis.quality.scores import DEFAULT_SAMPLES, tabulate
from rbmjax.core.errors import InputError
from rbmjax.core.verdict import Verdict, combine
from rbmjax.data import DataSource
from rbmjax.data.labels import LabelSource, load_labels
from rbmjax.jobs.profile import profile
from rbmjax.jobs.read_units import read_units
from rbmjax.jobs.sample import sample
from rbmjax.jobs.spectrum import spectrum
from rbmjax.model.states import check_states
from rbmjax.runs.scoring import make_scorer, unseen_rows
from rbmjax.runs.settings import keys_of
from rbmjax.runs.subject import Subject, open_subject, usual_missing, with_guesses
from rbmjax.runs.terminal import console
from rbmjax.storage import Run, open_run
from rbmjax.storage.atomic import PathName, check_output, write_atomically
from rbmjax.tether import Profile, SurveyConfig

_NUM_SAMPLES, _NUM_LONG_SAMPLES, _FEWEST_ROWS_TO_SCORE = 3000, 512, 4


class Report(NamedTuple):
    path: Path
    verdict: Verdict  # On the profile and the samples that it shows.


def write_report(
    run: Run | PathName,
    *,
    out: PathName | None = None,
    compare: Mapping[str, np.ndarray] | None = None,
    labels: LabelSource | None = None,
    label_column: str | int | None = None,
    test: DataSource | None = None,
    num_dims: int | None = None,
    config: SurveyConfig | None = None,
    seed: int = 0,
    progress: bool = True,
) -> Report:
    """Measure the run's last model, and write the page `out`, or `report.html` in its folder.

    `compare` holds further sets of samples, by title, to show beside the model's. `labels` of
    the training rows, as `load_data` takes them, colour the data. By default those of the run do.
    `test` are held-out rows, with which the samples' scores are compared.
    `config` is that of the profile, and its sweeps and block size are also those of the samples.
    A long local model gets no spectrum, and a profile only if `num_dims` or `config` ask for one.
    """
    # Matplotlib is slow to import, so `import rbmjax` leaves it out.
    from rbmjax.report import overview, page, sections

    run = run if isinstance(run, Run) else open_run(run)
    path, subject, data = _destination(run, out), open_subject(run), run.data
    model = subject.model
    usual = config_for(SurveyConfig, model)
    check_config(model, config := config or usual)
    sites, count = subject.sites, subject.sites.count
    bare = subject.given(sites.labels[0]).model if sites.labels else model  # For its weights.
    for others in (compare or {}).values():
        check_states(bare, others)
    test = None if test is None else subject.load(test, usual_missing(test))
    held_out = None if test is None else subject.weighted_rows(test)
    tags = _labels(run, labels, label_column)
    measured, drawing, size = None, None, _NUM_LONG_SAMPLES
    if not is_long(model):
        sizes = {"num_sweeps": config.num_sweeps, "block_size": config.block_size}
        drawing = config_for(AnnealingConfig, model, **sizes)
        size = _NUM_SAMPLES
    drawn = sample(subject, size, config=drawing, seed=seed, progress=progress)
    if not is_long(model) or num_dims or config != usual:
        earlier = drawn.source if isinstance(drawn.source, Annealed) else None
        measured = profile(
            subject, num_dims=num_dims, config=config, seed=seed, progress=progress, earlier=earlier
        )
    sets = {f"model ({run.method})": drawn.visible}
    if run.procedure is not None:
        replayed = sample(subject, size, config=run.procedure, seed=seed, progress=progress)
        sets[str(run.procedure)] = replayed.visible
    sets |= compare or {}
    whole = {title: with_likeliest_labels(model, x) for title, x in sets.items()}
    reading = read_units(subject)._replace(labels=tags)
    shown = [
        *sections.of_images(bare, data[:, :count], sets, run.image_shape),
        *sections.of_units(reading),
        *sections.of_sequences(bare, sites),
        *sections.of_equilibrium(model, data, whole, measured, tags),
    ]
    warnings = [] if run.is_finished else [f"The run is unfinished, at update {run.ages[-1]:,}."]
    if len(data) >= _FEWEST_ROWS_TO_SCORE and not model.units.is_real:
        scored = min(DEFAULT_SAMPLES, size)
        scorer = make_scorer(model.units, sites, data, held_out, scored, run.image_shape)
        table = tabulate(scorer, [scorer.score(drawn.visible)])
        has_places = sites.chromosomes is not None
        shown += sections.of_scores(scorer, table, drawn.visible, has_places, unseen_rows(run))
        warnings += [f"Do not share the samples: {warning}." for warning in table.warnings]
    modes = None if is_long(model) else spectrum(subject)
    shown += sections.of_training(modes, run.metrics, run.regime)
    if (regime := run.regime) and regime.name == "out of equilibrium":
        warnings.append(f"The run is {regime}")
    name = path.stem if run.path is None else run.path.resolve().name
    title = f"{name}: an RBM of {run.description['data']['name']}"
    verdicts = {"The samples": drawn.verdict}
    verdicts |= {} if measured is None else {"The profile": measured.verdict}
    verdict = combine(*verdicts.values())
    if run.log.get("outcome"):
        verdicts = {"The training": run.verdict} | verdicts
    plain = None if test is None else with_guesses(test).visible
    log_z, error = _log_z(subject, drawn, seed)
    likelihoods = (
        -marginal_free_energies(model, data[:, :count] if plain is None else plain) - log_z
    )
    top = overview.overview(reading, data[:, :count], drawn.visible, plain, likelihoods, error)
    html = page.render_page(title, verdicts, warnings, shown, _facts(run, measured), top)
    with write_atomically(path) as file:
        file.write(html.encode())
    return Report(path, verdict)


def _log_z(subject: Subject, drawn: Samples, seed: int) -> tuple[float, float]:
    """With its error. The annealing of the samples has it, if they came from one."""
    if isinstance(drawn.source, Annealed):
        return drawn.source.log_z, drawn.source.log_z_error
    found = log_partition(keys_of(seed)[0], subject.model, subject.training_rows(None))
    return found.value, found.error


def _destination(run: Run, out: PathName | None) -> Path:
    if out is not None:
        check_output(out, ".html")
        return Path(out)
    if run.path is None:
        raise InputError("this run has no folder: name the page to write with out=")
    return run.path / "report.html"


def _labels(run: Run, source: LabelSource | None, column: str | int | None) -> np.ndarray | None:
    """Of the rows that the run remembers."""
    rows = run.rows
    if source is not None:
        count = run.description["data"]["shape"][0]
        rows["labels"], how = load_labels(source, count, rows.get("names"), column)
        console.print(how)
    elif column is not None:
        raise InputError("--label-column is a column of --labels")
    return rows["labels"][rows["index"]] if "labels" in rows else None


def _facts(run: Run, measured: Profile | None) -> dict[str, object]:
    description = run.description
    rows, columns = description["data"]["shape"]
    settings = {name: x for name, x in description["settings"].items() if x is not None}
    facts: dict[str, object] = {
        "data": f"{description['data']['name']}, {rows:,} rows x {columns:,} columns",
        "training": f"{run.ages[-1]:,} updates in {run.log.get('seconds', 0):.0f} s",
        **settings,
        **{
            f"auto chose {what}": why
            for what, why in (x.split(": ", 1) for x in description["choice"]["reasons"])
        },
    }
    if measured is not None:
        facts["profile"] = (
            f"{len(measured.centers):,} windows x {measured.ensemble.num_replicas} chains, "
            f"stiffness {measured.stiffness.max():,.0f}, "
            f"standard error {measured.checks.noise:.3f} of the mass"
        )
    return facts

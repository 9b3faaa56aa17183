"""The report of a run folder."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rbmjax import tether
from rbmjax.analysis.states import check_states
from rbmjax.model import RBM
from rbmjax.runs.equilibrium import profile, sample
from rbmjax.storage import Run, open_run
from rbmjax.storage.atomic import PathName, write_atomically
from rbmjax.tether import Profile, SurveyConfig, Verdict

_NUM_SAMPLES = 3000


class Report(NamedTuple):
    path: Path
    verdict: Verdict  # On the profile and the samples that it shows.


def write_report(
    run: Run | PathName,
    *,
    compare: Mapping[str, np.ndarray] | None = None,
    num_dims: int | None = None,
    config: SurveyConfig | None = None,
    seed: int = 0,
    progress: bool = True,
) -> Report:
    """Measure the run's last model, and write `report.html` into its folder.

    `compare` holds further sets of samples, by title, to show beside the model's.
    """
    # Matplotlib is slow to import, so `import rbmjax` leaves it out.
    from rbmjax.report import page, plots

    run = run if isinstance(run, Run) else open_run(run)
    model, data, ages, metrics = run.model(), run.data, run.ages, run.metrics
    for others in (compare or {}).values():
        check_states(model, others)
    measured = profile(run, num_dims=num_dims, config=config, seed=seed, progress=progress)
    drawn = sample(run, _NUM_SAMPLES, seed=seed, progress=progress)
    plane = _plane(model, measured, data)

    def project(visible: np.ndarray, directions: np.ndarray = plane) -> np.ndarray:
        return tether.order_parameters(directions, model.units.embed(visible))

    sets = {f"model ({run.method})": drawn.visible, **(compare or {})}
    sections = [
        page.Section(
            "Data and samples",
            "Equilibrium samples should fill every cluster of the data, each with its weight.",
            plots.plot_plane(project(data), {title: project(x) for title, x in sets.items()}),
        ),
        page.Section(
            "The profile",
            "The model's law along each tethered direction, with two standard errors, over the "
            "histogram of the data.",
            plots.plot_profile(measured, project(data, measured.directions)),
        ),
        page.Section(
            "The potential",
            "Wells are the model's clusters. Gibbs chains seldom cross more than about ten nats.",
            plots.plot_potential(measured),
        ),
        page.Section(
            "Singular values along training",
            "Each one that leaves the bulk is a direction that the model has learnt.",
            plots.plot_spectrum(ages, [run.model(age) for age in ages]),
        ),
    ]
    if metrics:
        caption = "Logged along the run. A held-out likelihood that falls is overfitting."
        sections.append(page.Section("Training", caption, plots.plot_metrics(metrics)))
    warnings = [] if run.is_finished else [f"The run is unfinished, at update {ages[-1]:,}."]
    title = f"{run.path.resolve().name}: an RBM of {run.description['data']['name']}"
    verdicts = {"The samples": drawn.verdict, "The profile": measured.verdict}
    if run.log.get("outcome"):
        verdicts = {"The training": run.verdict} | verdicts
    html = page.render_page(title, verdicts, warnings, sections, _facts(run, measured))
    path = run.path / "report.html"
    with write_atomically(path) as file:
        file.write(html.encode())
    reasons = drawn.verdict.reasons + measured.verdict.reasons
    return Report(path, Verdict(not reasons, reasons))


def _plane(model: RBM, measured: Profile, data: np.ndarray) -> np.ndarray:
    """Two directions. A single tethered one is joined by the data's main one across it."""
    if len(measured.directions) > 1:
        return measured.directions[:2]
    first, embedded = measured.directions[0], np.asarray(model.units.embed(data))
    along = tether.order_parameters(first[None], embedded)[:, 0] / (first**2).sum()
    across = tether.principal_directions(embedded - np.multiply.outer(along, first), 1)
    return np.concatenate([first[None], across])


def _facts(run: Run, measured: Profile) -> dict[str, object]:
    description = run.description
    rows, columns = description["data"]["shape"]
    settings = {name: x for name, x in description["settings"].items() if x is not None}
    return {
        "data": f"{description['data']['name']}, {rows:,} rows x {columns:,} columns",
        "training": f"{run.ages[-1]:,} updates in {run.log.get('seconds', 0):.0f} s",
        **settings,
        **{
            f"auto chose {what}": why
            for what, why in (x.split(": ", 1) for x in description["choice"]["reasons"])
        },
        "profile": f"{len(measured.centers):,} windows x {measured.ensemble.num_replicas} chains, "
        f"stiffness {measured.stiffness.max():,.0f}, "
        f"standard error {measured.checks.noise:.3f} of the mass",
    }

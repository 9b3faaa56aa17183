"""Lets every plot take a `Run` in place of its result, which is then measured with the defaults."""

import math
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

import jax
from matplotlib.figure import Figure

from rbmjax import analysis
from rbmjax.analysis.equilibrium import methods
from rbmjax.analysis.structure.hidden_layer import read_units
from rbmjax.analysis.structure.mutations import scan
from rbmjax.core.errors import InputError
from rbmjax.data.sites.reference import reference_of
from rbmjax.model import RBM
from rbmjax.model.labels import given_label
from rbmjax.storage import Run
from rbmjax.tether import order_parameters, principal_directions

Drawer = TypeVar("Drawer", bound=Callable[..., Figure])

_NUM_SAMPLES = 2000


def taking_runs(draw: Drawer) -> Drawer:
    """The run gives the first arguments of `draw`. Any others must then come by name."""

    @wraps(draw)
    def either(*arguments: Any, **options: Any) -> Figure:
        if not arguments or not isinstance(run := arguments[0], Run):
            return draw(*arguments, **options)
        if len(arguments) > 1:
            raise InputError(f"beside a run, {draw.__name__} takes its options by name")
        return draw(**(_ARGUMENTS[draw.__name__](run) | options))

    return either  # type: ignore[return-value]


def _labels(run: Run) -> Any:
    return run.rows["labels"][run.rows["index"]] if "labels" in run.rows else None


def _profile(run: Run) -> dict[str, Any]:
    return {"profile": analysis.profile(jax.random.key(0), run.model(compact=True), run.data)}


def _profile_over_data(run: Run) -> dict[str, Any]:
    found, embedded = _profile(run), run.model(compact=True).units.embed(run.data)
    points = order_parameters(found["profile"].directions, embedded)
    return found | {"data": points, "labels": _labels(run)}


def _samples(run: Run) -> Any:
    model, keys = run.model(compact=True), jax.random.split(jax.random.key(0))
    name = methods.resolve("auto", "samples", model, {})
    return methods.draw(keys, model, name, _NUM_SAMPLES, data=run.data).visible


def _plane(run: Run) -> dict[str, Any]:
    embed = run.model(compact=True).units.embed
    plane = principal_directions(embed(run.data), 2)
    data, drawn = (order_parameters(plane, embed(x)) for x in (run.data, _samples(run)))
    return {"data": data, "samples": {"model": drawn}, "labels": _labels(run)}


def _image_shape(run: Run) -> dict[str, Any]:
    if run.image_shape is None:
        raise InputError("the run was not trained on images")
    return {"image_shape": run.image_shape}


def _images(run: Run) -> dict[str, Any]:
    shape, count = _image_shape(run), math.prod(run.image_shape or ())
    return shape | {"sets": {"data": run.data[:, :count], "model": _samples(run)[:, :count]}}


def _without_labels(run: Run) -> RBM:
    count = len(run.sites.labels) if run.sites else 0
    return given_label(run.model(), count, 0) if count else run.model()


def _spectrum(run: Run) -> dict[str, Any]:
    ages = run.lineage(None)
    return {"spectrum": analysis.spectrum(ages, map(run.model, ages), run.data)}


def _contacts(run: Run) -> dict[str, Any]:
    found = analysis.couplings(_without_labels(run), max_gigabytes=1e-9)
    return {"couplings": found, "separation": found.separation, "sites": run.sites}


def _scores(run: Run) -> dict[str, Any]:
    model, rows = run.model(compact=True), run.data
    scorer, procedure = (
        analysis.Scorer(rows, units=model.units),
        run.procedure or analysis.Procedure(),
    )
    times = [2**power for power in range(11)]
    return {
        "tables": analysis.scores_in_time(jax.random.key(0), model, scorer, times, procedure, rows)
    }


def _units(run: Run) -> dict[str, Any]:
    about = {x: run.rows[x][run.rows["index"]] for x in ("names", "labels") if x in run.rows}
    names = run.sites.unit_names if run.sites and run.sites.names is not None else None
    found = read_units(run.model(compact=True), run.data)
    return {"reading": found._replace(**about, site_names=names, image_shape=run.image_shape)}


def _scan(run: Run) -> dict[str, Any]:
    model, sites = run.model(compact=True), run.sites
    if sites is None or sites.reference is None or model.units.alphabet is None:
        raise InputError("the run was not trained on an alignment")
    return {"scan": scan([model], reference_of(sites, model.units.alphabet))}


_ARGUMENTS: dict[str, Callable[[Run], dict[str, Any]]] = {
    "plot_contacts": _contacts,
    "plot_filters": lambda run: _image_shape(run) | {"model": _without_labels(run)},
    "plot_images": _images,
    "plot_logos": lambda run: {"model": _without_labels(run)},
    "plot_metrics": lambda run: {"metrics": run.metrics},
    "plot_mixing": lambda run: {
        "mixing": analysis.mixing(jax.random.key(0), run.model(compact=True), run.data)
    },
    "plot_phases": _spectrum,
    "plot_plane": _plane,
    "plot_potential": _profile,
    "plot_profile": _profile_over_data,
    "plot_regime": lambda run: {"metrics": run.metrics},
    "plot_scan": _scan,
    "plot_scores": _scores,
    "plot_spectrum": _spectrum,
    "plot_units": _units,
}

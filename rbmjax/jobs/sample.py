"""Samples of a model, a file or a run in one call, by any method."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from rbmjax.analysis import Clamp, nearest_distances
from rbmjax.analysis.equilibrium import methods
from rbmjax.analysis.labels import label_probabilities, marginal_free_energies
from rbmjax.core.devices import Devices, use_devices
from rbmjax.core.verdict import combine
from rbmjax.data import Dataset, DataSource
from rbmjax.data.labels import Label, label_text, person_of
from rbmjax.jobs.profile import describe_round
from rbmjax.modes.directions import Directions
from rbmjax.runs.design import design
from rbmjax.runs.settings import keys_of
from rbmjax.runs.subject import ModelSource, Subject, open_subject, warn_of_idle_aids
from rbmjax.runs.terminal import progress_bar
from rbmjax.storage import NamedSamples
from rbmjax.tether import Region


def sample(
    model: ModelSource,
    num_samples: int,
    data: DataSource | None = None,
    *,
    method: str = "auto",
    config: object = None,
    clamp: Clamp | DataSource | None = None,
    directions: Directions | None = None,
    num_dims: int | None = None,
    region: Region | None = None,
    label: Label | None = None,
    temperature: float | None = None,
    hold: Mapping[int, float] | None = None,
    devices: Devices = None,
    age: int | None = None,
    seed: int = 0,
    progress: bool = True,
    across_hosts: bool = False,
) -> NamedSamples:
    """Draw samples, each from a chain of its own, with a verdict on their equilibrium.

    Args:
        model: An RBM, a model file or a run folder.
        num_samples: How many, or how many for each row of `clamp`.
        data: The training set, which helps to find the modes. A run folder has its own.
        method: `auto` anneals, unless another argument belongs to another method. `static` is for
            weights of low rank. Two do not aim at equilibrium: `short-run` follows the `Procedure`
            in `config`, and `replay` that with which a run of `rdm`, `tap` or `cd` was trained.
        config: Of the method, such as an `AnnealingConfig`.
        clamp: Rows with NaN, or empty cells, at the sites to sample. The others keep their values.
        directions: Of the method `tethered`, as in `profile`.
        num_dims: Their number.
        region: Sample only where m̂ is in it.
        label: Draw rows of this label, from a model that was trained with `conditional`.
        temperature: Draw from p(v)^(1/T). That is exact at 1/2, 1/3 and so on, and with Gaussian
            hidden units. Otherwise a nearby law stands in, and the verdict says if it is too far.
        hold: Values of hidden units, by their numbers from 0. The samples are drawn given those.
        devices: Split each block of chains among so many devices of this machine, or ``"all"``.
        age: Of one of a run folder's earlier models.
        seed: Of all random numbers.
        progress: Show that work goes on.
        across_hosts: The `devices` are those of all processes, which must all make this call.
    """
    keys, subject = keys_of(seed), open_subject(model, age)
    sites, guide = subject.sites_with(data, clamp), data
    if label is not None:
        conditional, rows = subject.given(label), subject.training_rows(data)
        subject, guide = conditional, None if rows is None else rows[:, : sites.count]
    if clamp is not None and not isinstance(clamp, Clamp):
        clamp = subject.load(clamp, "keep")
    original, plan = subject.model, design(subject.model, None, None, None)
    if hold or temperature is not None:
        rows = subject.training_rows(guide)
        plan = design(subject.model, rows, temperature, hold)
        guide = None if rows is None else rows[:, : sites.count]
        subject = Subject(plan.sampled, None, None, subject.sites)
    chosen = {"directions": directions, "num_dims": num_dims, "region": region, "clamp": clamp}
    given = {what: what for what, value in chosen.items() if value is not None}
    name = methods.resolve(method, "samples", subject.model, given, config)
    warn_of_idle_aids(name, subject.procedure_of(name, config), data, devices)
    inputs = subject.inputs(name, guide, clamp, directions, num_dims, seed=seed, devices=devices)
    with progress_bar(progress) as show, use_devices(devices, local=not across_hosts):
        show(f"sampling by {name}", None)
        inputs |= {"region": region, "on_round": lambda x: show(describe_round(x), None)}
        drawn = methods.draw(keys, subject.model, name, num_samples, config, **inputs)
    drawn = drawn._replace(verdict=combine(drawn.verdict, plan.judge(drawn.visible, num_samples)))
    visible, scores, distances = drawn.visible[:, : sites.count], None, None
    if original.units.alphabet:
        scores = -marginal_free_energies(original, visible)
        natural = inputs["data"] if "data" in inputs else subject.training_rows(guide)
        if natural is not None:
            distances = nearest_distances(visible, natural[:, : sites.count])[0].astype(int)
    labels = None if label is None else np.full(len(visible), label_text(label))
    if subject.sites.labels:
        codes = drawn.visible[:, sites.count :]
        is_valid = codes.sum(1, keepdims=True) == 1
        codes = np.where(is_valid, codes, label_probabilities(original, visible))
        labels = np.array(sites.labels)[codes.argmax(1)]
    return NamedSamples(visible, *drawn[1:])._replace(
        sites=replace(sites, labels=()),
        units=subject.model.units,
        names=names_of_completions(clamp, num_samples),
        labels=labels,
        scores=scores,
        distances=distances,
    )


def names_of_completions(clamp: object, num_samples: int) -> np.ndarray | None:
    """Those of NAME are NAME_1, NAME_2 and so on, and those of NAME_A are NAME_1_A and so on."""
    if not isinstance(clamp, Dataset) or clamp.names is None:
        return None
    parts = ((person_of(name), name.removeprefix(person_of(name))) for name in clamp.names.tolist())
    return np.array([f"{x}_{n + 1}{end}" for x, end in parts for n in range(num_samples)])

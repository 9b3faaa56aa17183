"""The model from which a run starts."""

from dataclasses import replace

import jax.numpy as jnp
import numpy as np
from jax import Array

from rbmjax.core.errors import InputError
from rbmjax.core.rounding import require_range
from rbmjax.data import Dataset, Sites
from rbmjax.data.formats.archives import list_some
from rbmjax.model import RBM, add_hidden
from rbmjax.model.states import check_states
from rbmjax.modes import Components
from rbmjax.runs.subject import ModelSource, open_subject
from rbmjax.storage import Run
from rbmjax.storage.parameters import require_storable
from rbmjax.training import fit_low_rank
from rbmjax.training.lowrank.fit import DEFAULT_HIDDEN

LOW_RANK = "low-rank"


def open_initial(
    initial: ModelSource | None, earlier: Run | None
) -> tuple[RBM | None, Sites | None]:
    """The model that was given or stored, unless it is still to be fitted, and the run's sites."""
    if initial is None or initial == LOW_RANK:
        return (None, None) if earlier is None else (earlier.initial, earlier.sites)
    subject = open_subject(initial)
    require_range(subject.model)
    require_storable(subject.model, "a run, which stores its models in files,")
    return subject.model, subject.sites if earlier is None else earlier.sites


def require_same_labels(before: Sites | None, now: Sites | None) -> None:
    """Of the model that training goes on from."""
    old, new = (() if x is None else x.labels for x in (before, now))
    if before is not None and old != new:
        said = (f"the labels {list_some(list(x))}" if x else "no labels" for x in (old, new))
        raise InputError("the model to go on from has {}, and this run would have {}".format(*said))


def fit_initial(rows: np.ndarray, components: Components, num_hidden: int) -> RBM:
    return fit_low_rank(rows, num_hidden=min(num_hidden, DEFAULT_HIDDEN), components=components)


def widen(key: Array, initial: RBM, dataset: Dataset, mean: np.ndarray, num_hidden: int) -> RBM:
    """`initial` with fresh hidden units up to `num_hidden`. `mean` is that of the data."""
    check_states(initial, dataset.visible[:1])
    if initial.units.site_shape != dataset.units.site_shape:
        raise InputError(
            f"the initial model has {initial.units.num_colours} colours, and the data others"
        )
    if initial.num_hidden > num_hidden:
        raise InputError(
            f"the initial model has {initial.num_hidden} hidden units, more than {num_hidden}"
        )
    if initial.units.alphabet and dataset.units.alphabet not in (None, initial.units.alphabet):
        raise InputError(f"the initial model has another alphabet: {initial.units.alphabet}")
    initial = replace(initial, units=dataset.units) if dataset.units.alphabet else initial
    if initial.is_local:
        return initial
    return add_hidden(key, initial, jnp.asarray(mean, float), num_hidden - initial.num_hidden)

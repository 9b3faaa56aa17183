"""A data set with its labels as further columns."""

from dataclasses import replace

import numpy as np

from rbmjax.core.errors import InputError
from rbmjax.data import Dataset, Sites
from rbmjax.data.labels import UNLABELLED
from rbmjax.modes.rows import reference_rows

_MOST_LABELS = 250


def with_label_units(dataset: Dataset) -> Dataset:
    """A row without a label gets that of the nearest mean, and is marked as not known there."""
    if dataset.labels is None:
        raise InputError(f"--conditional needs labels, and {dataset.name} has none: pass --labels")
    present = set(dataset.labels.tolist()) - {UNLABELLED}
    if not 2 <= len(present) <= _MOST_LABELS:
        raise InputError(
            f"--conditional needs 2 to {_MOST_LABELS} different labels, not {len(present):,}: "
            "check --label-column"
        )
    labels = tuple(sorted(present, key=lambda x: (len(x) if x.isdecimal() else np.inf, x)))
    codes, is_labelled = codes_of(dataset, labels)
    if not is_labelled.all():
        codes[~is_labelled, _nearest(dataset, codes, np.flatnonzero(~is_labelled))] = 1
    known = np.ones(dataset.visible.shape, bool) if dataset.known is None else dataset.known
    sites = replace(dataset.sites or Sites(dataset.visible.shape[1]), labels=labels)
    return dataset._replace(
        visible=np.hstack([dataset.visible, codes]),
        known=np.hstack([known, is_labelled[:, None].repeat(len(labels), 1)]),
        sites=sites,
    )


def codes_of(dataset: Dataset, labels: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The states of the labels' units, and the mask of the rows that have one of these labels."""
    own = np.full(len(dataset.visible), UNLABELLED) if dataset.labels is None else dataset.labels
    codes = own[:, None] == np.array(labels, str)
    return codes.astype(np.uint8), codes.any(1)


def _nearest(dataset: Dataset, codes: np.ndarray, rows: np.ndarray) -> np.ndarray:
    def embed(rows: np.ndarray) -> np.ndarray:
        return np.asarray(dataset.units.embed(dataset.visible[rows])).reshape(len(rows), -1)

    means = np.array([embed(reference_rows(np.flatnonzero(x))).mean(0) for x in codes.T])
    parts = np.array_split(rows, -(-len(rows) // 4096))
    return np.concatenate([(2 * embed(x) @ means.T - (means**2).sum(1)).argmax(1) for x in parts])

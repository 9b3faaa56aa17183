"""The labels that a conditional model gives to rows."""

from typing import NamedTuple

import numpy as np

from rbmjax.analysis.labels import label_probabilities
from rbmjax.core.rounding import require_range
from rbmjax.data import DataSource
from rbmjax.data.labels import UNLABELLED
from rbmjax.runs.subject import ModelSource, open_subject


class Classification(NamedTuple):
    probability: np.ndarray  # (rows, labels). It is exact.
    labels: tuple[str, ...]
    names: np.ndarray | None  # Of the rows.
    truth: np.ndarray | None  # The labels that the rows came with.

    @property
    def likeliest(self) -> np.ndarray:
        return np.array(self.labels)[self.probability.argmax(1)]

    @property
    def accuracy(self) -> float | None:
        """Among the rows that came with a label. None if there are none."""
        if self.truth is None or (self.truth == UNLABELLED).all():
            return None
        return float((self.likeliest == self.truth)[self.truth != UNLABELLED].mean())

    def __repr__(self) -> str:
        counts = ", ".join(f"{(self.likeliest == x).sum():,} {x}" for x in self.labels)
        right = "" if self.accuracy is None else f". {self.accuracy:.1%} have their own label"
        return f"{len(self.probability):,} rows: {counts}{right}"


def classify(model: ModelSource, data: DataSource, *, age: int | None = None) -> Classification:
    """p(label | row), under a model that was trained with `conditional`."""
    subject = open_subject(model, age)
    require_range(subject.model)
    labels, dataset = subject.require_labels(), subject.load(data)
    probability = label_probabilities(subject.model, dataset.visible)
    return Classification(probability, labels, dataset.names, dataset.labels)

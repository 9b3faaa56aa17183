"""The free energy of each row or sequence."""

import numpy as np

from rbmjax.analysis.labels import marginal_free_energies
from rbmjax.core.rounding import judge_rounding, require_range
from rbmjax.data import DataSource
from rbmjax.runs.subject import ModelSource, open_subject
from rbmjax.runs.terminal import console


def free_energies(model: ModelSource, data: DataSource, *, age: int | None = None) -> np.ndarray:
    """F of each row or sequence. Lower is likelier: ln p = −F − ln Z."""
    subject = open_subject(model, age)
    require_range(subject.model)
    values = marginal_free_energies(subject.model, subject.load(data).visible)
    if not (verdict := judge_rounding(subject.model, np.abs(values).max())).reliable:
        console.print(f"warning: the result is {verdict}")
    return values

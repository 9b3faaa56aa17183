"""Hand a model to other programs."""

from pathlib import Path

from rbmjax.runs.subject import ModelSource, open_subject
from rbmjax.runs.terminal import console
from rbmjax.storage import save_model, save_rbms
from rbmjax.storage.atomic import PathName


def export(model: ModelSource, out: PathName, *, age: int | None = None) -> None:
    """Write the model as an .npz, or with all its history up to `age` as an .h5 for rbms.

    Only the .npz has the sites. Neither holds any training row, but for an alignment's first.
    """
    subject = open_subject(model, age)
    if (history := subject.history) is None or Path(out).suffix != ".h5":
        save_model(out, subject.model, subject.sites)
        return
    if subject.sites.names is not None or subject.sites.labels:
        console.print("note: an .h5 does not keep the names of the sites and labels. An .npz does")
    ages, seconds = history.lineage(subject.age), history.seconds
    save_rbms(out, ((x, history.model(x), seconds.get(x, 0.0)) for x in ages))

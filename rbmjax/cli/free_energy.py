"""rbmjax free-energy."""

from pathlib import Path
from typing import Any

from rbmjax import jobs
from rbmjax.cli.options.inputs import Reading, open_model, refuse_overwriting
from rbmjax.data.formats.archives import list_some
from rbmjax.data.sites.residues import changes_outside
from rbmjax.runs.terminal import console
from rbmjax.storage import save_table
from rbmjax.storage.atomic import check_output


def command(
    model: Path, data: str, /, *, out: Path, age: int | None = None, reading: Reading = Reading()
) -> None:
    """Score each row or sequence by its free energy. Lower is likelier.

    Example: `rbmjax free-energy run mutants.fasta --out scores.csv`

    Args:
        model: A run folder, a model .npz or an .h5 of rbms.
        data: The rows, or sequences that are aligned as the training set was.
        out: The .csv file to write.
        age: Use the model that a run folder kept after this many updates.
    """
    check_output(out, ".csv")
    refuse_overwriting(out, data, reading.labels)
    subject = open_model(model, age)
    dataset = reading.load(data, subject.reading)
    values = jobs.free_energies(subject, dataset)
    columns = {"row": range(1, len(values) + 1), "name": dataset.names, "label": dataset.labels}
    known: dict[str, Any] = {name: column for name, column in columns.items() if column is not None}
    known["free_energy"] = values.round(4)
    if subject.sites.reference is not None and dataset.records is not None:
        changes = [list_some(changes_outside(subject.sites, x)) for x in dataset.records]
        if count := sum(map(bool, changes)):
            known["outside_the_model"] = changes
            console.print(
                f"note: {count:,} of the rows differ from the reference in columns that the model "
                "does not have. That has no effect on their scores: see outside_the_model"
            )
    save_table(out, known)
    print(f"Wrote {out}. The mean free energy is {values.mean():.2f}.")

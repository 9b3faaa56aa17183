"""rbmjax scan."""

from pathlib import Path
from typing import Any

import numpy as np

from rbmjax import jobs
from rbmjax.cli.options.inputs import open_model, refuse_overwriting
from rbmjax.cli.options.results import Plot, print_json
from rbmjax.runs.terminal import console
from rbmjax.storage import save_table
from rbmjax.storage.atomic import check_output


def command(
    models: list[Path],
    /,
    *,
    out: Path,
    sequence: str | None = None,
    mutants: str | None = None,
    column: str | None = None,
    age: int | None = None,
    json: bool = False,
    plot: Plot = Plot(),
) -> None:
    """Score mutants by ln p(mutant) − ln p(reference). Higher is more like the family.

    Example: `rbmjax scan run --mutants measured.csv --out scores.csv --plot scan.png`

    Args:
        models: Run folders, model .npz files or .h5 files of rbms. Several average their scores.
        out: The .csv file to write.
        sequence: A file with the reference, aligned as the training set. By default its first.
        mutants: A table of mutants such as K27W or K27R:A31S. By default all single ones.
        column: The measurements in that table to compare with. By default all of them.
        age: Use the model that a run folder kept after this many updates.
        json: Print the counts and the correlations as one JSON object.
    """
    check_output(out, ".csv")
    refuse_overwriting(out, sequence, mutants)
    plot.check(sequence, mutants)
    subjects = [open_model(model, age) for model in models]
    found = jobs.scan(subjects, mutants, sequence=sequence, column=column)
    columns: dict[str, Any] = {"mutant": found.mutants, "score": _cells(found.scores)}
    if len(models) > 1:
        columns["error"] = _cells(found.by_model.std(0, ddof=1) / np.sqrt(len(models)))
    if left := sum(map(bool, found.notes)):
        columns["note"] = found.notes
        console.print(f"note: {left:,} of the mutants have no score. The column note says why")
    columns |= {f"measured {name}": _cells(x, 8) for name, x in found.measured.items()}
    save_table(out, columns)
    plot.save(lambda report: report.plot_scan(found))
    if json:
        counts = {"mutants": len(found.mutants), "unscored": left}
        print_json(out=str(out), **counts, spearman=found.correlations)
    else:
        print(f"Wrote {out}, of {found}.")


def _cells(values: np.ndarray, digits: int = 4) -> list[float | None]:
    return [None if np.isnan(x) else round(x, digits) + 0.0 for x in values.tolist()]

"""rbmjax read-units."""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
from cyclopts import Parameter

from rbmjax import jobs
from rbmjax.cli.options.effects import refuse
from rbmjax.cli.options.inputs import Reading, Source, refuse_overwriting
from rbmjax.cli.options.results import Plot, print_json
from rbmjax.core.errors import InputError
from rbmjax.storage import save_table
from rbmjax.storage.atomic import check_output


def command(
    model: Path,
    /,
    *,
    out: Path,
    table: Path | None = None,
    show: Annotated[tuple[int, ...], Parameter(consume_multiple=True)] = (),
    json: bool = False,
    plot: Plot = Plot(),
    source: Source = Source(),
    reading: Reading = Reading(),
) -> None:
    """Write each row's hidden inputs and means, and rank the units. Units count from 1.

    Example: `rbmjax read-units run --out hidden.csv --table units.csv --plot units.png`

    Args:
        model: A run folder, a model .npz or an .h5 of rbms.
        out: The .csv file to write, for the rows of --data or else those that the run remembers.
        table: A .csv file for the ranked units, with the rows that drive each most.
        show: The units to plot. By default the six most important.
        json: Print the ranking as one JSON object.
    """
    for path in filter(None, (out, table)):
        check_output(path, ".csv")
        refuse_overwriting(path, source.data, reading.labels)
    plot.check(source.data)
    if plot.plot is None:
        refuse("without --plot", show=show or None)
    subject = source.open(model)
    count = subject.model.num_hidden
    if not all(1 <= unit <= count for unit in show):
        raise InputError(f"--show takes units from 1 to {count:,}")
    found = jobs.read_units(subject, source.read(subject, reading))
    numbers = np.arange(1, len(found.rows) + 1)
    if source.data is None and subject.run is not None:
        numbers = subject.run.rows.get("index", numbers - 1) + 1
    about = {"row": numbers, "name": found.names, "label": found.labels}
    columns: dict[str, Any] = {name: x for name, x in about.items() if x is not None}
    for name, values in (("input", found.inputs), ("mean", found.means)):
        columns |= {f"{name}_{n}": x.astype(float).round(4) for n, x in enumerate(values.T, 1)}
    save_table(out, columns)
    ranking = found.ranking
    ranked: dict[str, Any] = {"unit": ranking + 1, "importance": found.importance[ranking].round(4)}
    ranked["sites"] = found.spread[ranking]
    if table is not None:
        names = numbers.astype(str) if found.names is None else found.names
        save_table(
            table, ranked | {"drivers": [" ".join(names[found.drivers(x)]) for x in ranking]}
        )
    plot.save(lambda report: report.plot_units(found, [x - 1 for x in show] or None))
    if json:
        print_json(out=str(out), rows=len(found.rows), **ranked)
    else:
        print(f"{found}\nWrote {out}.")

"""rbmjax couplings."""

import itertools
import math
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from cyclopts import Parameter

from rbmjax import jobs
from rbmjax.analysis.structure.couplings import DEFAULT_GIGABYTES, MeanCouplings
from rbmjax.cli.options.effects import refuse
from rbmjax.cli.options.inputs import Reading, Source, refuse_overwriting
from rbmjax.cli.options.results import Plot, print_json
from rbmjax.core.errors import LARGEST_COUNT, InputError
from rbmjax.storage import save_couplings, save_table
from rbmjax.storage.atomic import check_output

_NUM_SHOWN = 10
_MOST_SETS = 10**6


def command(
    model: list[Path],
    /,
    *,
    out: Path,
    gauge: Literal["zero-sum", "lattice-gas", "frequencies"] = "zero-sum",
    sets: Annotated[tuple[str, ...], Parameter(consume_multiple=True)] = (),
    order: int | None = None,
    table: Path | None = None,
    separation: int | None = None,
    max_gigabytes: float = DEFAULT_GIGABYTES,
    json: bool = False,
    plot: Plot = Plot(),
    source: Source = Source(),
    reading: Reading = Reading(),
) -> None:
    """Write the fields and the couplings between sites, and rank the pairs. Sites count from 1.

    Example: `rbmjax couplings run --out J.npz --table contacts.csv --plot contacts.png`

    Args:
        model: A run folder, a model .npz or an .h5 of rbms. Several give a mean and a spread.
        out: The .npz file to write.
        gauge: For binary units, zero-sum means ±1 spins, and lattice-gas 0/1 units.
        sets: Also the couplings of these sets of sites, such as 3,7,12 4,5,6,9.
        order: Also those of all sets of this many sites.
        table: A .csv file for all ranked pairs.
        separation: Rank only pairs with j − i above this: 5 for an alignment, and 0 otherwise.
        max_gigabytes: A larger table of pairs is left out, and their scores are still given.
        json: Print the error and the best pairs as one JSON object.
    """
    check_output(out, ".npz")
    refuse_overwriting(out, *model, source.data)
    if table is not None:
        check_output(table, ".csv")
        refuse_overwriting(table, source.data, reading.labels)
    plot.check(source.data)
    if separation is not None and not 0 <= separation <= LARGEST_COUNT:
        raise InputError(f"--separation is a number of sites, not {separation}")
    if gauge != "frequencies":
        refuse(f"in the gauge {gauge}: do without, or add --gauge frequencies", data=source.data)
    subject, *_ = subjects = [source.open(path) for path in model]
    data = source.read(subject, reading)
    chosen = [*map(_parse_set, sets), *_all_sets(subject.model.num_visible, order)]
    found = jobs.couplings(subjects, data, gauge=gauge, sets=chosen, max_gigabytes=max_gigabytes)
    sites = subject.sites_with(data)
    save_couplings(out, found, sites)
    if separation is not None:
        found = found._replace(separation=separation)
    i, j = found.ranking(found.separation).T
    ranked = {"i": i + 1, "j": j + 1, "score": found.scores[i, j]}
    if found.pairs is not None and found.pairs.ndim == 2:
        ranked["coupling"] = found.pairs[i, j]
    if isinstance(found, MeanCouplings) and found.scores_spread is not None:
        own = found.pairs_spread if "coupling" in ranked else found.scores_spread
        ranked["spread"] = np.asarray(own)[i, j]
    if sites.names is not None or sites.labels:
        ranked |= {"name_i": sites.unit_names[i], "name_j": sites.unit_names[j]}
    if sites.reference is not None and sites.positions is not None:
        residues = np.array(
            [x or None for x in sites.positions.tolist()] + [None] * len(sites.labels)
        )
        ranked |= {"residue_i": residues[i], "residue_j": residues[j]}
    if table is not None:
        save_table(table, {"rank": range(1, len(i) + 1), **ranked})
    plot.save(lambda report: report.plot_contacts(found, found.separation, sites=sites))

    best = {name: column[:_NUM_SHOWN] for name, column in ranked.items()}
    if json:
        has_pairs = found.pairs is not None
        print_json(out=str(out), gauge=gauge, error=found.error, has_pairs=has_pairs, best=best)
        return
    shown = [
        [name, *(f"{x:.4f}" if isinstance(x, float) else str(x) for x in column.tolist())]
        for name, column in best.items()
        if not name.startswith("residue")  # The names have them.
    ]
    widths = [max(10, 2 + max(map(len, column))) for column in shown]
    for row in zip(*shown, strict=True):
        print("".join(map(str.rjust, row, widths)))
    print(f"Wrote {out}, in the gauge {gauge}. Every coupling is within {found.error:.1e}.")


def _parse_set(text: str) -> tuple[int, ...]:
    try:
        return tuple(int(site) - 1 for site in text.split(","))
    except ValueError as error:
        raise InputError(f"a set is sites between commas, such as 3,7,12, not {text!r}") from error


def _all_sets(num_sites: int, order: int | None) -> list[tuple[int, ...]]:
    if order is None:
        return []
    if not 2 <= order <= num_sites:
        raise InputError(f"the order is from 2 to the {num_sites} sites, not {order}")
    if math.comb(num_sites, order) > _MOST_SETS:
        raise InputError(
            f"there are over {_MOST_SETS:,} sets of {order} sites: choose some with --sets"
        )
    return list(itertools.combinations(range(num_sites), order))

"""One label for each row, and the subset of the rows that have certain ones."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import takewhile
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from rbmjax.core.errors import InputError
from rbmjax.data.formats.archives import list_some
from rbmjax.data.formats.cells import Column, split_table
from rbmjax.data.sources import read_array_or_text

LabelSource = str | PathLike[str] | ArrayLike
Label = str | int | float

UNLABELLED = "no label"

_OVER_IDS = re.compile(
    r"#|n|n[or]\.?|number|index|row|(.*[\W_])?i?ids?|(eid|sample|name|subject|patient|person"
    r"|individual|participant|image|unnamed)s?([\W_]?(id|name|number|no|0))?(: 0)?",
    re.IGNORECASE,
)


def load_labels(
    source: LabelSource,
    num_rows: int,
    names: np.ndarray | None = None,
    column: str | int | None = None,
) -> tuple[np.ndarray, str]:
    """The labels as text, and a note on how they were matched with the rows.

    A table that lists the rows' `names` is joined on them. Anything else goes by position.
    `column` is the heading of the labels, or their place from 1.
    """
    if names is not None:
        names = np.array([unicodedata.normalize("NFC", name) for name in names.tolist()])
    if not isinstance(source, str | PathLike):
        return _from_array(np.asarray(source), num_rows, column)
    try:
        found = read_array_or_text(Path(source))
        if isinstance(found, str):
            return _from_table(found, num_rows, names, column)
        return _from_array(found, num_rows, column)
    except InputError as error:
        raise InputError(f"the labels {Path(source).name}: {error}") from error


def select(labels: np.ndarray | None, only: Label | Sequence[Label]) -> np.ndarray:
    """The indices of the rows that have one of these labels."""
    if labels is None:
        raise InputError("a subset by label needs labels: pass --labels")
    wanted, present = [label_text(x) for x in np.ravel(only).tolist()], np.unique(labels).tolist()
    if missing := [label for label in wanted if label not in present]:
        raise InputError(f"no row has the label {missing[0]}. These exist: {list_some(present)}")
    return np.flatnonzero(np.isin(labels, wanted))


def _from_array(
    labels: np.ndarray, num_rows: int, column: str | int | None
) -> tuple[np.ndarray, str]:
    if column is not None:
        raise InputError("--label-column has no effect on labels that are an array")
    return _by_position(labels, num_rows)


def _by_position(labels: np.ndarray, num_rows: int) -> tuple[np.ndarray, str]:
    if labels.shape not in ((num_rows,), (num_rows, 1)):
        raise InputError(f"{num_rows:,} rows need as many labels, not the shape {labels.shape}")
    texts = [label_text(label) or UNLABELLED for label in labels.ravel().tolist()]
    return np.array(texts), f"{len(set(texts)):,} different labels, by position"


def _from_table(
    text: str, num_rows: int, names: np.ndarray | None, wanted: str | int | None
) -> tuple[np.ndarray, str]:
    columns, lines, delimiter = split_table(text)
    chosen = None
    if wanted is not None:
        number, line = _find_column(columns, str(wanted))
        columns = [column[line:] for column in columns]
        chosen = columns[number]
    others = [column for column in columns if column is not chosen]
    ids = None if names is None or len(columns) == 1 else _find_ids(others, names, columns[0])
    if chosen is None:
        if ids is None and delimiter == " ":  # A label may hold spaces.
            others = [tuple(line.strip(' \t"') for line in lines)]
        if len(candidates := [column for column in others if column is not ids]) > 1:
            raise InputError(
                f"it has the columns {list_some([column[0] for column in columns])}: "
                "choose one with --label-column, by its heading or its number"
            )
        (chosen,) = candidates
    if ids is not None and names is not None:
        return _join(ids, chosen, names)
    # The counts may agree by chance, as those of N people and of N haplotypes of others do.
    if names is not None and _are_ids(names.tolist()):
        for column in others:
            if column is not chosen and _are_ids(column[1:]):
                raise InputError(
                    f"it shares no ids with the rows: it lists {column[-1]} and the like, and they "
                    f"are {names[-1]} and the like. To go by position, keep only the labels in it"
                )
    has_heading = len(chosen) == num_rows + 1 and chosen[0] not in chosen[1:]
    if len(columns) > 1 and len(chosen) - has_heading != num_rows:
        raise InputError(
            f"it has {len(chosen):,} lines for {num_rows:,} rows, and shares no ids with them"
        )
    return _by_position(np.array(chosen[has_heading:]), num_rows)


def _find_column(columns: list[Column], wanted: str) -> tuple[int, int]:
    """Its index, and that of the line of its heading, above which a title may stand."""
    if wanted.isdecimal() and 1 <= int(wanted) <= len(columns):
        return int(wanted) - 1, 0
    for spell in (str, str.casefold):
        for number, column in enumerate(columns):
            if spell(wanted) in (top := list(map(spell, column[:5]))):
                return number, top.index(spell(wanted))
    raise InputError(f"it has no column {wanted}, only {list_some([x[0] for x in columns])}")


def _are_ids(cells: Sequence[str]) -> bool:
    """All different, and no mere row numbers."""
    return len(set(cells)) == len(cells) and not all(cell.isdecimal() for cell in cells)


def _find_ids(columns: list[Column], names: np.ndarray, first: Column) -> Column | None:
    """The column that lists most of the names, if any lists one.

    Any column of numbers may hold some names that are numbers, so more must speak for it.
    """
    people = {*map(person_of, names.tolist())}
    sought = {*names.tolist(), *people}
    if all(name.isdecimal() for name in people):
        columns = [x for x in columns if _lists_numbered_rows(x, people, x is first)]
    best = max(columns, key=lambda column: len(sought.intersection(column)), default=())
    return best if sought.intersection(best) else None


def _lists_numbered_rows(column: Column, names: set[str], is_first: bool) -> bool:
    own, listed = sorted(map(int, names)), [int(x) for x in column if x.isdecimal()]
    only_count = own[0] <= 1 and own[-1] - own[0] == len(own) - 1
    heading = ["", *takewhile(lambda cell: not cell.isdecimal(), column)][-1]
    if any(not x.isdecimal() and person_of(x) in names for x in column):
        return True
    if not listed or not (_OVER_IDS.fullmatch(heading) if heading else is_first):
        fits = len(set(listed)) == len(listed) and 2 * len({*own} & {*listed}) > len(own)
        if fits and only_count and is_first and sorted(listed) == own and listed != own:
            raise InputError(
                f"its column {heading} has the numbers of the rows, in another order. If those are "
                "ids, head it id. If not, take it out"
            )
        return fits and not only_count
    start = min(listed)
    if only_count and start == 1 - own[0] and sorted(listed) == [*range(start, start + len(own))]:
        raise InputError(
            f"it numbers the rows from {start}, and the data number them from {own[0]}: number "
            "both alike, or keep only the labels in it to go by position"
        )
    return True


def _join(ids: Column, labels: Column, names: np.ndarray) -> tuple[np.ndarray, str]:
    listed: dict[str, str] = {}
    for name, label in zip(ids, map(label_text, labels), strict=True):
        if name and listed.setdefault(name, label) != label:
            raise InputError(f"it gives {name} two labels: {listed[name]} and {label}")
    found = [listed.get(name) or listed.get(person_of(name)) for name in names.tolist()]
    note = f"{len(set(found) - {None, ''}):,} different labels, by id"
    if count := sum(not label for label in found):
        note += f", and none for {count:,} of the rows"
    return np.array([label or UNLABELLED for label in found]), note


def person_of(name: str) -> str:
    """Whose haplotype this is."""
    return re.sub(r"_[AB]$", "", name)


def label_text(label: object) -> str:
    """The same for 1, 1.0 and the 1.000e+00 of `numpy.savetxt`."""
    text = label.decode(errors="replace") if isinstance(label, bytes) else str(label)
    text = unicodedata.normalize("NFC", text.strip())
    try:
        return f"{float(text):.15g}" if "." in text else text
    except ValueError:
        return text

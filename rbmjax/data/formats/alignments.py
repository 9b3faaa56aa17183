"""The records of an alignment in any format, cut to its match columns."""

import itertools
import re
import statistics
import string
from typing import Literal

from rbmjax.core.errors import InputError
from rbmjax.data.formats.format import DataFile, Format
from rbmjax.data.formats.records import (
    BLOCKS,
    LINE,
    Records,
    Unknown,
    parse_blocks,
    parse_fasta,
    parse_lines,
    parse_stockholm,
)

Insertions = Literal["drop", "keep"]

_FASTA = ".fasta", ".fa", ".fas", ".faa", ".fna", ".afa", ".mfa", ".fst"
_WITH_INSERTIONS = ".a2m", ".a3m"
_STOCKHOLM = ".sto", ".stk", ".sth", ".stockholm"
_OTHERS = ".aln", ".clw", ".clustal", ".msf", ".psi"
_PEEK = 2**16
_INSERTED = string.ascii_lowercase + "."
_WITHOUT_INSERTED = str.maketrans("", "", _INSERTED)
_AS_MATCHED = str.maketrans(_INSERTED, string.ascii_uppercase + "-")
_AS_INSERTED = str.maketrans(string.ascii_uppercase + "-~", _INSERTED + ".")
_CASE_PATTERN = str.maketrans(
    _INSERTED + string.ascii_uppercase + "-", "i" * len(_INSERTED) + "M" * 27
)


def _read(
    file: DataFile, insertions: Insertions | None = None, unknown: Unknown = "gap"
) -> Records:
    text, kind = file.text, _kind_of(file.content)
    if kind == "stockholm" or file.has_suffix(*_STOCKHOLM):
        records = parse_stockholm(text)
    elif kind in BLOCKS:
        records = parse_blocks(text, kind)
    elif kind == "lines" and not file.has_suffix(*_FASTA, *_WITH_INSERTIONS):
        records = parse_lines(text)
    else:
        records = parse_fasta(text, file.has_suffix(*_WITH_INSERTIONS))
    if not records.names:
        raise InputError("it holds no sequence. In FASTA, each follows a line that begins with >")
    return match_columns(records, insertions)._replace(unknown=unknown)


def _kind_of(content: bytes) -> str | None:
    text = content[:_PEEK].decode("utf-8-sig", "replace").lstrip()
    for kind, start in ({"fasta": ">", "stockholm": "# STOCKHOLM"} | BLOCKS).items():
        if re.match(start, text):
            return kind
    lines = [x for x in text.splitlines()[:20] if x.strip() and not x.startswith("#")]
    sequences = [found[2] for found in map(LINE.fullmatch, lines) if found]
    # Labels and the words True and False are lines of letters too, but not all of one length.
    are_aligned = len({len(x.translate(_WITHOUT_INSERTED)) for x in sequences[:-1]} - {0}) < 2
    is_long = all(len(x) > 5 or (x.isupper() and x not in ("TRUE", "FALSE")) for x in sequences)
    is_plausible = are_aligned or all(len(x) > 5 and x.isupper() for x in sequences)
    return "lines" if len(sequences) == len(lines) > 0 and is_long and is_plausible else None


def match_columns(records: Records, insertions: Insertions | None = None) -> Records:
    """Sequences of one length. Unless told, drop insertions where the file clearly marks them.

    >>> match_columns(Records(["a", "b"], ["AC-D", "ACyyED"], ())).sequences
    ['AC-D', 'ACED']
    """
    sequences, reference = records.sequences, records.reference
    if reference is not None and insertions != "keep":
        _require_length(records, len(reference), "the reference line RF")
        marked = _mark(sequences, [mark in ".-~_" for mark in reference])
    elif insertions == "drop" or (insertions is None and _marks_insertions(records)):
        marked = _pad_with_dots(sequences)
    else:
        marked = [sequence.translate(_AS_MATCHED) for sequence in sequences]
    cut = [sequence.translate(_WITHOUT_INSERTED) for sequence in marked]
    notes = records.notes + ("insertions dropped",) * (cut != marked)
    records = records._replace(sequences=cut, notes=notes, marked=marked)
    lengths = [len(sequence) for sequence in cut]
    usual = statistics.mode(lengths)
    _require_length(records, usual, records.describe(lengths.index(usual)))
    if usual == 0:
        raise InputError("no column is left. If lower case is no insertion, pass --insertions keep")
    return records


def _mark(sequences: list[str], is_inserted: list[bool]) -> list[str]:
    runs = [(len(list(run)), inserted) for inserted, run in itertools.groupby(is_inserted)]
    ends = itertools.accumulate(length for length, _ in runs)
    pieces = [
        (slice(end - length, end), _AS_INSERTED if inserted else _AS_MATCHED)
        for end, (length, inserted) in zip(ends, runs, strict=True)
    ]
    return ["".join(x[piece].translate(table) for piece, table in pieces) for x in sequences]


def _pad_with_dots(sequences: list[str]) -> list[str]:
    """Some programs fill the columns of insertions with dashes, which would count as sites."""
    is_ragged = len({len(x.translate(_WITHOUT_INSERTED)) for x in sequences}) > 1
    if not is_ragged or len(set(map(len, sequences))) > 1:
        return sequences
    columns = ["".join(set(column)) for column in zip(*sequences, strict=True)]
    is_inserted = [x != x.upper() or (not x.strip("-.") and "." in x) for x in columns]
    if any(inserted and x != x.lower() for x, inserted in zip(columns, is_inserted, strict=True)):
        return sequences
    return _mark(sequences, is_inserted)


def _marks_insertions(records: Records) -> bool:
    """Lower case may also be mere style, and a dot a gap."""
    sequences, letters = records.sequences, "".join(records.sequences)
    has_lower, has_upper = letters != letters.upper(), letters != letters.lower()
    # As in A2M: some columns hold lower case and dots, and the others neither.
    is_split = len({sequence.translate(_CASE_PATTERN) for sequence in sequences}) == 1
    if records.has_insertions:
        return has_lower or is_split
    if not (has_lower and has_upper):
        return False
    if len(set(map(len, sequences))) > 1:  # As in A3M, if lower case alone makes them differ.
        return len({len(sequence.translate(_WITHOUT_INSERTED)) for sequence in sequences}) == 1
    return is_split and "." in letters


def _require_length(records: Records, length: int, other: str) -> None:
    for number, sequence in enumerate(records.sequences):
        if len(sequence) != length:
            raise InputError(
                f"{records.describe(number)} has {len(sequence):,} columns, and {other} has "
                f"{length:,}: the sequences must be aligned"
            )


FORMAT = Format(
    "an alignment",
    _read,
    (*_FASTA, *_WITH_INSERTIONS, *_STOCKHOLM, *_OTHERS),
    lambda content: _kind_of(content) is not None,
    ("insertions", "unknown"),
    has_sites=True,
)

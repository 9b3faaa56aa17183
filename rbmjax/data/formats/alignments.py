"""The records of an alignment in FASTA, A2M, A3M or Stockholm, cut to its match columns."""

import io
import re
import statistics
import string
from typing import Literal, NamedTuple

from rbmjax.core.errors import InputError
from rbmjax.data.formats.format import DataFile, Format

Insertions = Literal["drop", "keep"]
Unknown = Literal["gap", "refuse"]

_FASTA = ".fasta", ".fa", ".fas", ".faa", ".fna", ".afa", ".mfa", ".fst"
_WITH_INSERTIONS = ".a2m", ".a3m"
_STOCKHOLM = ".sto", ".stk", ".sth", ".stockholm"
_START = re.compile(rb"(\xef\xbb\xbf)?\s*(>|# STOCKHOLM)")  # After any byte-order mark.
_ANNOTATIONS = "ss_pred", "ss_conf", "ss_dssp", "sa_dssp"  # Which HH-suite stores as records.
_INSERTED = string.ascii_lowercase + "."
_WITHOUT_INSERTED = str.maketrans("", "", _INSERTED)
_CASE_PATTERN = str.maketrans(
    _INSERTED + string.ascii_uppercase + "-", "i" * len(_INSERTED) + "M" * 27
)


class Records(NamedTuple):
    names: list[str]
    sequences: list[str]
    notes: tuple[str, ...]
    has_insertions: bool = False  # The format says that lower case marks them.
    reference: str | None = None  # The line RF of Stockholm, which marks the match columns.
    unknown: Unknown = "gap"  # What becomes of letters outside the alphabet.

    def describe(self, number: int) -> str:
        return f"record {number + 1:,} ({self.names[number]})"


def _read(
    file: DataFile, insertions: Insertions | None = None, unknown: Unknown = "gap"
) -> Records:
    text = file.text
    if text.lstrip().startswith("# STOCKHOLM") or file.has_suffix(*_STOCKHOLM):
        records = _parse_stockholm(text)
    else:
        records = _parse_fasta(text, file.has_suffix(*_WITH_INSERTIONS))
    if not records.names:
        raise InputError("it holds no sequence. In FASTA, each follows a line that begins with >")
    return match_columns(records, insertions)._replace(unknown=unknown)


def match_columns(records: Records, insertions: Insertions | None = None) -> Records:
    """Sequences of one length. Unless told, drop insertions where the file clearly marks them.

    >>> match_columns(Records(["a", "b"], ["AC-D", "ACyyED"], ())).sequences
    ['AC-D', 'ACED']
    """
    sequences, reference = records.sequences, records.reference
    if reference is not None and insertions != "keep":
        _require_length(records, len(reference), "the reference line RF")
        kept = [column for column, mark in enumerate(reference) if mark not in ".-~_"]
        cut = ["".join(map(sequence.__getitem__, kept)) for sequence in sequences]
    elif insertions == "drop" or (insertions is None and _marks_insertions(records)):
        cut = [sequence.translate(_WITHOUT_INSERTED) for sequence in sequences]
    else:
        cut = sequences
    notes = records.notes + ("insertions dropped",) * (cut != sequences)
    records = records._replace(sequences=cut, notes=notes)
    lengths = [len(sequence) for sequence in cut]
    usual = statistics.mode(lengths)
    _require_length(records, usual, records.describe(lengths.index(usual)))
    if usual == 0:
        raise InputError("no column is left. If lower case is no insertion, pass --insertions keep")
    return records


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


def _parse_fasta(text: str, has_insertions: bool) -> Records:
    # Biopython is slow to import, so `import rbmjax` leaves it out.
    from Bio.SeqIO.FastaIO import SimpleFastaParser

    # ColabFold ends its A3M with a NUL.
    lines = [line.strip(" \t\n\0") for line in io.StringIO(text, newline=None)]
    lines = [line for line in lines if line and line[0] not in ";#"]
    leading = next((n for n, line in enumerate(lines) if line[0] == ">"), len(lines))
    notes = [f"skipped {leading:,} lines before the first record"] * (leading > 0)
    names, sequences = [], []
    for title, sequence in SimpleFastaParser(iter(lines)):
        name = re.split(r"\s", title.lstrip("> \t"))[0]
        if name in _ANNOTATIONS:
            notes.append(f"skipped the annotation {name}")
        else:
            names.append(name)
            sequences.append(sequence.removesuffix("*"))
    return Records(names, sequences, tuple(notes), has_insertions)


def _parse_stockholm(text: str) -> Records:
    """Biopython would turn the dots of insertions into gaps, and not name a short record."""
    pieces: dict[str, list[str]] = {}
    reference, has_ended = "", False
    for number, line in enumerate(text.splitlines(), 1):
        match line.split():
            case ["//"]:
                has_ended = True
            case [_, *_] if has_ended:
                raise InputError(f"a second alignment begins at line {number:,}: split the file")
            case ["#=GC", "RF", marks]:
                reference += marks
            case [first, *_] if first.startswith("#"):
                pass
            case [name, piece]:
                pieces.setdefault(name, []).append(piece)
            case [_, *_]:
                raise InputError(f"line {number:,} is not a name followed by a sequence")
    if not has_ended:
        raise InputError("it does not end with //, so it may be cut short")
    sequences = list(map("".join, pieces.values()))
    return Records(list(pieces), sequences, (), reference=reference or None)


FORMAT = Format(
    "an alignment",
    _read,
    (*_FASTA, *_WITH_INSERTIONS, *_STOCKHOLM),
    lambda content: _START.match(content) is not None,
    ("insertions", "unknown"),
)

"""The syntax of the formats of alignments."""

import io
import re
import statistics
from typing import Literal, NamedTuple

from rbmjax.core.errors import InputError

Unknown = Literal["gap", "refuse"]

BLOCKS = {
    "clustal": r"(CLUSTAL|MUSCLE|PROBCONS|MSAPROBS|Kalign)\b",
    "msf": r"(!![AN]A_MULTIPLE_ALIGNMENT|PileUp)",
    "phylip-relaxed": r"\d+[ \t]+\d+[ \t]*[\r\n]+\S+[ \t]+[-A-Za-z.?]{2}",
}
"""The formats that Biopython reads, and how each begins."""

LINE = re.compile(r"\s*(?:(\S+)[ \t]+)?([-A-Za-z.~?*]+)\s*")
"""A sequence alone on its line, or after its name."""

_ANNOTATIONS = "ss_pred", "ss_conf", "ss_dssp", "sa_dssp"  # Which HH-suite stores as records.
_LAST_STOP = re.compile(r"\*(?=[-.]*$)")


class Records(NamedTuple):
    names: list[str]
    sequences: list[str]
    notes: tuple[str, ...]
    has_insertions: bool = False  # The format says that lower case marks them.
    reference: str | None = None  # The line RF of Stockholm, which marks the match columns.
    unknown: Unknown = "gap"  # What becomes of letters outside the alphabet.
    marked: list[str] | None = None  # Once cut: whole, with lower case and dots where they were.

    def describe(self, number: int) -> str:
        return f"record {number + 1:,} ({self.names[number]})"


def parse_fasta(text: str, has_insertions: bool) -> Records:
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
            sequences.append(sequence)
    return Records(names, _settle_stops(sequences), tuple(notes), has_insertions)


def parse_stockholm(text: str) -> Records:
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


def parse_blocks(text: str, kind: str) -> Records:
    from Bio import AlignIO

    lines = io.StringIO(text.strip() + "\n", newline=None)
    records = list(AlignIO.read(lines, kind))
    sequences = _settle_stops([str(record.seq) for record in records])
    return Records([record.id for record in records], sequences, ())


def parse_lines(text: str) -> Records:
    """Sequences without names get their numbers. Blocks that repeat the names are joined."""
    pieces: dict[str, list[str]] = {}
    blocks = re.split(r"\n\s*\n", "\n".join(text.splitlines()).strip())
    for block in blocks:
        names: list[str] = []
        for line in (x for x in block.splitlines() if not x.startswith("#")):
            if not (found := LINE.fullmatch(line)):
                raise InputError(f"the line {line[:40]!r} is no sequence, with or without a name")
            names.append(found[1] or str(len(pieces) + 1))
            pieces.setdefault(names[-1], []).append(found[2])
        if len(set(names)) < len(names):
            raise InputError(f"several sequences are named {statistics.mode(names)}")
    return Records(list(pieces), _settle_stops(list(map("".join, pieces.values()))), ())


def _settle_stops(sequences: list[str]) -> list[str]:
    """A last star is dropped. It is a gap if it stands in a column, where others have letters.

    >>> _settle_stops(["MK*", "MR*"]), _settle_stops(["MK*", "M*-", "MRV", "MRV*"])
    (['MK', 'MR'], ['MK-', 'M--', 'MRV', 'MRV'])
    """
    if not any("*" in sequence for sequence in sequences):
        return sequences

    def width(sequence: str) -> int:
        return len(re.sub(r"[a-z.]", "", sequence)) or len(sequence)

    bare = [sequence.removesuffix("*") for sequence in sequences]
    whole = [x for x, sequence in zip(bare, sequences, strict=True) if x == sequence]
    lengths = {(len(x), width(x)) for x in whole} or {max((len(x), width(x)) for x in bare)}
    fitting = [{x[n] for x in lengths} for n in (0, 1)]
    is_plain = len(fitting[0]) == 1

    def settle(sequence: str, without: str) -> str:
        fits = len(without) in fitting[0] if is_plain else width(without) in fitting[1]
        return _LAST_STOP.sub("-", without if fits else sequence)

    return list(map(settle, sequences, bare))

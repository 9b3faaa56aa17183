"""Between letters and colours. Colour 0 is the gap."""

import string

import numpy as np

from rbmjax.core.errors import InputError
from rbmjax.data.formats.format import Matrix
from rbmjax.data.formats.records import Records, Unknown
from rbmjax.model.states import are_among

__all__ = ["ALPHABETS", "Unknown", "decode", "encode", "letters_of"]

ALPHABETS = {"protein": "-ACDEFGHIKLMNPQRSTVWY", "dna": "-ACGT", "rna": "-ACGU"}

_UNKNOWN, _INVALID = 254, 255


def letters_of(alphabet: str) -> str:
    """Those of a name in `ALPHABETS`, or letters of your own after a dash for the gap."""
    letters = ALPHABETS.get(alphabet.lower(), alphabet.upper())
    is_plain = set(letters[1:]) <= set(string.ascii_uppercase + string.digits)
    if not (letters[:1] == "-" and is_plain and len(set(letters)) == len(letters) > 2):
        raise InputError(
            f"an alphabet is {', '.join(ALPHABETS)}, or a dash and two or more different "
            f"letters, not {alphabet!r}"
        )
    return letters


def encode(records: Records, letters: str | None, as_missing: bool = False) -> tuple[Matrix, str]:
    """Colour indices, and the alphabet, which is told from the letters if it is not given.

    Any other letter, or a question mark, is unknown: a gap, or NaN if it counts `as_missing`.

    >>> matrix, letters = encode(Records(["a", "b"], ["AcGT", "U.N-"], ()), None)
    >>> matrix.values.tolist(), letters
    ([[1, 2, 3, 4], [4, 0, 0, 0]], '-ACGT')
    """
    text = "".join(records.sequences).encode("ascii", "backslashreplace")
    if len(text) != sum(map(len, records.sequences)):
        number = next(n for n, sequence in enumerate(records.sequences) if not sequence.isascii())
        raise InputError(f"{records.describe(number)} holds a character that is not ASCII")
    codes = np.frombuffer(text.upper(), np.uint8).reshape(len(records.names), -1)
    counts = dict(zip(map(chr, range(128)), np.bincount(codes.ravel(), minlength=128), strict=True))
    letters = letters or _recognise(counts)
    values = _table(letters)[codes]

    def locate(row: int, column: int) -> str:
        return f"{records.describe(row)}, column {column + 1}"

    strange = values == _UNKNOWN
    wrong = (values == _INVALID) | (strange & (records.unknown == "refuse"))
    if wrong.any():
        row, column = (int(x) for x in np.argwhere(wrong)[0])
        raise InputError(f"{locate(row, column)} holds {chr(codes[row, column])!r}, not {letters}")
    name = next((name for name, own in ALPHABETS.items() if own == letters), letters)
    notes = [f"alphabet {name}", *records.notes]
    if as_missing:
        return Matrix(np.where(strange, np.nan, values), tuple(notes), locate), letters
    if strange.any():
        if np.isin(codes[strange], list(b"XN?"), invert=True).sum() > (values > 0).sum() / 3:
            raise InputError(f"over a third of its letters are not in the alphabet {name}")
        found = ", ".join(map(chr, np.unique(codes[strange])))
        notes.append(f"{strange.sum():,} unknown letters ({found}) read as gaps")
    return Matrix(np.where(strange, 0, values), tuple(notes), locate), letters


def decode(visible: np.ndarray, alphabet: str) -> list[str]:
    """Rows of colour indices as sequences.

    >>> decode(np.array([[1, 0, 4]]), "rna")
    ['A-U']
    """
    codes = np.frombuffer(letters_of(alphabet).encode(), np.uint8)
    if np.ndim(visible) != 2 or not are_among(visible, 0, len(codes) - 1).all():
        raise InputError(f"sequences of {alphabet} are rows of integers below {len(codes)}")
    return [row.tobytes().decode() for row in codes[np.asarray(visible, int)]]


def _recognise(counts: dict[str, int]) -> str:
    """Nucleotides if 95% of the letters are bases or N, or 80% and the rest ambiguity codes."""
    total, bases, vague = (
        sum(counts[letter] for letter in letters)
        for letters in (string.ascii_uppercase, "ACGTUN", "RYKMSWBDHVX")
    )
    if bases < (0.8 if bases + vague == total else 0.95) * total:
        return ALPHABETS["protein"]
    return ALPHABETS["rna" if counts["U"] > counts["T"] else "dna"]


def _table(letters: str) -> np.ndarray:
    table = np.full(128, _INVALID, np.uint8)
    table[list(f"{string.ascii_uppercase}?".encode())] = _UNKNOWN
    table[list(b".~")] = 0
    if letters in (ALPHABETS["dna"], ALPHABETS["rna"]):
        table[list(b"TU")] = 4
    table[list(letters.encode())] = np.arange(len(letters))
    return table

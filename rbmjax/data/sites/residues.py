"""The columns of an alignment, named by the residues of its first record."""

import re

import numpy as np

from rbmjax.data.sites.identity import Sites

_RANGE = re.compile(r"/(\d{1,15})-(\d{1,15})$")


def of_reference(name: str, reference: str) -> Sites:
    """`reference` has lower case and dots in the dropped columns. Its `name` may end in a range.

    Where it has a gap, a site is named by the residue before it and its distance from that.

    >>> print(of_reference("query/24-29", "hpMK-aL").names)
    ['M26' 'K27' '27+1' 'L29']
    """
    span = _RANGE.search(name)
    first, step = (int(span[1]), -1 if int(span[2]) < int(span[1]) else 1) if span else (1, 1)
    letters = [letter for letter in reference if _is_kept(letter)]
    places = [(first + step * (count - 1), gaps) for count, gaps in places_of(reference)]
    names = [
        f"{number}+{gaps}" if gaps else f"{letter}{number}"
        for letter, (number, gaps) in zip(letters, places, strict=True)
    ]
    positions = np.array([0 if gaps else number for number, gaps in places], np.int64)
    return Sites(len(names), np.array(names), positions=positions, reference=reference)


def places_of(reference: str) -> list[tuple[int, int]]:
    """For each site, the residues up to it, and the gaps since the last of them."""
    places, count, gaps = [], 0, 0
    for letter in reference:
        count, gaps = (count + 1, 0) if letter.isalpha() else (count, gaps + (letter != "."))
        if _is_kept(letter):
            places.append((count, gaps))
    return places


def columns_of(reference: str) -> list[int]:
    """For each site, its column in the file."""
    return [column for column, letter in enumerate(reference) if _is_kept(letter)]


def residues_of(reference: str) -> str:
    return "".join(filter(str.isalpha, reference)).upper()


def changes_outside(sites: Sites, record: str) -> list[str]:
    """How a `record`, marked as the reference is, differs from it in the dropped columns.

    >>> sites = of_reference("query/24-30", "hpMKVaL")
    >>> changes_outside(sites, "hpMKVwL"), changes_outside(sites, "hpMKggVaL")
    (['A29W'], ['after K27'])
    """
    assert sites.reference is not None and sites.positions is not None
    own, other = (re.split(r"[^a-z]", x.replace(".", "")) for x in (sites.reference, record))
    if len(own) != len(other):  # Another alignment, whose columns were matched by residue.
        return []
    counts = [0, *(count for count, _ in places_of(sites.reference))]
    known = [(x, n) for x, n in zip(sites.positions.tolist(), counts[1:], strict=True) if x]
    start = known[0][0] - known[0][1] if known else 0
    changes = []
    for site, (old, new) in enumerate(zip(own, other, strict=True)):
        if len(old) != len(new):
            changes.append(f"after {sites.headings[site - 1]}" if site else "at the start")
            continue
        for number, pair in enumerate(zip(old, new, strict=True), start + counts[site] + 1):
            changes += [f"{pair[0]}{number}{pair[1]}".upper()] * (pair[0] != pair[1])
    return changes


def _is_kept(letter: str) -> bool:
    return not (letter.islower() or letter == ".")

"""Find the sites of a model among the columns of other data."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from rbmjax.core.errors import InputError
from rbmjax.data.sites.identity import UNKNOWN_ALLELE, Sites
from rbmjax.data.sites.residues import columns_of, places_of, residues_of

ABSENT = -1

_PREFIX = re.compile(r"^(chromosome|chrom|chr|ch)?[_. -]?0*(?=.)", re.IGNORECASE)
_REFSEQ = re.compile(r"NC_0000(\d\d)(\.\d+)?")  # The accessions of human chromosomes.
_NUMBERED = {"23": "X", "24": "Y", "25": "XY", "26": "MT"}  # By PLINK.
_GENERIC = re.compile(r"(v|x|c|col|column|var|feature|pixel|site)[_. ]?\d+", re.IGNORECASE)

Recoding = tuple[float, ...]
"""For each value in the data, that which it is to the model. NaN is an allele that it lacks."""


class Match(NamedTuple):
    columns: np.ndarray | None  # For each site its column, or `ABSENT`. None goes by position.
    recodings: dict[int, Recoding]  # By site, where the alleles are in another order.
    notes: tuple[str, ...]


def match_sites(own: Sites, other: Sites, may_lack: bool = False) -> Match:
    """Where `own` are among `other`. Unless the data `may_lack` sites, all must be there.

    >>> from rbmjax.data.sites import of_variants
    >>> own = of_variants(["7", "7"], [100, 200], ["A,G", "C,T"])
    >>> other = of_variants(["chr7"] * 3, [200, 150, 100], ["T,C", "G,A", "A,G"])
    >>> match = match_sites(own, other)
    >>> print(match.columns, match.recodings)
    [2 0] {1: (1.0, 0.0)}
    """
    if own.names is None or other.names is None:
        whose = "the model knows no names of sites" if own.names is None else "they have no names"
        return Match(None, {}, (f"the columns go by position, since {whose}",))
    if own.alleles is not None and other.alleles is not None:
        _require_same_coding(own, other)
    keys, others = _keys(own, other)
    if keys is None:
        return Match(None, {}, ())
    offered: dict[Hashable, list[int]] = defaultdict(list)
    for column, aliases in enumerate(others):
        for alias in dict.fromkeys(aliases):
            offered[alias].append(column)
    candidates = [next((offered[x] for x in aliases if x in offered), []) for aliases in keys]
    if not any(candidates) and (_are_generic(own) or _are_generic(other)):
        return Match(None, {}, ("the columns go by position, since their names only count them",))
    columns, recodings = _assign(own, other, candidates)
    taken = set(columns.tolist())
    for site, column in enumerate(columns):
        spare = [x for x in candidates[site] if x not in taken]
        if column != ABSENT:
            if any(other.names[x] == other.names[column] for x in spare):
                raise InputError(f"it has the site {other.names[column]} twice: keep only one")
        elif spare:
            raise InputError(
                f"it has {other.names[spare[0]]} where the model has {own.names[site]}, so the "
                "alleles differ: check the strand and the assembly"
            )
        elif not may_lack or taken == {ABSENT}:
            raise _lacking(own, other, site, int((columns == ABSENT).sum()))
    return Match(columns, recodings, _notes(own, other, columns, recodings))


def chromosome_of(name: str) -> str:
    """One spelling for all.

    >>> [chromosome_of(x) for x in ("chr7", "07", "NC_000007.14", "chrM", "Chr_x")]
    ['7', '7', '7', 'MT', 'X']
    """
    if found := _REFSEQ.fullmatch(name):
        return _NUMBERED.get(found[1], found[1].lstrip("0"))
    name = _PREFIX.sub("", name).upper()
    return "MT" if name in ("M", "NC_012920", "NC_012920.1") else name


def _keys(own: Sites, other: Sites) -> tuple[list[Sequence] | None, list[Sequence]]:
    """The names under which each site is sought, best first, and those of each column."""
    if own.reference is not None and other.reference is not None:
        if residues_of(own.reference) == residues_of(other.reference):
            find = places_of
        elif own.count != other.count and len(own.reference) == len(other.reference):
            find = columns_of  # type: ignore[assignment]
        else:  # Other sequences in the same columns. Their count is checked with their values.
            return None, []
        return [[x] for x in find(own.reference)], [[x] for x in find(other.reference)]
    if _have_places(own) and _have_places(other):
        return _places(own, other), _places(other, own)
    return _aliases(own), _aliases(other)


def _have_places(sites: Sites) -> bool:
    """PLINK puts variants without a place at the position 0."""
    return sites.chromosomes is not None and int(np.sum(sites.positions == 0)) < 2


def _places(sites: Sites, other: Sites) -> list[Sequence]:
    assert sites.chromosomes is not None and other.chromosomes is not None
    assert sites.positions is not None
    spelt = {name: chromosome_of(name) for name in np.unique(sites.chromosomes).tolist()}
    theirs = set(map(chromosome_of, np.unique(other.chromosomes).tolist()))
    # Many species have a true chromosome 23.
    spelt = {k: x if x in theirs else _NUMBERED.get(x, x) for k, x in spelt.items()}
    pairs = zip(sites.chromosomes.tolist(), sites.positions.tolist(), strict=True)
    return [[(spelt[chromosome], position)] for chromosome, position in pairs]


def _aliases(sites: Sites) -> list[Sequence]:
    """The case of a name matters only where it tells two sites apart."""
    ids = [""] * sites.count if sites.ids is None else sites.ids.tolist()
    names = ([x, *filter(None, y.split(";"))] for x, y in zip(sites.headings, ids, strict=True))
    return [[*own, *((x.casefold(),) for x in own)] for own in names]


def _are_generic(sites: Sites) -> bool:
    return all(map(_GENERIC.fullmatch, sites.headings))


def _require_same_coding(own: Sites, other: Sites) -> None:
    if own.are_genotypes != other.are_genotypes:
        kinds = ("genotypes", "haplotypes")[:: 1 if own.are_genotypes else -1]
        raise InputError(f"the model is one of {kinds[0]}, and these are {kinds[1]}")


def _assign(
    own: Sites, other: Sites, candidates: list[list[int]]
) -> tuple[np.ndarray, dict[int, Recoding]]:
    """Each column serves one site. Equal alleles go first, since A:AT and AT:A can both occur."""
    columns, recodings, taken = np.full(own.count, ABSENT), {}, set()
    mine, theirs = (x.alleles if x.alleles is None else x.alleles.tolist() for x in (own, other))
    for must_be_equal in (True, False):
        for site in np.flatnonzero(columns == ABSENT).tolist():
            for column in (x for x in candidates[site] if x not in taken):
                if mine is not None and theirs is not None and mine[site] != theirs[column]:
                    recoding = _recode(mine[site], theirs[column], own.are_genotypes)
                    if must_be_equal or recoding is None:
                        continue
                    if recoding != tuple(range(len(recoding))):
                        recodings[site] = recoding
                columns[site] = column
                taken.add(column)
                break
    return columns, recodings


def _recode(own: str, other: str, are_genotypes: bool) -> Recoding | None:
    """None unless one side has all the alleles of the other. An unknown one stands for any."""
    mine, theirs = own.split(","), other.split(",")
    mine, theirs = _completed(mine, theirs), _completed(theirs, mine)
    if not (set(mine) <= set(theirs) or set(theirs) <= set(mine)):
        return None
    values = tuple(float(mine.index(x)) if x in mine else np.nan for x in theirs)
    if not are_genotypes:
        return values
    if len(values) == 1:  # Nobody has a second allele.
        return (2 * values[0],)
    return tuple(copies * values[1] + (2 - copies) * values[0] for copies in range(3))


def _completed(alleles: list[str], others: list[str]) -> list[str]:
    rest = iter(x for x in others if x not in alleles)
    return [next(rest, x) if x == UNKNOWN_ALLELE else x for x in alleles]


def _lacking(own: Sites, other: Sites, site: int, count: int) -> InputError:
    names = own.headings, other.headings
    return InputError(
        f"it lacks the model's site {names[0][site]}"
        + (f" and {count - 1:,} more" if count > 1 else "")
        + f". Its own run from {names[1][0]} to {names[1][-1]}. If they are the same under other "
        "names, rbmjax convert makes an array of them, which goes by position"
    )


def _notes(
    own: Sites, other: Sites, columns: np.ndarray, recodings: dict[int, Recoding]
) -> tuple[str, ...]:
    found = columns[columns != ABSENT]
    flipped = [site for site, recoding in recodings.items() if recoding[0] != 0]
    notes = ["sites put in the model's order"] * bool((np.diff(found) < 0).any())
    if further := other.count - len(found):
        notes.append(f"{count_sites(further)} left out, which the model lacks")
    if absent := own.count - len(found):
        notes.append(f"{count_sites(absent)} of the model not in it")
    if flipped:
        first = "at" if len(flipped) == 1 else "first at"
        swapped = f"REF and ALT are swapped {first} {own.headings[flipped[0]]}"
        notes.append(f"{count_sites(len(flipped))} flipped, since {swapped}")
    return tuple(notes)


def count_sites(count: int) -> str:
    return f"{count:,} site{'s' * (count != 1)}"

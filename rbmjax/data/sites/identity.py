"""The identity of sites: variants of a genome, headings of a table, or columns of an alignment."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from rbmjax.core.errors import InputError

UNKNOWN_ALLELE = "?"

_PREFIX = "site_"
_VARIANT = re.compile(r"(.+?)[:_](\d{1,15})(?:[:_]([ACGTN]+)[:_>/]([ACGTN,]+|\.))?")


@dataclass(frozen=True, eq=False, repr=False)
class Sites:
    """What the columns of a data set, or the visible units of a model, stand for.

    Each array has an entry for each site, or is None if the source does not tell.

    Attributes:
        count: Of the sites.
        names: Headings, or `7:100:A:G` for a variant, or `K27` for a residue of the reference.
        ids: Other names of variants, such as `rs123`. Empty where there is none.
        chromosomes: As the source spells them.
        positions: On the chromosome, or the number of the reference's residue, or 0 at its gaps.
        alleles: Between commas, with that of the value 0 first. `?` is one that is not known.
        are_genotypes: The values count the copies of the second allele.
        are_spins: The values were given as −1 and 1, and are written so.
        reference: The first record of an alignment, with dropped columns in lower case and dots.
        labels: Of a conditional model. Each has a visible unit, and these follow the sites.
    """

    count: int
    names: np.ndarray | None = None
    ids: np.ndarray | None = None
    chromosomes: np.ndarray | None = None
    positions: np.ndarray | None = None
    alleles: np.ndarray | None = None
    are_genotypes: bool = False
    are_spins: bool = False
    reference: str | None = None
    labels: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray) and value.shape != (self.count,):
                raise InputError(f"{self.count:,} sites need as many {name}, not {value.shape}")

    @property
    def are_variants(self) -> bool:
        """Whether all that a VCF says of a site is known."""
        if self.chromosomes is None or self.positions is None or self.alleles is None:
            return False
        return not any(UNKNOWN_ALLELE in alleles for alleles in self.alleles)

    @property
    def headings(self) -> list[str]:
        """The names, or else `site_1`, `site_2` and so on."""
        if self.names is None:
            return [f"site_{number}" for number in range(1, self.count + 1)]
        return self.names.tolist()

    @property
    def unit_names(self) -> np.ndarray:
        """Of all visible units of a model."""
        return np.array(self.headings + [f"label={label}" for label in self.labels])

    def to_arrays(self) -> dict[str, np.ndarray]:
        """What is known, under the keys of a model file."""
        known = {x.name: getattr(self, x.name) for x in fields(self)[1:]}
        return {
            _PREFIX + name: np.asarray(value)
            for name, value in known.items()
            if isinstance(value, np.ndarray) or value
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], num_units: int) -> "Sites":
        """The inverse of `to_arrays`, for a model with so many visible units."""
        known: dict[str, Any] = {
            key.removeprefix(_PREFIX): x if x.ndim else x.item() for key, x in arrays.items()
        }
        labels = tuple(np.ravel(known.pop("labels", ())).tolist())
        return cls(num_units - len(labels), **known, labels=labels)

    def __repr__(self) -> str:
        span = "" if self.names is None else f", from {self.names[0]} to {self.names[-1]}"
        labels = f", and the labels {', '.join(self.labels)}" if self.labels else ""
        return f"{self.count:,} sites{span}{labels}"


KEYS = tuple(_PREFIX + field.name for field in fields(Sites)[1:])
"""Those that `Sites.to_arrays` may give."""


def of_variants(
    chromosomes: Sequence[str],
    positions: Sequence[int],
    alleles: Sequence[str],
    ids: Sequence[str] | None = None,
) -> Sites:
    """`alleles` are between commas, with the reference's first.

    >>> of_variants(["7", "7"], [100, 200], ["A,G", "C,T,G"])
    2 sites, from 7:100:A:G to 7:200:C:T,G
    """
    alleles = [x if x.count("<") else x.upper() for x in alleles]  # <DEL> and the like are names.
    names = [
        f"{chromosome}:{position}:{own.replace(',', ':', 1) if ',' in own else own + ':.'}"
        for chromosome, position, own in zip(chromosomes, positions, alleles, strict=True)
    ]
    known = None if ids is None else np.array(["" if x == "." else x for x in ids])
    places = np.array(chromosomes), np.array(positions, np.int64)
    return Sites(len(names), np.array(names), known, *places, np.array(alleles))


def of_headings(headings: Sequence[str]) -> Sites:
    """Headings such as `7:100:A:G` or `chr7_100_A_G` are those of variants, and `7:100` of places.

    >>> of_headings(["chr7_100_A_G"]).positions, of_headings(["pixel_1"]).positions
    (array([100]), None)
    """
    names = [unicodedata.normalize("NFC", heading.strip()) for heading in headings]
    names = [name or f"column {number}" for number, name in enumerate(names, 1)]
    found = [x for x in map(_VARIANT.fullmatch, names) if x and (x[3] or f":{x[2]}" in x[0])]
    if len(found) < len(names):
        return Sites(len(names), np.array(names))
    alleles = [f"{x[3]},{x[4]}".removesuffix(",.") if x[3] else "?,?" for x in found]
    variants = of_variants([x[1] for x in found], [int(x[2]) for x in found], alleles)
    return replace(variants, names=np.array(names))

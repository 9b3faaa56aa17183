"""The sites of an array, from a list that the user keeps beside it."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np

from rbmjax.core.errors import InputError
from rbmjax.data.formats import plink, vcf
from rbmjax.data.formats.archives import damage_as_bad_input, list_some, unpack
from rbmjax.data.formats.cells import Column, split_table
from rbmjax.data.sites import Sites, of_headings, of_variants

SiteSource = Sites | str | PathLike[str] | Sequence[str] | np.ndarray

_HEADINGS = (
    ("chromosome", "chrom", "chr"),
    ("position", "pos", "bp"),
    ("ref", "a0"),
    ("alt", "a1"),
    ("id", "rsid", "snp", "name"),
)


def listed_sites(source: SiteSource, count: int) -> Sites:
    """`count` sites from names, a VCF, a .bim, a table of variants, or a name on each line."""
    if isinstance(source, str | PathLike):
        try:
            sites = _read(Path(source), count)
        except InputError as error:
            raise InputError(f"the sites {Path(source).name}: {error}") from error
    else:
        sites = source if isinstance(source, Sites) else of_headings([str(x) for x in source])
    if sites.count != count:
        raise InputError(f"it has {count:,} columns, and --sites lists {sites.count:,}")
    return sites


def _read(path: Path, count: int) -> Sites:
    file, _ = unpack(path.name, path.read_bytes(), None)
    with damage_as_bad_input(file.name):
        if file.has_suffix(*vcf.FORMAT.suffixes):
            return vcf.read_sites(file)
        if file.has_suffix(".bim"):
            return plink.parse_bim(file.text)
        columns = split_table(file.text)[0]
        if len(columns) == 1:
            return of_headings(columns[0][len(columns[0]) == count + 1 :])
        return _of_table(columns)


def _of_table(columns: list[Column]) -> Sites:
    """A title may stand above the headings."""
    lines = enumerate(zip(*columns, strict=True))
    top = next((n for n, row in lines if {x.lower() for x in row} & {*_HEADINGS[1]}), 0)
    by_heading = {column[top].lower().lstrip("#"): column[top + 1 :] for column in columns}
    chromosomes, positions, refs, alts, ids = (
        next((by_heading[x] for x in headings if x in by_heading), None) for headings in _HEADINGS
    )
    if chromosomes is None or positions is None or refs is None or alts is None:
        raise InputError(
            "a table of variants has the columns chromosome, position, ref and alt, and this has "
            f"{list_some(list(by_heading))}"
        )
    for number, row in enumerate(zip(chromosomes, positions, refs, alts, strict=True), 1):
        if not (all(row) and row[1].removesuffix(".0").isdecimal()):
            raise InputError(f"variant {number:,} is {row}: fill its cells, the position by digits")
    alleles = [f"{ref},{alt}".removesuffix(",.") for ref, alt in zip(refs, alts, strict=True)]
    return of_variants(chromosomes, [int(x.removesuffix(".0")) for x in positions], alleles, ids)

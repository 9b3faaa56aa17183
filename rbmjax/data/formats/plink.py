"""Genotypes as PLINK and VCFtools export them: .bed, the headings of .raw, and .012."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from rbmjax.core.errors import InputError
from rbmjax.data.formats.cells import split_table
from rbmjax.data.formats.format import DataFile, Format, Matrix
from rbmjax.data.formats.limits import require_within
from rbmjax.data.sites import Sites, of_headings, of_variants
from rbmjax.data.sites.identity import UNKNOWN_ALLELE

PEDIGREE = "FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE"
"""The first headings of a .raw."""

_MAGIC = b"\x6c\x1b"
_MISSING = -127  # In bed-reader.
_COUNTED = re.compile(r"(.+)_([^_(]+)(?:\(/(.+)\))?")  # rs1_A, or rs1_A(/G) with the other allele.


def parse_bim(text: str) -> Sites:
    """The fifth column is the allele that is counted, which PLINK 2 takes for ALT."""
    rows = [line.split() for line in text.splitlines() if line.strip()]
    for number, row in enumerate(rows, 1):
        if len(row) != 6 or not row[3].lstrip("-").isdecimal():
            raise InputError(f"line {number:,} of the .bim is not the six columns of a variant")
    if not rows:
        raise InputError("the .bim lists no variant")
    chromosomes, ids, _, positions, alts, refs = zip(*rows, strict=True)
    alleles = [f"{_allele(ref)},{_allele(alt)}" for ref, alt in zip(refs, alts, strict=True)]
    return of_variants(chromosomes, list(map(int, positions)), alleles, ids)


def of_raw_headings(headings: Sequence[str]) -> Sites:
    """Each is an id and the allele that is counted, which differs between exports."""
    found = [x for x in map(_COUNTED.fullmatch, headings) if x]
    if len(found) < len(headings):
        return replace(of_headings(headings), are_genotypes=True)
    alleles = [f"{_allele(x[3] or '0')},{_allele(x[2])}".upper() for x in found]
    ids = np.array([x[1] for x in found])
    return Sites(len(ids), np.array(headings), ids, alleles=np.array(alleles), are_genotypes=True)


def _allele(text: str) -> str:
    return UNKNOWN_ALLELE if text in ("0", ".") else text


def _read_bed(file: DataFile) -> Matrix:
    if not file.content.startswith(_MAGIC):
        raise InputError("it is no binary .bed of PLINK, but perhaps a list of regions")
    try:
        from bed_reader import open_bed
    except ImportError as error:
        raise InputError("PLINK needs an extra: pip install '.[plink]' in the clone") from error
    stem = file.name.rpartition(".")[0]
    bim, fam = (file.beside(stem + suffix) for suffix in (".bim", ".fam"))
    if bim is None or fam is None:
        raise InputError(f"it needs {stem}.bim and {stem}.fam beside it, unpacked")
    sites = replace(parse_bim(bim), are_genotypes=True)
    people = [line.split() for line in fam.splitlines() if line.strip()]
    if min(map(len, people), default=0) < 2:
        raise InputError(f"{stem}.fam needs a line for each person, with a family and an id")
    require_within(len(people) * sites.count, max(file.limit, 4 * len(file.content)))
    if file.content[2:3] == b"\1" and len(file.content) != 3 + sites.count * -(-len(people) // 4):
        raise InputError(
            f"its size does not fit the {len(people):,} people of its .fam and the "
            f"{sites.count:,} variants of its .bim: it is cut short, or they belong to another"
        )
    with TemporaryDirectory() as folder:  # bed-reader reads only from files.
        (path := Path(folder) / "calls.bed").write_bytes(file.content)
        with open_bed(path, len(people), sites.count, count_A1=True, num_threads=1) as bed:
            values = bed.read(dtype="int8", order="C")
    return _genotypes(values, _MISSING, np.array([person[1] for person in people]), sites)


def _read_012(file: DataFile) -> Matrix:
    """Each line begins with its number. The people and the places are in two files beside it."""
    rows = [line.replace(",", " ").split()[1:] for line in file.text.splitlines() if line.strip()]
    if len(set(map(len, rows))) > 1:
        raise InputError("the rows are ragged, so it may be cut short")
    values = np.array([np.array(row, np.int8) for row in rows])
    people, places = (file.beside(file.name + suffix) for suffix in (".indv", ".pos"))
    sites = Sites(values.shape[-1])
    if places is not None:
        sites = of_headings([":".join(row) for row in zip(*split_table(places)[0], strict=True)])
    names = None if people is None else np.array(people.split())
    return _genotypes(values, -1, names, replace(sites, are_genotypes=True))


def _genotypes(values: np.ndarray, missing: int, names: np.ndarray | None, sites: Sites) -> Matrix:
    if (values == missing).any():
        values = np.where(values == missing, np.float16(np.nan), values)

    def locate(row: int, site: int) -> str:
        return f"{f'row {row + 1}' if names is None else names[row]} at {sites.headings[site]}"

    return Matrix(values, ("genotypes",), locate, names, sites=sites)


BED = Format("PLINK", _read_bed, (".bed",), has_sites=True)
COUNTS = Format("genotypes of VCFtools", _read_012, (".012",))

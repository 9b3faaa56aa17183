"""Haplotypes or genotypes as the lines of a VCF, with any dosages."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from rbmjax.core.errors import InputError
from rbmjax.data.sites import Sites

_HAPLOTYPE = re.compile(r"(.+)_[A-Z]")
_GT = '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">'
_OF_IMPUTATION = (
    '##FORMAT=<ID=DS,Number=A,Type=Float,Description="Expected copies of each ALT allele">',
    '##INFO=<ID=IMPUTED,Number=0,Type=Flag,Description="The input had no call at this site">',
)
_COLUMNS = "#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT"
_GENOTYPES = np.array(["0/0", "0/1", "1/1"], object)
_DIGITS = 3


def check_rows(sites: Sites, num_colours: int, num_rows: int, names: Sequence[str] | None) -> None:
    """Refuse what a VCF cannot hold. Rows without `names` are paired as they come."""
    if not sites.are_variants:
        raise InputError(
            "a VCF needs the chromosome, position and alleles of each site, and the model does not "
            "know them: train on a VCF, or give its training set as --data with its --sites"
        )
    if sites.are_genotypes and num_colours != 3:
        raise InputError(f"a VCF takes diploid genotypes, of 3 colours, not of {num_colours}")
    if names is None and not sites.are_genotypes and num_rows % 2:
        raise InputError(f"in a VCF two rows make a person, so it cannot hold {num_rows:,}")


def vcf_lines(
    sites: Sites,
    names: Sequence[str],
    visible: np.ndarray,
    probability: np.ndarray | None = None,
    is_imputed: np.ndarray | None = None,
) -> Iterator[str]:
    """Sorted by place, so that it can be indexed. Rows such as NAME_A and NAME_B make a person.

    With the (rows, sites, *q) `probability`, each call has its dosage, and the sites in the mask
    `is_imputed` are flagged.
    """
    assert sites.chromosomes is not None and sites.positions is not None
    assert sites.alleles is not None
    people, rows = _people(names, sites.are_genotypes)
    contigs = {name: n for n, name in enumerate(dict.fromkeys(sites.chromosomes.tolist()))}
    yield "##fileformat=VCFv4.2\n##source=rbmjax\n"
    yield from (f"##contig=<ID={name}>\n" for name in contigs)
    yield from (f"{line}\n" for line in (_GT, *_OF_IMPUTATION * (probability is not None)))
    yield "\t".join([*_COLUMNS, *people]) + "\n"
    numbers = np.arange(int(visible.max()) + 1).astype(str).astype(object)
    for site in np.lexsort((sites.positions, np.array([contigs[x] for x in sites.chromosomes]))):
        ref, *alts = sites.alleles[site].split(",")
        # A model gives a little weight to an allele that the site does not have.
        values = np.where(
            visible[:, site] > len(alts) * (1 + sites.are_genotypes), 0, visible[:, site]
        )
        calls = (_GENOTYPES if sites.are_genotypes else numbers)[values[rows[0]]]
        for others in rows[1:]:
            calls = np.where(others < 0, calls, calls + "|" + numbers[values[others]])
        info, keys = "IMPUTED" if is_imputed is not None and is_imputed[site] else ".", "GT"
        if probability is not None and alts:
            dosages = _dosages(probability[:, site], len(alts), sites.are_genotypes)
            totals = (dosages[rows] * (rows >= 0)[..., None]).sum(0, dtype=float).round(_DIGITS)
            calls, keys = calls + [":" + ",".join(f"{x:g}" for x in own) for own in totals], "GT:DS"
        name = "." if sites.ids is None else sites.ids[site] or "."
        place = sites.chromosomes[site], str(sites.positions[site])
        fixed = *place, name, ref, ",".join(alts) or ".", ".", ".", info, keys
        yield "\t".join([*fixed, *calls]) + "\n"


def _people(names: Sequence[str], are_genotypes: bool) -> tuple[list[str], np.ndarray]:
    """Their names, and their (ploidy, people) rows, with −1 where one has fewer."""
    people: dict[str, list[int]] = {}
    for row, name in enumerate(names):
        found = None if are_genotypes else _HAPLOTYPE.fullmatch(name)
        own = people.setdefault(re.sub(r"[\t\r\n]", " ", found[1] if found else name), [])
        if own and (not found or name in (names[x] for x in own)):
            raise InputError(f"a VCF names each person once, and two rows are named {name}")
        own.append(row)
    rows = np.full((max(map(len, people.values())), len(people)), -1)
    for person, own in enumerate(people.values()):
        rows[: len(own), person] = own
    return list(people), rows


def _dosages(probability: np.ndarray, num_alts: int, are_genotypes: bool) -> np.ndarray:
    """(rows, alts), from those of one site."""
    if are_genotypes:
        probability = probability @ np.arange(3)
    of_alts = probability[:, None] if probability.ndim == 1 else probability[:, 1:]
    return np.pad(of_alts, [(0, 0), (0, num_alts)])[:, :num_alts]

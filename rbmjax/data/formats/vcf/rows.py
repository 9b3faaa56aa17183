"""From the calls of a VCF to rows: two haplotypes for each person, or one row of genotypes."""

from dataclasses import replace
from string import ascii_uppercase

import numpy as np

from rbmjax.core.errors import InputError
from rbmjax.data.formats.format import DataFile, Matrix
from rbmjax.data.formats.vcf.records import MISSING, NO_ALLELE, Calls, read_calls
from rbmjax.data.sites import Sites
from rbmjax.data.sites.matching import count_sites


def read_rows(
    file: DataFile, genotypes: bool = False, num_colours: int = 2, like: Sites | None = None
) -> Matrix:
    """Haplotypes, unless `genotypes` are asked for or those of the model that they must be `like`.

    With three colours, a file without a phase gives genotypes too.
    """
    positions = None if like is None or like.chromosomes is None else like.positions
    calls = read_calls(file, None if positions is None else set(positions.tolist()))
    wants_genotypes = genotypes or (like is not None and like.are_genotypes)
    if not wants_genotypes and (problem := _why_unphased(calls)):
        if positions is not None:
            raise InputError(f"{problem}, and the model is one of haplotypes: phase the file first")
        if num_colours != 3:
            raise InputError(f"{problem}: phase the file, or pass --genotypes to count alleles")
        wants_genotypes = True
    matrix = _genotypes(calls) if wants_genotypes else _haplotypes(calls)
    skipped = f"{count_sites(calls.num_skipped)} left out, at positions that the model lacks"
    return replace(matrix, notes=(*matrix.notes, *[skipped] * (calls.num_skipped > 0)))


def _why_unphased(calls: Calls) -> str | None:
    """Only calls with two different alleles have a phase to lose."""
    alleles = calls.alleles
    is_mixed = ((alleles != NO_ALLELE) & (alleles != alleles[0])).any(0)
    if (wrong := is_mixed & ~calls.is_phased).any():
        return f"{_first(calls, wrong)} is not phased"
    if not calls.phase_sets:
        return None
    assert calls.sites.chromosomes is not None
    unnamed = np.full(len(calls.samples), ".")
    so_far: dict[str, np.ndarray] = {}
    for site, chromosome in enumerate(calls.sites.chromosomes.tolist()):
        own = np.where(is_mixed[site], calls.phase_sets.get(site, unnamed), "")
        earlier = so_far.get(chromosome, own)
        if (wrong := (own != earlier) & (own != "") & (earlier != "")).any():
            where = f"{calls.samples[wrong.argmax()]} at {_place(calls, site)}"
            return f"{where} begins another phase set (PS), and the phase between sets is unknown"
        so_far[chromosome] = np.where(earlier == "", own, earlier)
    return None


def _haplotypes(calls: Calls) -> Matrix:
    """The rows are named SAMPLE_A and SAMPLE_B, and a cell is the number of its allele."""
    alleles = calls.alleles
    counts = (alleles != NO_ALLELE).sum(0, dtype=np.int8)
    is_called = (alleles >= 0).any(0)  # A lone dot stands for a missing call of any ploidy.
    ploidy = counts[is_called.argmax(0), np.arange(len(calls.samples))]
    ploidy = np.where(is_called.any(0), ploidy, len(alleles))
    if (wrong := is_called & (counts != ploidy)).any():
        raise InputError(f"{_first(calls, wrong)} changes its ploidy: split the file there")
    names = [
        sample if count == 1 else f"{sample}_{letter}"
        for sample, count in zip(calls.samples, ploidy, strict=True)
        for letter in ascii_uppercase[:count]
    ]
    values = alleles.transpose(2, 0, 1)[np.arange(len(alleles)) < ploidy[:, None]]
    note = f"the haplotypes of {len(calls.samples):,} samples, with REF as 0"
    return _matrix(calls, values, values < 0, names, note, calls.sites)


def _genotypes(calls: Calls) -> Matrix:
    alleles = calls.alleles
    if (wrong := alleles.max(0) > 1).any():
        raise InputError(
            f"{_first(calls, wrong)} has a second ALT, and genotypes count only one: "
            "split such records with bcftools norm -m-"
        )
    values, is_missing = (alleles == 1).sum(0, dtype=np.int8), (alleles == MISSING).any(0)
    note = f"the genotypes of {len(calls.samples):,} samples, as copies of ALT"
    sites = replace(calls.sites, are_genotypes=True)
    return _matrix(calls, values.T, is_missing.T, calls.samples, note, sites)


def _matrix(
    calls: Calls,
    values: np.ndarray,
    is_missing: np.ndarray,
    names: list[str],
    note: str,
    sites: Sites,
) -> Matrix:
    return Matrix(
        np.where(is_missing, np.float16(np.nan), values) if is_missing.any() else values,
        (note,),
        lambda row, site: f"{names[row]} at {_place(calls, site)}",
        np.array(names),
        sites=sites,
    )


def _first(calls: Calls, wrong: np.ndarray) -> str:
    site, sample = np.unravel_index(wrong.argmax(), wrong.shape)
    return f"{calls.samples[sample]} at {_place(calls, int(site))}"


def _place(calls: Calls, site: int) -> str:
    assert calls.sites.chromosomes is not None and calls.sites.positions is not None
    return f"{calls.sites.chromosomes[site]}:{calls.sites.positions[site]}"

"""The records of a VCF or BCF, read by cyvcf2."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from rbmjax.core.errors import InputError
from rbmjax.data.formats.archives import GZIP_MAGIC, gunzip
from rbmjax.data.formats.format import DataFile
from rbmjax.data.sites import Sites, of_variants

MISSING, NO_ALLELE = -1, -2  # In cyvcf2: a dot, and the padding after a haploid call.

_TEXT_MAGIC, _BINARY_MAGIC = b"##fileformat=VCF", b"BCF\2"
_FIRST_PHASE = re.compile(rb"(?<=\t)[|/](?=[\d.])")  # Which VCF allows from version 4.4.
_NO_SET = np.iinfo(np.int32).min


class Calls(NamedTuple):
    samples: list[str]
    sites: Sites
    alleles: np.ndarray  # (ploidy, sites, samples): the number of each, with 0 for REF.
    is_phased: np.ndarray  # (sites, samples)
    phase_sets: dict[int, np.ndarray]  # By site, for each sample, with a dot for none.
    num_skipped: int  # Records.


def is_vcf(content: bytes) -> bool:
    return content.startswith((_TEXT_MAGIC, _BINARY_MAGIC))


def read_sites(file: DataFile) -> Sites:
    """Of a file that need not have any calls."""
    return _as_sites([_site(record) for _, record in _records(file)])


def read_calls(file: DataFile, positions: Collection[int] | None = None) -> Calls:
    """Only the records at `positions`, if there are any such. The others need not be sound."""
    sites: list[tuple] = []
    calls, phase_sets, count = [], {}, 0
    for samples, record in _records(file):
        count += 1
        if positions is not None and record.POS not in positions:
            continue
        if not samples or "GT" not in record.FORMAT:
            raise InputError(f"the record at {record.CHROM}:{record.POS} has no genotypes (GT)")
        if "PS" in record.FORMAT:
            sets = np.ravel(record.format("PS"))
            phase_sets[len(sites)] = np.where(sets == _NO_SET, ".", sets.astype(str))
        sites.append(_site(record))
        calls.append(record.genotype.array().clip(max=127).T.astype(np.int8))
    if (
        count and not sites
    ):  # Then matching names the site that is lacking, and those that are there.
        return read_calls(file)
    found = _as_sites(sites)
    alleles = np.full((max(map(len, calls)) - 1, len(calls), len(samples)), NO_ALLELE, np.int8)
    for site, own in enumerate(calls):
        alleles[: len(own) - 1, site] = own[:-1]
    is_phased = np.array([own[-1] for own in calls], bool)
    return Calls(samples, found, alleles, is_phased, phase_sets, count - len(sites))


def _site(record: Any) -> tuple[str, int, str, str]:
    return record.CHROM, record.POS, ",".join([record.REF, *record.ALT]), record.ID or ""


def _as_sites(sites: list[tuple]) -> Sites:
    if not sites:
        raise InputError("it holds no record")
    return of_variants(*zip(*sites, strict=True))


def _content(file: DataFile) -> bytes:
    content = file.content
    if content.startswith(GZIP_MAGIC):
        content = gunzip(content, file.limit)
    if content.startswith(_BINARY_MAGIC):
        return content
    if not content.startswith(_TEXT_MAGIC):  # htslib takes nothing before it.
        content = content.decode("utf-8-sig").lstrip().encode()
    if any(mark in content for mark in (b"\r", b" \n", b"\t\n", b"\n\n")):
        content = b"".join(line + b"\n" for line in map(bytes.rstrip, content.splitlines()) if line)
    return _FIRST_PHASE.sub(b"", content) if b"\t|" in content or b"\t/" in content else content


def _records(file: DataFile) -> Iterator[tuple[list[str], Any]]:
    """Each with the names of the samples."""
    try:
        import cyvcf2
    except ImportError as error:
        raise InputError("VCF needs the extra vcf: pip install '.[vcf]' in the clone") from error
    cyvcf2.cyvcf2.set_htslib_log_level(0)
    with TemporaryDirectory() as folder:  # htslib reads only from files.
        (path := Path(folder) / "calls").write_bytes(_content(file))
        place = "the start"
        try:
            reader = cyvcf2.VCF(str(path))
            samples = reader.samples
            for record in reader:
                place = f"{record.CHROM}:{record.POS}"
                yield samples, record
            reader.close()
        except Exception as error:  # cyvcf2 raises no narrower type.
            raise InputError(f"it cannot be read as VCF after {place}: {error}") from error

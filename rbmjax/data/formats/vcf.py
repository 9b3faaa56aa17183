"""The haplotypes of a phased VCF or BCF, read by cyvcf2."""

from collections.abc import Iterator
from pathlib import Path
from string import ascii_uppercase
from tempfile import TemporaryDirectory

import numpy as np

from rbmjax.core.errors import InputError
from rbmjax.data.formats.archives import gunzip
from rbmjax.data.formats.format import DataFile, Format, Matrix

_MAGIC = b"##fileformat=VCF"

_MISSING, _ABSENT = -1, -2  # In cyvcf2: a dot, and the padding after a haploid call.


def _read(file: DataFile) -> Matrix:
    if file.has_suffix(".bcf"):
        return read_haplotypes(gunzip(file.content, file.limit))
    is_clean = file.content.startswith(_MAGIC)  # htslib takes nothing before it.
    return read_haplotypes(file.content if is_clean else file.text.lstrip().encode())


def read_haplotypes(content: bytes) -> Matrix:
    """A row for each haplotype, named SAMPLE_A or SAMPLE_B, and a column for each record.

    A cell is the number of its allele: 0 for REF, and 1 for the first ALT.
    """
    places: list[str] = []
    columns = []
    for samples, place, calls in _records(content):
        alleles, is_phased = calls[:, :-1], calls[:, -1].astype(bool)
        is_there = alleles != _ABSENT
        if not places:
            ploidy = is_there.sum(1)
        is_mixed = (is_there & (alleles != alleles[:, :1])).any(1)
        # A lone dot stands for a missing call of any ploidy.
        is_blank = (alleles < 0).all(1)
        for wrong, problem in [
            (is_mixed & ~is_phased, "is not phased: haplotypes need a phased file"),
            ((is_there.sum(1) != ploidy) & ~is_blank, "changes its ploidy: split the file there"),
        ]:
            if wrong.any():
                raise InputError(f"{samples[wrong.argmax()]} at {place} {problem}")
        padded = np.full((len(alleles), max(ploidy.max(), alleles.shape[1])), _MISSING, np.int8)
        padded[:, : alleles.shape[1]] = np.clip(alleles, _MISSING, 127)
        columns.append(padded[np.arange(padded.shape[1]) < ploidy[:, None]])
        places.append(place)
    if not places:
        raise InputError("it holds no record")
    names = [
        sample if count == 1 else f"{sample}_{letter}"
        for sample, count in zip(samples, ploidy, strict=True)
        for letter in ascii_uppercase[:count]
    ]
    values = np.stack(columns, 1)
    if (values == _MISSING).any():
        values = np.where(values == _MISSING, np.float16(np.nan), values)
    note = f"the haplotypes of {len(samples):,} samples, with REF as 0"
    return Matrix(values, (note,), lambda row, x: f"{names[row]} at {places[x]}", np.array(names))


def _records(content: bytes) -> Iterator[tuple[list[str], str, np.ndarray]]:
    """The samples, the place and the calls of each: their alleles, and whether they are phased."""
    try:
        import cyvcf2
    except ImportError as error:
        raise InputError("VCF needs the extra vcf: pip install '.[vcf]' in the clone") from error
    cyvcf2.cyvcf2.set_htslib_log_level(0)
    with TemporaryDirectory() as folder:  # htslib reads only from files.
        (path := Path(folder) / "calls").write_bytes(content)
        place = "the start"
        try:
            reader = cyvcf2.VCF(str(path))
            samples = reader.samples
            for record in reader:
                place = f"{record.CHROM}:{record.POS}"
                if not samples or "GT" not in record.FORMAT:
                    raise InputError(f"the record at {place} has no genotypes (GT)")
                yield samples, place, record.genotype.array()
            reader.close()
        except InputError:
            raise
        except Exception as error:  # cyvcf2 raises no narrower type.
            raise InputError(f"it cannot be read as VCF after {place}: {error}") from error


FORMAT = Format("VCF", _read, (".vcf", ".bcf"), lambda content: content.startswith(_MAGIC))

"""VCF and BCF: haplotypes or genotypes, with the variants that they are of."""

from rbmjax.data.formats.format import Format
from rbmjax.data.formats.vcf.records import is_vcf, read_sites
from rbmjax.data.formats.vcf.rows import read_rows

__all__ = ["FORMAT", "read_sites"]

FORMAT = Format(
    "VCF",
    read_rows,
    (".vcf", ".bcf"),
    is_vcf,
    ("genotypes", "num_colours", "like"),
    has_sites=True,
)

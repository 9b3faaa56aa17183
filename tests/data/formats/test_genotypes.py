"""VCF, BCF and the files of PLINK and VCFtools, in the forms that trip readers up."""

import io

import cyvcf2
import numpy as np
import pytest
from bed_reader import to_bed
from Bio.bgzf import BgzfWriter
from numpy.testing import assert_array_equal

from rbmjax import InputError, load_data

HEAD = (
    "##fileformat=VCFv4.2\n##contig=<ID=7>\n"
    '##FORMAT=<ID=GT,Number=1,Type=String,Description="">\n'
    '##FORMAT=<ID=PS,Number=1,Type=Integer,Description="">\n'
)
PANEL = "7 100 A G 0|0 0|1", "7 200 C T 1|1 1|0", "7 300 G A 1|0 0|1"
HAPLOTYPES = [[0, 1, 1], [0, 1, 0], [0, 1, 0], [1, 0, 1]]
GENOTYPES = [[0, 2, 1], [1, 1, 1]]


def vcf(*records):
    lines = ["#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT ann bo"]
    for chromosome, position, ref, alt, *calls in map(str.split, records):
        keys = "GT:PS" if ":" in calls[0] else "GT"
        lines.append(
            f"{chromosome} {position} rs{position} {ref} {alt} . . . {keys} {' '.join(calls)}"
        )
    return HEAD + "".join(line.replace(" ", "\t") + "\n" for line in lines)


@pytest.fixture
def read(tmp_path):
    def read(content, name="x.vcf", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return load_data(tmp_path / name, **options)

    return read


def bgzf(text):
    file = io.BytesIO()
    file.close = lambda: None
    with BgzfWriter(fileobj=file) as packed:
        packed.write(text)
    return file.getvalue()


@pytest.mark.parametrize(("mode", "name"), [("wb", "y.bcf"), ("wb0", "y.bcf"), ("wbu", "y.bcf")])
def test_bcf_is_read_however_it_is_packed(tmp_path, read, mode, name):
    read(vcf(*PANEL))
    source = cyvcf2.VCF(str(tmp_path / "x.vcf"))
    writer = cyvcf2.Writer(str(tmp_path / name), source, mode)
    for record in source:
        writer.write_record(record)
    writer.close()
    assert load_data(tmp_path / name).visible.tolist() == HAPLOTYPES


def test_bgzf_needs_its_end_marker(read):
    packed = bgzf(vcf(*PANEL))
    for name in ("x.vcf.gz", "x.vcf"):
        assert read(packed, name).visible.tolist() == HAPLOTYPES
        with pytest.raises(InputError, match="cut short"):
            read(packed[:-28], name)


@pytest.mark.parametrize("end", [" \n", "\t\r\n", "\n\n", "\r"])
def test_what_an_editor_leaves_at_the_ends_of_lines_is_ignored(read, end):
    assert read(vcf(*PANEL).replace("\n", end)).visible.tolist() == HAPLOTYPES


def test_version_4_4_may_mark_the_phase_of_the_first_allele(read):
    text = vcf(*(x.replace(" 0|", " |0|").replace(" 1|", " |1|") for x in PANEL))
    assert read(text.replace("v4.2", "v4.4")).visible.tolist() == HAPLOTYPES


@pytest.mark.parametrize("blank", [".", "./.", ".|."])
def test_a_missing_first_call_does_not_set_the_ploidy(read, blank):
    data = read(vcf(f"7 100 A G 0|0 {blank}", *PANEL[1:]), missing="keep")
    assert data.known.sum(1).tolist() == [3, 3, 2, 2]


def test_a_file_without_a_phase_gives_genotypes_and_a_phased_one_does_on_request(read):
    text = vcf(*PANEL)
    unphased = text.replace("|", "/")
    for data in read(unphased, num_colours=3), read(text, genotypes=True):
        assert (data.visible.tolist(), data.names.tolist()) == (GENOTYPES, ["ann", "bo"])
    assert read(text, num_colours=3).visible.tolist() == HAPLOTYPES
    with pytest.raises(InputError, match=r"bo at 7:100 is not phased.*--genotypes"):
        read(unphased)
    with pytest.raises(InputError, match="bo at 7:100 has a second ALT"):
        read(vcf("7 100 A G,T 0/0 0/2"), genotypes=True)
    assert read(vcf("7 1 A G 1 ./1"), genotypes=True, missing="keep").known.tolist() == [[1], [0]]


def test_two_phase_sets_are_no_haplotypes(read):
    one = "7 100 A G 0|0:100 0|1:100", "7 200 C T 1|1:200 1|0:100"
    assert read(vcf(*one, "7 300 G A 1|0:300 0|1:100")).visible.tolist() == HAPLOTYPES
    for last in "7 300 G A 1|0:300 0|1:300", "7 300 G A 1|0 0|1":
        with pytest.raises(InputError, match="bo at 7:300 begins another phase set"):
            read(vcf(*one, last))
        assert read(vcf(*one, last), genotypes=True).visible.tolist() == GENOTYPES


def test_a_bed_counts_the_first_allele_of_its_bim(tmp_path, read):
    about = {"iid": ["ann", "bo"], "chromosome": ["7"] * 3, "bp_position": [100, 200, 300]}
    about |= {"allele_1": list("GCA"), "allele_2": list("ATG")}
    to_bed(path := tmp_path / "x.bed", np.array([[0, 0, 1], [1, 1, np.nan]]), about)
    data = load_data(path, missing="keep", like=read(vcf(*PANEL), genotypes=True).sites)
    assert_array_equal(data.visible[data.known], np.ravel(GENOTYPES)[:5])
    assert data.names.tolist() == ["ann", "bo"] and "1 site flipped" in str(data)
    with pytest.raises(InputError, match="model is one of haplotypes"):
        load_data(path, like=read(vcf(*PANEL)).sites)
    with pytest.raises(InputError, match="cut short"):
        read(path.read_bytes()[:-1], "x.bed")
    with pytest.raises(InputError, match=r"needs y\.bim and y\.fam"):
        read(path.read_bytes(), "y.bed")
    with pytest.raises(InputError, match="list of regions"):
        read("chr7\t100\t200\n", "y.bed")


@pytest.mark.parametrize("delimiter", " \t,")
def test_a_raw_of_plink_has_a_pedigree_and_counts_either_allele(read, delimiter):
    def raw(headings, *rows):
        lines = [f"FID IID PAT MAT SEX PHENOTYPE {headings}", f"1 ann 0 0 2 -9 {rows[0]}"]
        return "\n".join([*lines, f"2 bo 0 0 1 NA {rows[1]}"]).replace(" ", delimiter)

    data = read(raw("rs100_G rs200_T rs300_A", "0 2 1", "1 1 1"), "x.raw")
    assert (data.visible.tolist(), data.names.tolist()) == (GENOTYPES, ["ann", "bo"])
    other = raw("rs300_A rs200_C rs100_G", "1 0 0", "1 1 1")
    for sites in data.sites, read(vcf(*PANEL), genotypes=True).sites:
        assert read(other, "y.txt", like=sites).visible.tolist() == GENOTYPES


def test_012_of_vcftools_takes_the_files_beside_it(tmp_path, read):
    text = "0\t1\t2\t0\n1\t-1\t1\t1\n"
    assert read(text, "x.012", missing="keep").known.tolist() == [[1, 1, 1], [0, 1, 1]]
    (tmp_path / "x.012.indv").write_text("ann\nbo\n")
    (tmp_path / "x.012.pos").write_text("chr7\t300\nchr7\t200\nchr7\t100\n")
    data = read(text, "x.012", missing="fill", like=read(vcf(*PANEL), genotypes=True).sites)
    assert (data.visible.tolist(), data.names.tolist()) == (GENOTYPES, ["ann", "bo"])

"""Later inputs are matched with a model's sites by what these are, not by where they stand."""

import pickle

import numpy as np
import pandas as pd
import pytest

from rbmjax import InputError, load_data
from rbmjax.data import Sites, decode
from rbmjax.data.sites.residues import changes_outside
from tests.data.formats.test_genotypes import HAPLOTYPES, PANEL, read, vcf  # noqa: F401

# ruff: noqa: F811

TABLE = "id,rs1,rs2,rs3\na,0,1,1\nb,0,1,0\nc,0,1,0\nd,1,0,1\n"
FAMILY = ">query/24-33\nhpMKVaLAGT\n>s2\n..MRV.LAGT\n>s3\n..MKVsLSG-\n"


@pytest.mark.parametrize(
    ("records", "note"),
    [
        (PANEL[::-1], "put in the model's order"),
        ((PANEL[0], "7 200 T C 0|0 0|1", PANEL[2]), "1 site flipped"),
        ((PANEL[0], "7 200 c g,t 2|2 2|0", PANEL[2]), "4 rows x 3"),
        (("7 50 A G,T 0/2 .", *PANEL, "8 100 A G 1|1 1|1"), "left out"),
        (("7 100 A AT 1|1 1|1", *PANEL), "1 site left out"),
        *(([name + x[1:] for x in PANEL], "x 3") for name in ("chr7", "Chr07", "NC_000007.14")),
    ],
)
def test_variants_are_found_wherever_and_however_they_stand(read, records, note):
    sites = read(vcf(*PANEL)).sites
    data = read(vcf(*records), like=sites)
    assert data.visible.tolist() == HAPLOTYPES and note in str(data)
    assert data.sites.headings == ["7:100:A:G", "7:200:C:T", "7:300:G:A"]


def test_a_data_set_that_is_read_already_is_matched_too_and_only_once(read):
    sites = read(vcf(*PANEL)).sites
    once = load_data(read(vcf(PANEL[2], "7 200 T C 0|0 0|1", PANEL[0])), like=sites)
    twice = load_data(pickle.loads(pickle.dumps(once)), like=sites)
    assert (twice.visible.tolist(), twice.notes) == (HAPLOTYPES, once.notes)
    assert once.take([0], "one").sites is once.sites and len(once) == 10


@pytest.mark.parametrize(
    ("records", "message"),
    [
        ([x.replace("00 ", "07 ") for x in PANEL], "lacks the model's site 7:100:A:G and 2 more"),
        (PANEL[:2], r"lacks the model's site 7:300:G:A\."),
        ([f"17{x[1:]}" for x in PANEL], "lacks the model's site 7:100"),
        ((PANEL[0], "7 200 G A 1|1 1|0", PANEL[2]), "7:200:G:A where the model has 7:200:C:T"),
        ((*PANEL, "7 300 G A 0|0 0|0"), "7:300:G:A twice"),
        ((*PANEL[:2], "7 300 G A,T 1|0 2|1"), "bo_A at 7:300 has an allele that"),
    ],
)
def test_what_cannot_be_matched_is_refused_by_its_name(read, records, message):
    sites = read(vcf(*PANEL)).sites
    with pytest.raises(InputError, match=message):
        read(vcf(*records), like=sites)


def test_an_insertion_is_not_taken_for_the_deletion_beside_it(read):
    records = "7 1 A AT 1|0 0|0", "7 1 AT A 0|0 1|1"
    first = read(vcf(*records))
    assert read(vcf(*records[::-1]), like=first.sites).visible.tolist() == first.visible.tolist()


def test_plinks_23_is_x_only_where_no_23_is_known(read):
    on_x, on_23 = "chrX 1 A G 1|1 1|1", "23 1 A G 0|0 0|1"
    assert read(vcf(on_23), like=read(vcf(on_x)).sites).visible.sum() == 1
    both = read(vcf(on_x, on_23))
    assert read(vcf(on_23, on_x), like=both.sites).visible.tolist() == both.visible.tolist()


def test_sites_that_a_file_lacks_are_missing_cells_if_those_are_kept(read):
    sites = read(vcf(*PANEL)).sites
    data = read(vcf("7 300 G . 0|0 0|0"), like=sites, missing="keep")
    assert data.known.tolist() == [[False, False, True]] * 4 and "2 sites of the model" in str(data)
    with pytest.raises(InputError, match="lacks the model's site 7:100"):
        read(vcf("7 301 G A 0|0 0|0"), like=sites, missing="keep")


@pytest.mark.parametrize(
    "text",
    [
        "rs3,age,rs1,rs2\n1,31,0,1\n0,47,0,1\n0,25,0,1\n1,60,1,0\n",
        'A title\n"rs2" "rs3" "rs1"\n"1" 1 1 0\n"2" 1 0 0\n"3" 1 0 0\n"4" 0 1 1\n',
        "RS2;RS1;RS3;\n1;0;1;\n1;0;0;\n1;0;0;\n0;1;1;\n",
        '"name,\nin full";rs2;rs1;rs3\n"A, B, C, D";1;0;1\n"a, b, c, d, e, f, g, h";1;0;0\n'
        '"i, j, k, l, m, n, o, p";1;0;0\n"q, r";0;1;1\n',
    ],
)
def test_the_columns_of_a_table_are_found_by_their_headings(read, text):
    assert read(text, "y.csv", like=read(TABLE, "x.csv").sites).visible.tolist() == HAPLOTYPES


def test_a_table_meets_variants_by_their_ids_or_places(read):
    sites = read(vcf(*PANEL)).sites
    frame = pd.DataFrame(HAPLOTYPES, columns=["rs100", "rs200", "rs300"]).iloc[:, ::-1]
    assert load_data(frame, like=sites).visible.tolist() == HAPLOTYPES
    frame.columns = ["chr7_300_G_A", "chr7_200_T_C", "chr7_100_A_G"]
    spins = (2 * frame - 1) * [1, -1, 1]
    assert load_data(spins, like=sites).visible.tolist() == HAPLOTYPES


def test_without_names_on_either_side_the_columns_go_by_position_and_say_so(read):
    named, text = read(TABLE, "x.csv").sites, TABLE.partition("\n")[2]
    for content, sites in (text, named), (TABLE, Sites(3)), (f"id,V1,V2,V3\n{text}", named):
        data = read(content, "y.csv", like=sites)
        assert data.visible.tolist() == HAPLOTYPES and "by position" in str(data)
    with pytest.raises(InputError, match="lacks the model's site rs1"):
        read(f"id,rs4,rs5,rs6\n{text}", "y.csv", like=named)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("s.vcf", vcf(*PANEL)),
        ("s.bim", "7 a 0 100 G A\n7 b 0 200 T C\n7 c 0 300 A G\n"),
        (
            "s.csv",
            "A title\nChromosome,position,ref,alt,r2\n7,100,A,G,1\n7,200,C,T,1\n7,300,G,A,1\n",
        ),
        ("s.txt", "site\n7:100:A:G\n7:200:C:T\n7:300:G:A\n"),
    ],
    ids=range(4),
)
def test_an_array_gets_its_sites_from_a_list(tmp_path, read, name, text):
    (path := tmp_path / name).write_text(text)
    sites = load_data(HAPLOTYPES, sites=path).sites
    assert sites.are_variants and read(vcf(*PANEL[::-1]), like=sites).visible.tolist() == HAPLOTYPES
    with pytest.raises(InputError, match="2 columns, and --sites lists"):
        load_data(np.eye(2), sites=path)
    with pytest.raises(InputError, match="--sites would have no effect on VCF"):
        read(vcf(*PANEL), sites=path)


def test_the_columns_of_an_alignment_are_the_residues_of_its_first_record(read):
    family = read(FAMILY, "x.a2m")
    assert family.sites.positions.tolist() == [26, 27, 28, 30, 31, 32, 33]
    for text in ">wild\nHP-MKVALAGT\n>m\nHPWMWVALAGT\n", ">other\nAAMKVWLAGT\n>m\nHPMWVALAGT\n":
        found = read(text, "y.fasta", like=family.sites)
        assert decode(found.visible, "protein") == ["MKVLAGT", "MWVLAGT"]
    with pytest.raises(InputError, match="lacks the model's site K27"):
        read(">wild\nhpMkVALAGT\n", "y.a2m", like=family.sites)
    mutants = read(">wild\nhpMKVaLAGT\n>A29W\nhpMKVwLAGT\n>K27W\nhpMWVaLAGT\n", "y.a2m")
    assert [changes_outside(family.sites, x) for x in mutants.records] == [[], ["A29W"], []]


@pytest.mark.parametrize(
    ("rows", "labels", "expected"),
    [
        ("0123", "group,visits\na,3\na,2\nb,1\nb,0\n", "aabb"),
        ("0123", "Visits of 2026\nGROUP,visits\na,3\na,2\nb,1\nb,0\n", "aabb"),
        ("0123", "group,id\na,3\na,2\nb,1\nb,0\n", "bbaa"),
        ("1234", '"",group\n4,a\n3,a\n2,b\n1,b\n', "bbaa"),
        ("7295", "code,group\n5,a\n9,a\n2,b\n7,b\n", "bbaa"),
        ("7295", "age,group\n7,a\n31,a\n40,b\n52,b\n", "aabb"),
        ("0123", '"",group\n1,a\n2,a\n3,b\n4,b\n', "numbers the rows from 1, and the data"),
        ("0123", "visits,group\n3,a\n2,a\n1,b\n0,b\n", "If those are ids, head it id"),
    ],
)
def test_labels_are_joined_on_numbers_only_if_those_are_ids(tmp_path, rows, labels, expected):
    (path := tmp_path / "labels.csv").write_text(labels)
    frame = pd.DataFrame(HAPLOTYPES, list(rows))
    if len(expected) == 4:
        assert "".join(load_data(frame, labels=path, label_column="group").labels) == expected
    else:
        with pytest.raises(InputError, match=expected):
            load_data(frame, labels=path, label_column="group")


@pytest.mark.parametrize(
    "text",
    [
        "010011\n110001\n",
        "\ufeffhaplotype\r\n010011\r\n\r\n110001\r\n",
        "2 6\nann   010011\nbo    110001\n",
        'id,bits\n"ann","010011"\n"bo","110001"\n',
    ],
)
def test_strings_of_digits_have_a_site_for_each(read, text):
    assert read(text, "x.txt").visible.tolist() == [[0, 1, 0, 0, 1, 1], [1, 1, 0, 0, 0, 1]]
    with pytest.raises(InputError, match=r"ragged.*leading zeros"):
        read(text.replace("010011", "10011"), "x.txt")


def test_one_column_of_numbers_is_no_string_of_digits(read):
    assert read("10\n11\n12\n", "x.txt", num_colours=13).visible.tolist() == [[10], [11], [12]]
    assert read("0.2500\n0.7500\n", "x.txt", threshold=0.5).visible.tolist() == [[0], [1]]

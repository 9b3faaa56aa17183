import gzip

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

import rbmjax
from rbmjax import InputError, analysis, load_data
from rbmjax.data import ALPHABETS, decode
from rbmjax.model import Potts
from rbmjax.modes.rows import reference_rows

SEQUENCES = ["ACDEF-", "-KLMNP", "WY--QR"]
CLEAN = ">a\nACDEF-\n>b\n-KLMNP\n>c\nWY--QR\n"
A2M = ">a\nAC..DEF-.\n>b\n-KgyLMNP.\n>c\nWY.s--QRt\n"
CLUSTAL = (
    "CLUSTAL W (1.83) multiple sequence alignment\n\n\n"
    "a    ACD 3\nb    -KL 2\nc    WY- 2\n      : \n\na    EF- 5\nb    MNP 5\nc    -QR 4\n      : \n"
)
STOCKHOLM = "# STOCKHOLM 1.0\n#=GF ID x\n\n{}\n#=GC SS_cons HHH\n//\n"


@pytest.fixture
def read(tmp_path):
    def read(name, text, **options):
        content = text.encode()
        (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith("gz") else content)
        return load_data(tmp_path / name, **options)

    return read


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("x.fasta", CLEAN),
        ("x.txt", "\ufeff\n" + CLEAN.replace("\n", " \r\n\r\n")),
        ("x.FA.gz", CLEAN.lower().replace("\n", "\r")),
        ("x.fasta", CLEAN.replace(">", ">>").replace("-", ".")),
        ("x.fasta", "My family\n;note\n>a one\nACD\nef-*\n> b\ttwo\n.kl MNP\n>c\nwy-\n-QR"),
        ("x.fasta", ">a\nacdEF-\n>b\n-klMNP\n>c\nwy--QR\n"),
        ("x.a2m", A2M),
        ("x.a2m", CLEAN.replace("-", ".")),
        ("x.fasta", A2M),
        ("x.fasta", A2M.replace(".", "")),
        ("x.a3m", "#6\t1\n>ss_pred\nCCHHHC\n" + A2M.replace(".", "") + "\0"),
        ("x.sto", STOCKHOLM.format("a ACD\nb .KL\n#=GR b PP 999\nc WY.\n\na EF.\nb MNP\nc .QR")),
        ("x.txt", STOCKHOLM.format("a AC..DEF-.\nb -KgyLMNP.\nc WY.s--QRt")),
        ("x.stk", STOCKHOLM.format("a AC-DEF-\nb -KGLMNP\nc WY---QR\n#=GC RF xx.xxxx")),
        ("x.a2m", A2M.replace(".", "-")),
        ("x.fasta", CLEAN.replace("F-", "F*").replace("NP", "NP*")),
        ("x.aln", CLEAN),
        ("x.aln", CLUSTAL),
        ("x.txt", CLUSTAL.replace("CLUSTAL W (1.83)", "MUSCLE (3.8)").replace("\n", "\r\n")),
        ("x.phy", " 3 6\na ACD\nb -KL\nc WY-\n\nEF-\nMNP\n-QR\n"),
        ("x.txt", "a  ACDEF-\nb  -KLMNP\nc  WY--QR\n"),
        ("x.psi", "a ACD\nb -KL\nc WY-\n\na EF-\nb MNP\nc -QR\n"),
    ],
)
def test_every_form_gives_the_same_alignment(read, name, text):
    data = read(name, text)
    assert (data.units, data.names.tolist()) == (Potts(21, ALPHABETS["protein"]), ["a", "b", "c"])
    assert decode(data.visible, "protein") == SEQUENCES
    assert data.visible[0].tolist() == [1, 2, 3, 4, 5, 0]


@pytest.mark.parametrize("name", ["x.aln", "x.txt"])
def test_sequences_may_stand_alone_on_their_lines(read, name):
    assert decode(read(name, "\n".join(SEQUENCES)).visible, "protein") == SEQUENCES
    with pytest.raises(InputError, match=r"record 3 \(3\) has 7 columns"):
        read(name, "\n".join(SEQUENCES) + "A")


def test_options_settle_insertions_and_the_alphabet(read):
    assert "insertions dropped" in str(read("x.a2m", A2M))
    assert decode(read("x.a2m", A2M, insertions="keep").visible, "protein")[1] == "-KGYLMNP-"
    assert read("x.fa", ">a\nAcE\n>b\nAdE", insertions="drop").visible.shape == (2, 2)
    bases = ">a\nACGTN\n>b\nacgt-\n"
    assert read("x.fa", bases).units.alphabet == "-ACGT"
    assert read("x.fa", bases.replace("T", "U").replace("t", "u")).units.alphabet == "-ACGU"
    assert read("x.fa", bases, alphabet="RNA").visible.tolist() == [[1, 2, 3, 4, 0]] * 2
    assert read("x.fa", bases, alphabet="protein").visible[0].tolist() == [1, 2, 6, 17, 12]
    assert read("x.fa", bases, num_colours=21).units.num_colours == 21
    assert read("x.fa", ">a\nHP-h", alphabet="-PH").visible.tolist() == [[2, 1, 0, 2]]


def test_unknown_letters_are_gaps_or_missing_and_are_counted(read):
    text = ">a\nAXDEFHIKLM\n>b\nBZDEFHIKL?"
    data = read("x.fa", text)
    assert decode(data.visible, "protein") == ["A-DEFHIKLM", "--DEFHIKL-"]
    assert "4 unknown letters (?, B, X, Z) read as gaps" in str(data)
    assert read("x.fa", text, missing="keep").known.sum(1).tolist() == [9, 7]


@pytest.mark.parametrize(
    ("name", "text", "options", "message"),
    [
        ("x.fa", CLEAN.replace("ACD", "AC"), {}, r"record 1 \(a\) has 5 columns, and record 2 \(b"),
        ("x.fa", ">a\nac-\n>b\nacd-\n>c\nacd-", {}, r"record 1 \(a\) has 3 columns"),
        ("x.fa", CLEAN + ">d\n", {}, r"record 4 \(d\) has 0 columns"),
        ("x.a3m", A2M.replace("WY", "W"), {}, r"record 3 \(c\) has 5 columns"),
        ("x.sto", STOCKHOLM.format("a AC\nb ACD\nc ACD"), {}, r"record 1 \(a\) has 2"),
        ("x.sto", STOCKHOLM.format("a AC\n#=GC RF xxx"), {}, "the reference line RF has 3"),
        ("x.sto", STOCKHOLM.format("a AC")[:-3], {}, "cut short"),
        ("x.sto", 2 * STOCKHOLM.format("a AC"), {}, "second alignment begins at line 7"),
        ("x.sto", STOCKHOLM.format("AC"), {}, "line 4 is not a name"),
        ("x.fa", "ACDE\n", {}, "holds no sequence"),
        ("x.a2m", CLEAN.lower().replace("-", "."), {}, "pass --insertions keep"),
        ("x.fa", CLEAN.replace("K", "7"), {}, r"record 2 \(b\), column 2 holds '7'"),
        ("x.fa", CLEAN.replace("-K", "–K"), {}, r"record 2 \(b\) holds a character that is not"),
        ("x.fa", CLEAN.replace("K", "X"), {"unknown": "refuse"}, "column 2 holds 'X'"),
        ("x.fa", CLEAN, {"alphabet": "dna"}, "not in the alphabet dna"),
        ("x.fa", CLEAN, {"alphabet": "ACGT"}, "a dash and two or more"),
        ("x.fa", CLEAN, {"num_colours": 2}, "has 21 colours, not 2"),
        ("x.fa", CLEAN, {"skip_rows": 1}, "no effect on an alignment"),
    ],
)
def test_a_bad_alignment_is_refused_with_its_cause(read, name, text, options, message):
    with pytest.raises(InputError, match=message):
        read(name, text, **options)


def test_written_sequences_read_back(tmp_path):
    rows = np.random.default_rng(0).integers(21, size=(30, 70))
    rbmjax.save_sequences(tmp_path / "x.fasta", rows, "protein")
    assert_array_equal(load_data(tmp_path / "x.fasta").visible, rows)


@pytest.mark.parametrize("identity", [0, 0.8, 0.9, 1])
def test_weights_count_the_rows_at_the_identity_or_above(identity):
    rng = np.random.default_rng(0)
    rows = rng.integers(21, size=(7, 70))[rng.integers(7, size=600)]
    rows = np.where(rng.random(rows.shape) < rng.uniform(0, 0.2, (600, 1)), 20, rows)
    agreeing = 70 - np.rint(70 * cdist(rows, rows, "hamming"))
    expected = 1 / (agreeing >= round(70 * identity)).sum(1)
    assert_allclose(analysis.sequence_weights(rows, identity), expected)


def test_weighted_reference_rows_repeat_none_if_enough_are_left():
    rows, weights = np.arange(6000)[:, None], np.resize([1, 0.2, 0.2], 6000)
    drawn = reference_rows(rows, weights)
    assert len(np.unique(drawn)) == len(drawn) > 2700
    assert_allclose((drawn % 3 == 0).mean(), 1 / 1.4, atol=0.01)


@pytest.mark.parametrize(
    ("name", "shape"), [("fn3.sto", (98, 117)), ("WW_domain_MSA.fasta", (17_233, 31))]
)
def test_public_families(public_data, name, shape):
    data = load_data(public_data / "proteins" / name)
    assert (data.visible.shape, data.units.num_colours) == (shape, 21)

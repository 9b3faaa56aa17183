"""VCF, HDF5, frames, sparse matrices, missing cells, and labels from a side file."""

import gzip
import sys

import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal

import rbmjax
from rbmjax import InputError, load_data
from tests.data.test_load import CLEAN, TABLES
from tests.jobs.test_train import SMALL


def vcf(*records):
    head = '##fileformat=VCFv4.2\n##FORMAT=<ID=GT,Number=1,Type=String,Description="">\n'
    lines = ["#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT ann bo"]
    lines += [f"7 {100 + n} . A G,T . . . GT {calls}" for n, calls in enumerate(records)]
    return head + "".join(line.replace(" ", "\t") + "\n" for line in lines)


GOOD = vcf("1|0 1|0", "0|0 1/1", "1|1 1|1", "1|0 0|1")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("x.vcf", GOOD.encode()),
        ("x.vcf.gz", gzip.compress(GOOD.encode(), mtime=0)),
        ("windows.vcf", ("\ufeff" + GOOD.replace("\n", "\r\n")).encode()),
    ],
    ids=["plain", "gzip", "windows"],
)
def test_a_phased_vcf_gives_haplotypes(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    data = load_data(tmp_path / name)
    assert_array_equal(data.visible, CLEAN)
    assert data.names.tolist() == ["ann_A", "ann_B", "bo_A", "bo_B"]


def test_a_haploid_sample_has_one_row(tmp_path):
    (tmp_path / "x.vcf").write_text(vcf("1 0|1", "0 .", "1 1|1"))
    data = load_data(tmp_path / "x.vcf", missing="keep")
    assert data.names.tolist() == ["ann", "bo_A", "bo_B"]
    assert data.known.sum(1).tolist() == [3, 2, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (vcf("0|0 0|1", "0|1 1/0"), "bo at 7:101 is not phased"),
        (vcf("0|. 0|1"), "ann_B at 7:100 is missing.*--missing"),
        (vcf("0|0 2|1"), "bo_A at 7:100 holds 2.*--colours 3"),
        (vcf("0|0 0|1", "1 0|1"), "ann at 7:101 changes its ploidy"),
        (vcf("0|0 0|1", "0|0"), "cannot be read as VCF after 7:100"),
        (vcf(), "no record"),
        ("0,1\n", "cannot be read as VCF"),
    ],
    ids=range(7),
)
def test_a_vcf_is_refused_with_the_place(tmp_path, text, message):
    (tmp_path / "x.vcf").write_text(text)
    with pytest.raises(InputError, match=message):
        load_data(tmp_path / "x.vcf")


def test_without_the_extra_a_vcf_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "cyvcf2", None)
    (tmp_path / "x.vcf").write_text(GOOD)
    with pytest.raises(InputError, match=r"\[vcf\]"):
        load_data(tmp_path / "x.vcf")


def test_the_public_vcf_and_panel(public_data):
    folder = public_data / "genomes"
    part = load_data(folder / "805_SNP_1000G_real_split1.vcf.gz").visible
    panel = next(folder.glob("*.panel"))
    whole = load_data(
        folder / "805_SNP_1000G_real.hapt.zip", labels=panel, label_column="super_pop"
    )
    assert part.shape == (2504, 805) and set(part.sum(1)) <= set(whole.visible.sum(1))
    assert (whole.labels == "AFR").sum() == 2 * 661
    with pytest.raises(InputError, match="shares no ids"):  # Though it has a line for each row.
        load_data(
            folder / "805_SNP_1000G_real_split1.vcf.gz", labels=panel, label_column="super_pop"
        )


def test_hdf5_with_labels_and_weights(tmp_path):
    with h5py.File(path := tmp_path / "x.h5", "w") as file:
        file.update(samples=CLEAN, labels=[b"a", b"b", b"a", b"c"], weights=[0, 0, 1.0, 0])
        file["other/rows"] = np.eye(2)
    data = load_data(path, only="a")
    assert (data.visible.tolist(), data.weights.tolist()) == ([CLEAN[0], CLEAN[2]], [0, 1])
    assert_array_equal(load_data(path, array="other/rows").visible, np.eye(2))
    run = rbmjax.train(path, tmp_path / "run", num_updates=1, method="cd", **SMALL)
    assert np.unique(run.data, axis=0).tolist() == [CLEAN[2]]

    with h5py.File(path, "a") as file:
        file.move("samples", "train")
    with pytest.raises(InputError, match="other/rows, train: choose one with --array"):
        load_data(path)
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(InputError, match="cannot be read as HDF5"):
        load_data(path)


@pytest.mark.parametrize("dtype", [int, bool, float, "Int64", "boolean", object, str, "category"])
def test_frames(dtype):
    frame = pd.DataFrame(CLEAN, columns=list("wxyz")).astype(dtype)
    frame.insert(0, "id", list("abcd"))
    frame["population"] = "EUR"
    for data in map(load_data, (frame, frame.set_index("id"))):
        assert_array_equal(data.visible, CLEAN)
        assert data.names.tolist() == list("abcd")
        assert "skipped 1 trailing text column" in str(data)


def test_a_gap_in_a_frame_is_named_by_its_index():
    frame = pd.DataFrame({"x": [1, 0], "y": pd.array([1, None], "Int64")}, ["ann", "bo"])
    with pytest.raises(InputError, match="row bo, column y is missing"):
        load_data(frame)


@pytest.mark.parametrize("kind", ["csr", "csc", "coo"])
def test_sparse_matrices(tmp_path, kind):
    matrix = scipy.sparse.coo_matrix(np.array(CLEAN, float)).asformat(kind)
    scipy.sparse.save_npz(tmp_path / "x.npz", matrix)
    for source in (matrix, tmp_path / "x.npz"):
        assert_array_equal(load_data(source).visible, CLEAN)
    with pytest.raises(InputError, match=r"holds 0\.5"):
        load_data(matrix / 2)


def test_missing_cells_are_settled_by_an_option_and_counted():
    holes = [[1, np.nan], [0, 1], [1, 1], [np.nan, 0]]
    with pytest.raises(InputError, match=r"row 1, column 2 .*--missing drop"):
        load_data(holes)
    dropped, filled = (load_data(holes, missing=x, labels=list("abcd")) for x in ("drop", "fill"))
    assert (dropped.visible.tolist(), dropped.labels.tolist()) == ([[0, 1], [1, 1]], ["b", "c"])
    assert "2 cells missing" in str(dropped) and "dropped 2 of 4 rows" in str(dropped)
    assert filled.visible.tolist() == [[1, 1], [0, 1], [1, 1], [1, 0]]


def test_a_job_says_what_it_read(tmp_path, capsys):
    (tmp_path / "x.csv").write_text(TABLES["header"])
    rbmjax.free_energies(rbmjax.from_spins(np.ones((4, 1)), np.ones(4), [0]), tmp_path / "x.csv")
    assert "4 rows x 4 binary columns; separated by commas; skipped 1" in capsys.readouterr().err


def labelled(tmp_path, text, **options):
    (tmp_path / "x.vcf").write_text(GOOD)
    (tmp_path / "y.txt").write_bytes(text.encode())
    return load_data(tmp_path / "x.vcf", labels=tmp_path / "y.txt", **options)


@pytest.mark.parametrize(
    ("text", "column"),
    [
        ("bo N\nann S\ncy N\n", None),
        ("\ufeffplace;id\r\nN;bo\r\n\r\nS;ann\r\n", None),
        ("id\tsex\tplace\t\t\nbo\tm\tN\nann\tf\tS\n", "place"),
        ("People, 2026\nid,sex,place\nbo,m,N\nann,f,S\n", "place"),
        ("bo_A,1,N\nbo_B,1,N\nann_A,2,S\nann_B,2,S\n", 3),
        ("n,place\n1,S\n2,S\n3,N\n4,N\n", "place"),
    ],
)
def test_labels_are_joined_by_id_or_by_position(tmp_path, text, column):
    assert labelled(tmp_path, text, label_column=column).labels.tolist() == list("SSNN")


def test_rows_without_a_label_are_kept_and_counted(tmp_path):
    data = labelled(tmp_path, 'id,place\nbo,"North, far"\n')
    assert data.labels.tolist() == ["no label"] * 2 + ["North, far"] * 2
    assert "none for 2 of the rows" in str(data)


@pytest.mark.parametrize(
    ("text", "column", "message"),
    [
        ("id,sex,place\nbo,m,N\n", None, "columns id, sex, place: .*--label-column"),
        ("id,sex\nbo,m\n", "place", "no column place"),
        ("bo,N\nbo,S\n", None, "gives bo two labels"),
        ("cy,N\ndi,S\n", 2, "shares no ids"),
        ("w,S\nx,S\ny,N\nz,N\n", 2, "lists z and the like"),
    ],
)
def test_ambiguous_labels_are_refused(tmp_path, text, column, message):
    with pytest.raises(InputError, match=message):
        labelled(tmp_path, text, label_column=column)

"""A format that rbmjax has never seen, written with its public names alone."""

import gzip
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import rbmjax
from rbmjax import InputError, load_data
from rbmjax.cli import main
from rbmjax.data import Format, Matrix, formats, register_format

MAGIC = b"HEXROWS\n"


def read_hexadecimal(file, skip_rows=0):
    """After the magic, each line is a name and the row's bits in hexadecimal."""
    lines = [line.split() for line in file.text.splitlines()[1 + skip_rows :]]
    bits = [np.unpackbits(np.frombuffer(bytes.fromhex(row), np.uint8)) for _, row in lines]
    return Matrix(np.array(bits), ("hexadecimal",), names=[name for name, _ in lines])


HEXADECIMAL = Format(
    "hexadecimal rows",
    read_hexadecimal,
    suffixes=(".hex",),
    recognise=lambda content: content.startswith(MAGIC),
    options=("skip_rows",),
)


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setattr(formats, "_registered", [])  # Other tests must not see it.
    register_format(HEXADECIMAL)


@pytest.fixture
def path(rows, tmp_path):
    lines = (f"r{n} {np.packbits(row).tobytes().hex()}\n" for n, row in enumerate(rows))
    (tmp_path / "x.HEX").write_bytes(MAGIC + "".join(lines).encode())
    return tmp_path / "x.HEX"


def test_it_is_read_by_its_suffix_or_its_content_and_unpacked(rows, path):
    path.with_name("x.hex.gz").write_bytes(gzip.compress(path.read_bytes()))
    path.with_name("x.txt").write_bytes(path.read_bytes())
    with zipfile.ZipFile(path.with_name("x.zip"), "w") as archive:
        archive.write(path.with_name("x.hex.gz"), "folder/x.hex.gz")
    for name in ("x.HEX", "x.hex.gz", "x.txt", "x.zip"):
        data = load_data(path.with_name(name))
        assert_array_equal(data.visible, rows)
        assert (data.names[-1], data.notes) == ("r299", ("hexadecimal",))


def test_it_gets_its_own_options_and_those_of_all_formats(rows, path):
    assert_array_equal(load_data(path, skip_rows=7).visible, rows[7:])
    path.with_name("labels.txt").write_text("r5,a\nr2,a\nr3,b\n")
    chosen = load_data(path, labels=path.with_name("labels.txt"), only="a")
    assert_array_equal(chosen.visible, rows[[2, 5]])
    with pytest.raises(InputError, match="--skip-columns would have no effect on hexadecimal"):
        load_data(path, skip_columns=1)
    path.write_bytes(MAGIC + b"r0 xyz\n")
    with pytest.raises(InputError, match=r"^x\.HEX: it cannot be read as \.hex: non-hexadecimal"):
        load_data(path)


def test_training_and_the_commands_read_it(rows, path):
    small = {"num_hidden": 4, "num_chains": 53, "batch_size": 32, "method": "pcd"}
    quiet = {"progress": False, "check": False, "mixing": False}
    run = rbmjax.train(path, path.with_name("run"), num_updates=1, **small, **quiet)
    assert_array_equal(run.data, rows[run.rows["index"]])
    assert run.rows["names"][0] == "r0"
    assert main(["convert", str(path), str(path.with_name("x.npy")), "--skip-rows=2"]) == 0
    assert_array_equal(np.load(path.with_name("x.npy")), rows[2:])


def test_an_installed_package_gives_it_without_a_call(rows, path, monkeypatch):
    (info := path.with_name("hexrows-1.dist-info")).mkdir()
    (info / "METADATA").write_text("Name: hexrows\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[rbmjax.formats]\nhex = {__name__}:HEXADECIMAL\n")
    monkeypatch.syspath_prepend(path.parent)
    # As in a fresh process.
    monkeypatch.setattr(formats, "_registered", [])
    monkeypatch.setattr(formats, "_installed", formats._installed.__wrapped__)
    assert_array_equal(load_data(path).visible, rows)


def test_it_may_take_over_a_suffix(tmp_path):
    (tmp_path / "x.xlsx").write_bytes(b"anything")
    for value in (0, 1):  # As when a notebook's cell is changed and run again.
        register_format(Format("sheets", lambda file, x=value: Matrix([[x]]), (".xlsx",)))
        assert load_data(tmp_path / "x.xlsx").visible.tolist() == [[value]]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({}, "needs suffixes"),
        ({"suffixes": ".hex"}, "a tuple"),
        ({"suffixes": ("hex",)}, "a tuple"),
        ({"suffixes": (".hex.gz",)}, "unpacked first"),
        ({"suffixes": (".hex",), "options": ("sheet",)}, "one of array.*not 'sheet'"),
    ],
)
def test_a_format_that_could_not_work_is_refused(fields, message):
    with pytest.raises(InputError, match=message):
        register_format(Format("wrong", read_hexadecimal, **fields))


def test_names_that_do_not_fit_the_rows_are_refused(path):
    register_format(Format("short", lambda file: Matrix(np.eye(2), names=["a"]), (".hex",)))
    with pytest.raises(InputError, match="2 rows need as many names"):
        load_data(path)

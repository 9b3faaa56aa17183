"""Files that claim or expand to too much, and pickles. Each is refused, in little memory."""

import gzip
import io
import pickle
import tracemalloc
import zipfile

import h5py
import numpy as np
import pytest
from numpy.lib import format as npy

from rbmjax import InputError, load_data, load_model
from rbmjax.data.formats import limits
from rbmjax.storage.arrays import read_array


def claim(shape):
    file = io.BytesIO()
    npy.write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": shape})
    return file.getvalue() + bytes(64)


def zipped(path, name, content):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)


def hollow(path, name):
    with h5py.File(path, "w") as file:
        file["model_type" if "update" in name else "note"] = "BBRBM"
        for part in name.split():
            file.create_dataset(part, (10**5, 10**5), "f4", chunks=True)


def sparse(path, shape, indices):
    np.savez(path, format="csr", shape=shape, data=[1], indices=indices, indptr=[0, 1])


LARGE = bytes(30 * 10**6)
FILES = {
    "x.npy": (lambda path: path.write_bytes(claim((10**6, 10**6))), "header gives the shape"),
    "x.npz": (lambda path: zipped(path, "x.npy", claim((10**9, 1))), "header gives the shape"),
    "zeros.npz": (lambda path: zipped(path, "x.npy", LARGE), "would expand"),
    "x.zip": (lambda path: zipped(path, "x.csv", LARGE), "would expand"),
    "x.csv.gz": (lambda path: path.write_bytes(gzip.compress(LARGE) * 4), "would expand"),
    "x.h5": (lambda path: hollow(path, "samples"), "would expand"),
    "wide.npz": (lambda path: sparse(path, (1, 10**12), [0]), "would expand"),
    "outside.npz": (lambda path: sparse(path, (1, 3), [10**8]), "cannot be read"),
    "model.npz": (lambda path: zipped(path, "weights.npy", claim((10**9, 9))), "header gives"),
    "model.h5": (
        lambda path: hollow(path, "update_1/weight_matrix update_1/vbias update_1/hbias"),
        "would expand",
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_too_much_is_refused_before_it_is_held(tmp_path, monkeypatch, name):
    monkeypatch.setattr(limits, "ALWAYS_ALLOWED", 10**6)
    make, message = FILES[name]
    make(tmp_path / name)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=message):
            (load_model if name.startswith("model") else load_data)(tmp_path / name)
        assert tracemalloc.get_traced_memory()[1] < len(LARGE)
    finally:
        tracemalloc.stop()


def test_the_limit_can_be_moved(tmp_path, monkeypatch):
    np.savez_compressed(tmp_path / "x.npz", np.zeros((1000, 1000)))
    assert load_data(tmp_path / "x.npz").visible.shape == (1000, 1000)
    monkeypatch.setenv("RBMJAX_MAX_GIGABYTES", "0.001")
    with pytest.raises(InputError, match=r"more than 0\.001 GB.*RBMJAX_MAX_GIGABYTES"):
        load_data(tmp_path / "x.npz")


def test_hdf5_reads_no_other_file(tmp_path):
    (tmp_path / "other").write_bytes(bytes(4))
    with h5py.File(tmp_path / "x.h5", "w") as file:
        file.create_dataset("samples", (2, 2), "u1", external=[(str(tmp_path / "other"), 0, 4)])
    with pytest.raises(InputError, match="lies in other files"):
        load_data(tmp_path / "x.h5")


def test_nothing_is_unpickled(tmp_path):
    class Touch:
        def __reduce__(self):
            return (tmp_path / "touched").touch, ()

    objects = np.array([[Touch()]])
    np.save(tmp_path / "x.npy", objects)
    np.savez(tmp_path / "x.npz", weights=objects)
    for name in ("x.pkl", "pickle.npy", "pickle.npz"):
        (tmp_path / name).write_bytes(pickle.dumps(objects))
    readers = load_data, load_model, read_array, lambda path: load_data([[1]], labels=path)
    for path in list(tmp_path.iterdir()):
        for read in readers:
            with pytest.raises(InputError):
                read(path)
    assert not (tmp_path / "touched").exists()

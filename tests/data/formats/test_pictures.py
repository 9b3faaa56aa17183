import gzip
import hashlib
import http.server
import struct
import threading
from functools import partial

import numpy as np
import pooch
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy.io import loadmat

from experiments.regimes.faces import export_olivetti
from rbmjax import InputError, load_data
from rbmjax.data import mnist

GREY = np.kron([[20, 230], [230, 90], [160, 20]], np.ones((8, 8))).astype(np.uint8)
BITS = (GREY > 127).ravel()


def upright_by_exif(path):
    exif = Image.Exif()
    exif[0x0112] = 6  # To be turned clockwise.
    Image.fromarray(np.rot90(GREY)).save(path, exif=exif, quality=95)


SAVERS = {
    "grey.png": lambda path: Image.fromarray(GREY).save(path),
    "colour.BMP": lambda path: Image.fromarray(GREY).convert("RGB").save(path),
    "palette.gif": lambda path: Image.fromarray(GREY).save(path),
    "deep.png": lambda path: Image.fromarray(GREY.astype(np.uint16) * 257).save(path),
    "deep.pgm": lambda path: Image.fromarray(GREY.astype(np.int32) * 257).save(path),
    "bits.pbm": lambda path: Image.fromarray(GREY > 127).save(path),
    "ink.png": lambda path: Image.fromarray(np.dstack([0 * GREY, 255 - GREY])).save(path),
    "photo.jpg": upright_by_exif,
}


@pytest.mark.parametrize("name", SAVERS)
def test_pictures_as_people_save_them(tmp_path, name):
    SAVERS[name](tmp_path / name)
    for source in (tmp_path, tmp_path / name):
        data = load_data(source)
        assert data.image_shape == (24, 16)
        assert_array_equal(data.visible, [BITS])


def test_a_folder_is_resized_labelled_and_says_what_it_skips(tmp_path):
    for name, grey in [("cat/a.png", GREY), ("dog/b.png", 255 - np.kron(GREY, [[1, 1], [1, 1]]))]:
        (tmp_path / name).parent.mkdir()
        Image.fromarray(grey.astype(np.uint8)).save(tmp_path / name)
    for name in ("notes.txt", ".DS_Store", "cat/._a.png"):
        (tmp_path / name).write_text("no picture")
    with pytest.raises(InputError, match=r"a\.png is 24 x 16 and .*b\.png is 48 x 32: pass --size"):
        load_data(tmp_path)
    data = load_data(tmp_path, size=(3, 2))
    assert_array_equal(data.visible, [[0, 1, 1, 0, 1, 0], [1, 0, 0, 1, 0, 1]])
    assert data.labels.tolist() == ["cat", "dog"]
    assert "skipped 1 of other types, such as notes.txt" in str(data)
    assert_array_equal(load_data(tmp_path, size=(3, 2), only="dog").visible, data.visible[1:])


def test_other_proportions_are_cropped_around_the_centre():
    wide = np.pad(GREY, [(0, 0), (4, 4)], "edge")  # The filter reaches a little past the crop.
    wide = np.pad(wide, [(0, 0), (40, 40)], constant_values=255)[None]
    assert_array_equal(load_data(wide, size=(3, 2), threshold=0.5).visible, [[0, 1, 1, 0, 1, 0]])
    flat = load_data(GREY.reshape(1, -1), image_shape=(24, 16), size=(3, 2), threshold=0.5)
    assert_array_equal(flat.visible, [[0, 1, 1, 0, 1, 0]])


def test_a_damaged_picture_and_an_empty_folder_are_named(tmp_path):
    with pytest.raises(InputError, match="no pictures in it"):
        load_data(tmp_path)
    Image.fromarray(GREY).save(tmp_path / "cut.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "cut.png").read_bytes()[:60])
    with pytest.raises(InputError, match=r"cut\.png cannot be read as a picture"):
        load_data(tmp_path)


def test_grey_levels_are_drawn_with_their_probabilities():
    grey = np.tile(np.uint8([0, 51, 204, 255]), (5000, 1))
    first, again, other = (load_data(grey, draw=True, seed=seed).visible for seed in (1, 1, 2))
    assert_allclose(first.mean(0), [0, 0.2, 0.8, 1], rtol=0.08)
    assert_array_equal(first, again)
    assert not np.array_equal(first, other)


def test_the_olivetti_faces(tmp_path, public_data):
    grey = loadmat(public_data / "faces/olivettifaces.mat")["faces"].T.reshape(400, 64, 64).mT
    folder = export_olivetti(tmp_path)
    assert_array_equal(load_data(folder).visible, grey.reshape(400, -1) > 127)
    small = load_data(folder, size=32, only=["00", "07"])
    halved = grey.reshape(40, 10, 32, 2, 32, 2).mean((3, 5))[[0, 7]].reshape(20, -1)
    assert small.image_shape == (32, 32)
    assert (small.visible == (halved > 127)).mean() > 0.96


def idx(array):
    return b"\0\0\x08" + struct.pack(f">B{array.ndim}I", array.ndim, *array.shape) + array.tobytes()


LABELS = np.uint8([7, 1, 7, 0])
LABEL_FILES = {
    "y.txt": lambda path: path.write_bytes(b'\xef\xbb\xbfdigit\r\n7\r\n"1"\r\n7 \r\n0\r\n\r\n'),
    "y.csv": lambda path: np.savetxt(path, LABELS),
    "y.npy": lambda path: np.save(path, LABELS[:, None].astype(float)),
    "y.npz": lambda path: np.savez(path, x=np.eye(4), labels=LABELS),
    "y-idx1-ubyte.gz": lambda path: path.write_bytes(gzip.compress(idx(LABELS))),
}


@pytest.mark.parametrize("name", LABEL_FILES)
def test_subsets_by_label(tmp_path, name):
    LABEL_FILES[name](tmp_path / name)
    data = load_data(np.eye(4), labels=tmp_path / name, only=[0, "7"])
    assert_array_equal(data.visible, np.eye(4)[[0, 2, 3]])
    assert data.labels.tolist() == ["7", "7", "0"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"only": 1}, "needs labels"),
        ({"labels": [1, 2, 3]}, "4 rows need as many labels"),
        ({"labels": LABELS, "only": [1, 2]}, "no row has the label 2. These exist: 0, 1, 7"),
        ({"size": 2}, "--image-shape"),
        ({"size": 0}, "an image's size"),
        ({"image_shape": (3, 3)}, "4 values, not 3 x 3"),
        ({"draw": True, "threshold": 0.5}, "take no threshold"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        load_data(np.eye(4), **options)


def test_missing_cells_are_marked_where_they_are_allowed(tmp_path):
    (tmp_path / "x.csv").write_text("a,b,c\n1,,-1\nNA,-1,\n")
    data = load_data(tmp_path / "x.csv", missing="keep")
    assert_array_equal(data.known, [[1, 0, 1], [0, 1, 0]])
    assert_array_equal(data.visible[data.known], [1, 0, 0])
    with pytest.raises(InputError, match="has missing cells"):
        load_data(data)


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A server on loopback, with a tiny test set whose checksums are taken as the right ones."""
    served = tmp_path / "served"
    served.mkdir()
    for kind, array in [("images-idx3", np.array([GREY] * 4)), ("labels-idx1", LABELS)]:
        name, content = f"t10k-{kind}-ubyte.gz", gzip.compress(idx(array))
        (served / name).write_bytes(content)
        monkeypatch.setitem(mnist.CHECKSUMS, name, f"md5:{hashlib.md5(content).hexdigest()}")
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=served)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("RBMJAX_MNIST_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("RBMJAX_DATA", raising=False)
        monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / "cache")
        yield served
        server.shutdown()


def test_mnist_is_downloaded_once(mirror):
    assert_array_equal(load_data("mnist-test", only=7).visible, [BITS] * 2)
    for file in mirror.iterdir():
        file.unlink()
    assert load_data("mnist-test").labels.tolist() == ["7", "1", "7", "0"]


@pytest.mark.parametrize(("name", "cause"), [("mnist-test", "MD5 hash"), ("mnist", "404")])
def test_a_wrong_or_missing_download_is_not_kept(mirror, tmp_path, name, cause):
    (mirror / "t10k-images-idx3-ubyte.gz").write_bytes(gzip.compress(idx(0 * GREY[None])))
    with pytest.raises(OSError, match=f"RBMJAX_DATA.*{cause}"):
        load_data(name)
    assert not any((tmp_path / "cache/mnist").iterdir())


def test_mnist_is_read_from_rbmjax_data_first(mirror, tmp_path, monkeypatch):
    monkeypatch.setenv("RBMJAX_DATA", str(mirror))
    assert load_data("mnist-test").image_shape == (24, 16)
    assert not (tmp_path / "cache").exists()


def test_the_checksums_are_those_of_the_real_files(public_data):
    # Copies of the training images are often compressed again, so they are left out.
    for name, checksum in list(mnist.CHECKSUMS.items())[1:]:
        assert checksum == f"md5:{pooch.file_hash(public_data / 'mnist' / name, 'md5')}"
    assert load_data("mnist", only=[0, 1]).visible.shape == (12_665, 784)

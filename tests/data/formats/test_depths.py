"""Pictures that Pillow hands over as they are stored, and not as a viewer shows them."""

import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from rbmjax import InputError, load_data

WHITE = np.array([[0, 1, 1], [0, 0, 1]], bool)


def tiff(data, bits, tags):
    tags = {
        256: 3,
        257: 2,
        258: bits,
        259: 1,
        262: 1,
        273: 8,
        277: 1,
        278: 2,
        279: len(data),
    } | tags
    entries = [struct.pack("<HHIHH", tag, 3, 1, x, 0) for tag, x in sorted(tags.items())]
    head = b"II*\0" + struct.pack("<I", 8 + len(data))
    return b"".join([head, data, struct.pack("<H", len(tags)), *entries, bytes(4)])


def png(rows, bits, kind, clear):
    def chunk(name, data):
        return (
            struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))
        )

    chunks = {
        b"IHDR": struct.pack(">IIBBBBB", 3, 2, bits, kind, 0, 0, 0),
        b"tRNS": np.array(clear, ">u2").tobytes(),
        b"IDAT": zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows)),
        b"IEND": b"",
    }
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunk(*x) for x in chunks.items())


def lying_down(kind, dtype):
    (exif := Image.Exif())[274] = 6
    image = Image.fromarray(np.rot90(WHITE * np.iinfo(dtype).max).astype(dtype))
    image.save(file := io.BytesIO(), kind, exif=exif)
    return file.getvalue()


def wide(level, order="<"):
    return (WHITE * level).astype(f"{order}u2")


PICTURES = {
    "turned.png": lying_down("PNG", np.uint8),
    "turned.tif": lying_down("TIFF", np.uint8),
    "turned16.tif": lying_down("TIFF", np.uint16),
    "inverted.tif": tiff(np.uint8(~WHITE * 255).tobytes(), 8, {262: 0}),
    "inverted16.tif": tiff((65535 - wide(65535)).tobytes(), 16, {262: 0}),
    "packed12.tif": tiff(np.packbits(WHITE.repeat(12, 1), axis=1).tobytes(), 12, {}),
    "stated12.tif": tiff(wide(4095).tobytes(), 16, {281: 4095}),
    "stated12.pgm": b"P5 3 2 4095\n" + wide(4095, ">").tobytes(),
    "clear2.png": png(np.packbits(np.dstack([WHITE & False, WHITE]).reshape(2, 6), 1), 2, 0, 1),
    "clear8.png": png(np.uint8(9 * WHITE), 8, 0, 9),
    "clear16.png": png(wide(1000, ">"), 16, 0, 1000),
    "clear48.png": png(wide(1000, ">").repeat(3, 1), 16, 2, [1000] * 3),
}


@pytest.mark.parametrize("name", PICTURES)
def test_a_picture_is_read_as_it_is_shown(tmp_path, name):
    (tmp_path / name).write_bytes(PICTURES[name])
    data = load_data(tmp_path)
    assert (data.image_shape, data.visible[0].tolist()) == ((2, 3), WHITE.ravel().tolist())


def test_twelve_bits_that_pass_for_sixteen_are_not_read_as_black(tmp_path):
    Image.fromarray(wide(4000)).save(tmp_path / "x.png")
    with pytest.raises(InputError, match=r"12 of the 16 bits.*--threshold 0\.03125"):
        load_data(tmp_path)
    assert load_data(tmp_path, threshold=0.03125).visible[0].tolist() == WHITE.ravel().tolist()

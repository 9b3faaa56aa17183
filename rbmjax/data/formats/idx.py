"""IDX, the format of MNIST, with entries of one byte."""

import math
import struct

import numpy as np

from rbmjax.core.errors import InputError
from rbmjax.data.formats.format import DataFile, Format, Matrix

_MAGIC = b"\0\0\x08"  # Two zero bytes, then the code of unsigned bytes.


def read_entries(file: DataFile) -> np.ndarray:
    """After the magic come the number of axes, their big-endian lengths, and the entries."""
    content = file.content
    start = 4 + 4 * int.from_bytes(content[3:4])
    if len(content) < start:
        raise InputError("the IDX header is cut short")
    shape = struct.unpack(f">{content[3]}I", content[4:start])
    if math.prod(shape) != len(content) - start:
        raise InputError(
            f"the IDX header gives the shape {shape}, but {len(content) - start:,} bytes follow"
        )
    return np.frombuffer(content, np.uint8, offset=start).reshape(shape)


FORMAT = Format(
    "IDX",
    lambda file: Matrix(read_entries(file), is_grey=True),
    recognise=lambda content: content.startswith(_MAGIC),
    read_labels=read_entries,
)

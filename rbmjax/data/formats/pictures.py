"""Read a picture or a folder of them as grey levels, and resize images."""

import io
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from rbmjax.core.errors import InputError
from rbmjax.core.memory import require_memory
from rbmjax.data.formats.format import DataFile, Format, Matrix

SUFFIXES = ".png", ".jpg", ".jpeg", ".pgm", ".pbm", ".ppm", ".bmp", ".gif", ".tif", ".tiff", ".webp"

Size = tuple[int, int]
"""Height and width."""


def _read_one(file: DataFile, size: Size | None = None) -> Matrix:
    _check_memory(1, size)
    grey = _read_grey(file.name, file.content, size)
    return Matrix(grey[None], names=np.array([file.name]), is_grey=True)


def read_folder(root: Path, size: Size | None = None) -> Matrix:
    """All pictures under a folder in the order of their paths, and their labels.

    A label is the name of the subfolder. There are none unless every picture lies in one.
    """
    found = sorted(x for x in root.rglob("*") if x.is_file())
    # Systems and file managers leave hidden files in every folder.
    names = [x.relative_to(root) for x in found]
    names = [x for x in names if not any(part.startswith(".") for part in x.parts)]
    pictures = [name for name in names if name.suffix.lower() in SUFFIXES]
    if not pictures:
        raise InputError(f"it is a folder with no pictures in it ({', '.join(SUFFIXES)})")
    _check_memory(len(pictures), size)
    images: list[np.ndarray] = []
    for name in pictures:
        images.append(_read_grey(str(name), (root / name).read_bytes(), size))
        if images[-1].shape != images[0].shape:
            first, last = (" x ".join(map(str, images[n].shape)) for n in (0, -1))
            raise InputError(f"{pictures[0]} is {first} and {name} is {last}: pass --size")
    others = sorted(set(names) - set(pictures))
    notes = [f"skipped {len(others):,} of other types, such as {others[0]}"] if others else []
    has_labels = all(len(name.parts) > 1 for name in pictures)
    labels = np.array([name.parts[0] for name in pictures]) if has_labels else None
    paths = np.array([name.as_posix() for name in pictures])
    return Matrix(np.array(images), tuple(notes), names=paths, labels=labels, is_grey=True)


def as_size(size: int | Sequence[int] | None) -> Size | None:
    if size is None:
        return None
    sides = np.ravel(size)
    if len(sides) not in (1, 2) or sides.dtype.kind not in "iu" or sides.min() < 1:
        raise InputError(f"an image's size is its side, or its height and width, not {size}")
    return int(sides[0]), int(sides[-1])


def as_images(matrix: Matrix, shape: Size | None, size: Size | None) -> Matrix:
    """Give flat rows their `shape`, and bring images to `size`."""
    values, notes = matrix.values, matrix.notes
    if shape is not None:
        if values[0].size != shape[0] * shape[1]:
            raise InputError(
                f"its rows have {values[0].size:,} values, not {shape[0]} x {shape[1]}"
            )
        values = values.reshape(-1, *shape)
    if size is not None and values.shape[1:] != size:
        if values.ndim != 3:
            raise InputError("only grey images can be resized: give flat rows their --image-shape")
        _check_memory(len(values), size)
        values = np.array([resize(image, size) for image in values])
    if values.ndim > 2:
        sides = " x ".join(map(str, values.shape[1:]))
        notes += (f"samples {'resized to' if size else 'of shape'} {sides} flattened",)
    return replace(matrix, values=values, notes=notes)


def resize(grey: np.ndarray, size: Size) -> np.ndarray:
    """One image, cropped around its centre to the new proportions and scaled. Its type is kept."""
    image = Image.fromarray(grey.astype(np.float32))
    values = np.asarray(ImageOps.fit(image, size[::-1], Image.Resampling.BILINEAR))
    values = np.clip(values, grey.min(), grey.max())  # Rounding may overshoot white.
    return (values if grey.dtype.kind == "f" else np.rint(values)).astype(grey.dtype)


def _check_memory(count: int, size: Size | None) -> None:
    if size is not None:
        # A few bytes for each pixel, and more for those of the image in hand.
        needed, what = (4 * count + 16) * size[0] * size[1], f"images of {size[0]:,} x {size[1]:,}"
        require_memory(needed, what, "lower --size", InputError, on_host=True)


def _read_grey(name: str, content: bytes, size: Size | None) -> np.ndarray:
    try:
        grey = _decode(content)
        return grey if size is None else resize(grey, size)
    except UnidentifiedImageError as error:
        raise InputError(f"{name} cannot be read as a picture: it is of no known type") from error
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"{name} cannot be read as a picture: {error}") from error


def _decode(content: bytes) -> np.ndarray:
    """As a viewer shows it: upright, and with white behind what is transparent."""
    with Image.open(io.BytesIO(content)) as file:
        # An MPO is a photo with its preview.
        if getattr(file, "n_frames", 1) > 1 and file.format != "MPO":
            raise ValueError("it holds several frames: save each as a file")
        image = ImageOps.exif_transpose(file)
    if image.mode == "F":
        raise ValueError("its floating-point values have no fixed white: save it as .npy")
    if image.mode.startswith("I"):  # Pillow would clip 16 bits, not scale them.
        return np.rint(np.clip(np.asarray(image), 0, 65535) / 257).astype(np.uint8)
    white = Image.new("RGBA", image.size, "white")
    return np.asarray(Image.alpha_composite(white, image.convert("RGBA")).convert("L"))


FORMAT = Format("a picture", _read_one, SUFFIXES, options=("size",))

"""Read a picture or a folder of them as grey levels, and resize images."""

import io
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError
from PIL.ExifTags import Base as Tag

from rbmjax.core.errors import InputError
from rbmjax.core.memory import require_memory
from rbmjax.data.formats.format import DataFile, Format, Matrix

SUFFIXES = ".png", ".jpg", ".jpeg", ".pgm", ".pbm", ".ppm", ".bmp", ".gif", ".tif", ".tiff", ".webp"

Size = tuple[int, int]
"""Height and width."""

_MOST_OF_14_BITS = 2**14
_TO_EIGHT_BITS: dict[Any, Callable] = {
    "L;2": lambda level: 85 * level if level < 4 else level,
    "L;4": lambda level: 17 * level if level < 16 else level,
    "RGB;16B": lambda colour: tuple(level >> 8 for level in colour),
}


def _read_one(file: DataFile, size: Size | None = None) -> Matrix:
    _check_memory(1, size)
    grey = _read_grey(file.name, file.content, size)
    return Matrix(_stack([grey]), names=np.array([file.name]), is_grey=True)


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
    return Matrix(_stack(images), tuple(notes), names=paths, labels=labels, is_grey=True)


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
        matrix = replace(matrix, sites=None)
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
    """As a viewer shows it: upright, with white behind what is transparent, in 8 or 16 bits."""
    with Image.open(io.BytesIO(content)) as file:
        # An MPO is a photo with its preview.
        if getattr(file, "n_frames", 1) > 1 and file.format != "MPO":
            raise ValueError("it holds several frames: save each as a file")
        tags = dict(getattr(file, "tag_v2", {}))  # Of a TIFF.
        stored = file.tile[0][3] if file.format == "PNG" else None
        image = ImageOps.exif_transpose(file)
    if image.mode == "F":
        raise ValueError("its floating-point values have no fixed white: save it as .npy")
    clear = image.info.get("transparency")
    if image.mode.startswith("I"):  # Pillow leaves these as they are stored.
        values, bits = np.asarray(image), min(np.max(tags.get(Tag.BitsPerSample, 16)), 16)
        stated = int(np.max(tags.get(Tag.MaxSampleValue, 0)))
        is_depth = stated in [2**n - 1 for n in range(9, 16)] and values.max() <= stated
        levels = np.clip(values / (stated if is_depth else 2**bits - 1), 0, 1)
        levels = 1 - levels if tags.get(Tag.PhotometricInterpretation) == 0 else levels
        return np.rint(65535 * np.where(values == clear, 1, levels)).astype(np.uint16)
    if clear is not None and stored in _TO_EIGHT_BITS:  # Pillow scales the pixels, but not this.
        image.info["transparency"] = _TO_EIGHT_BITS[stored](clear)
    white = Image.new("RGBA", image.size, "white")
    return np.asarray(Image.alpha_composite(white, image.convert("RGBA")).convert("L"))


def _stack(images: list[np.ndarray]) -> np.ndarray:
    """In 8 bits, unless all have 16 and use so few of them that `default_threshold` must know."""
    if all(x.dtype == np.uint16 and x.max() < _MOST_OF_14_BITS for x in images):
        return np.array(images)
    return np.array([x if x.dtype == np.uint8 else np.rint(x / 257).astype("u1") for x in images])


def default_threshold(grey: np.ndarray) -> float:
    """Half of white. Cameras put 10 to 14 bits into files of 16, which do not say so."""
    if grey.dtype == np.uint16 and 1 < (top := int(grey.max())) < _MOST_OF_14_BITS:
        bits = top.bit_length()
        raise InputError(
            f"its brightest pixel is {top:,} of 65,535, so all would be black. If only {bits} of "
            f"the 16 bits are used, pass --threshold {2.0 ** (bits - 17)}"
        )
    return 0.5


FORMAT = Format("a picture", _read_one, SUFFIXES, options=("size",))

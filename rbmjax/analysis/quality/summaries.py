"""What the scores compare two sets of states by. Each is computed block by block, on the host."""

import gzip
import itertools
import math

import numpy as np

from rbmjax.model import Units

_BLOCK = 1024  # Rows or features at a time.
_LARGEST_SPECTRUM = 4096


def means(units: Units, rows: np.ndarray) -> np.ndarray:
    """Of the embedding, of shape (sites, colours or 1)."""
    total = sum(_embed(units, rows[block]).sum(0, dtype=float) for block in _slices(len(rows)))
    return np.reshape(total, (rows.shape[1], -1)) / len(rows)


def covariance_error(units: Units, first: np.ndarray, second: np.ndarray) -> float:
    """The mean squared difference of the covariances between sites i < j."""
    width, total, count = math.prod(units.site_shape), 0.0, 0

    def covariance(rows: np.ndarray, left: slice, right: slice) -> np.ndarray:
        x, y = (_embed(units, rows[:, sites]) for sites in (left, right))
        return (x - x.mean(0)).T @ y / len(rows)

    for pair in itertools.combinations_with_replacement(_site_slices(units, first), 2):
        i, j = (np.repeat(np.arange(first.shape[1])[sites], width) for sites in pair)
        difference = (covariance(first, *pair) - covariance(second, *pair))[i[:, None] < j]
        total, count = (
            total + float(np.square(difference).sum(dtype=float)),
            count + difference.size,
        )
    return total / max(count, 1)


def variable_features(units: Units, rows: np.ndarray, count: int) -> np.ndarray:
    """The sites that vary most, each with the value of it that does, as (2, count) integers."""
    mean = means(units, rows)
    variance = mean * (1 - mean)
    sites = np.argsort(-variance.sum(1), kind="stable")[:count]
    return np.array([sites, variance[sites].argmax(1) + (units.site_shape == ())])


def third_moments(rows: np.ndarray, features: np.ndarray) -> np.ndarray:
    """The connected ones of all triples i < j < k of `variable_features`."""
    x = (rows[:, features[0]] == features[1]).astype(np.float32)
    x -= x.mean(0)
    moments = np.array([(x.T * column) @ x for column in x.T]) / len(x)
    i, j, k = np.indices(moments.shape)
    return moments[(i < j) & (j < k)]


def singular_values(units: Units, rows: np.ndarray) -> np.ndarray:
    """Of the embedding over √rows. With more than 4,096 features, only as many rows are used."""
    if rows.shape[1] * math.prod(units.site_shape) <= min(len(rows), _LARGEST_SPECTRUM):
        parts = (_embed(units, rows[block]).T for block in _slices(len(rows)))
    else:
        rows = rows[:_LARGEST_SPECTRUM]
        parts = (_embed(units, rows[:, sites]) for sites in _site_slices(units, rows))
    gram = np.asarray(sum(part @ part.T for part in parts), float)  # Counts, so float32 is exact.
    return np.sqrt(np.maximum(np.linalg.eigvalsh(gram)[::-1], 0) / len(rows))


def log_power_spectrum(rows: np.ndarray, image_shape: tuple[int, int]) -> np.ndarray:
    """ln of the images' mean Fourier power, averaged over rings of one whole radius."""
    images = (rows[block].reshape(-1, *image_shape) for block in _slices(len(rows)))
    power = sum((np.abs(np.fft.fft2(x.astype(np.float32))) ** 2).sum(0) for x in images)
    down, across = (np.fft.fftfreq(size) * min(image_shape) for size in image_shape)
    ring = np.rint(np.hypot(down[:, None], across)).astype(int).ravel()
    # One count keeps the logarithm finite for blank images.
    return np.log((np.bincount(ring, np.ravel(power)) + 1) / (np.bincount(ring) * len(rows) + 1))


def gzip_size(units: Units, rows: np.ndarray) -> int:
    """In bytes, with eight binary sites or one Potts site to a byte."""
    packed = rows if units.site_shape else np.packbits(rows, axis=1)
    return len(gzip.compress(packed.tobytes(), compresslevel=6))


def _embed(units: Units, rows: np.ndarray) -> np.ndarray:
    return np.asarray(units.embed(rows)).reshape(len(rows), -1)


def _slices(count: int, width: int = 1) -> list[slice]:
    size = _BLOCK // width
    return [slice(first, first + size) for first in range(0, count, size)]


def _site_slices(units: Units, rows: np.ndarray) -> list[slice]:
    return _slices(rows.shape[1], math.prod(units.site_shape))

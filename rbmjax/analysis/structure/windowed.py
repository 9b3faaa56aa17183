"""The log-normaliser Γ of any kind of hidden unit as a sum of waves.

Γ may grow without bound, but its input has a limited reach. Beyond that we fade it out with an
error function, and a discrete Fourier transform then converges exponentially.
"""

from collections.abc import Iterator
from typing import NamedTuple

import jax
import numpy as np
from scipy.special import erfc, logsumexp

from rbmjax.model.units import HiddenUnits

_POINTS, _WIDTHS, _FADING = 2**13, 12, 6  # The reach is so many widths of the error function.
_TILTS = np.geomspace(0.02, 20, 13)


class Series(NamedTuple):
    """A unit's Γ(b + x) is the real part of Σ weight exp(ikx), but for a constant and any slope."""

    frequency: np.ndarray
    weight: np.ndarray
    noise: float  # What the waves that are left out could add to a coupling.


def windowed_series(
    kind: HiddenUnits,
    weights: np.ndarray,
    bias: np.ndarray,
    reference: np.ndarray,
    order: int,
    allowed: float,
) -> Iterator[Series]:
    """For centred `weights` (hidden, sites, colours). Each unit may err by `allowed`."""
    hardest = np.abs(weights).max(2).sum(1) + 1e-3
    largest = np.abs(_gain(kind, bias, np.outer([-1, 1], hardest))).max(0) + 1
    rarity = np.log(2.0 ** (order + 2) * largest / allowed)
    likely = [_reach(own, reference, order, x) for own, x in zip(weights, rarity, strict=True)]
    reach = np.minimum(hardest, np.array(likely) + 1e-3)
    half = 1 + 2 * _FADING / _WIDTHS  # Of the period, in reaches.
    x = 2 * half * np.fft.fftfreq(_POINTS)[:, None]
    values = _gain(kind, bias, x * reach) * erfc(_WIDTHS * (np.abs(x) - 1) - _FADING) / 2
    spectra = 2 * np.fft.rfft(values, axis=0)[1:-1].T / _POINTS
    for own, spectrum, length in zip(values.T, spectra, 2 * half * reach, strict=True):
        floor = max(np.finfo(float).eps * (np.abs(own).max() + 1), allowed / _POINTS)
        count = np.flatnonzero(np.abs(spectrum) > floor).max(initial=0) + 1
        noise = 2.0**order * (np.abs(spectrum[count:]).sum() + _POINTS * abs(spectrum[-1]))
        yield Series(2 * np.pi / length * np.arange(1, count + 1), spectrum[:count], noise)


def _reach(weights: np.ndarray, reference: np.ndarray, order: int, rarity: float) -> float:
    """The |x| that is passed with a chance of exp(−rarity), by Chernoff's bound."""
    held = np.sort(np.abs(weights).max(1))[-order:].sum()
    tilts = np.multiply.outer([1, -1], _TILTS)[..., None, None]
    free = logsumexp(tilts * weights, -1, reference).sum(-1).max(0)
    return float(held + ((free + rarity) / _TILTS).min())


def _gain(kind: HiddenUnits, bias: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    """Γ(b + x) − Γ(b), in float64."""
    kind = kind.having(**{x: np.asarray(getattr(kind, x), float) for x in kind.parameter_names})
    with jax.enable_x64(True):
        change = kind.log_normalizer_change(
            jax.numpy.asarray(bias), jax.numpy.asarray(bias + inputs)
        )
        return np.asarray(change)

"""The hidden units' part of −F as a sum of plane waves, each of which is a product over the sites.

    softplus(x) = x/2 + const − ∫₀^∞ cos(kx) / (k sinh πk) dk

With x = b + Σ W, let φ be the mean of a site's exp(ikW) over its reference colours, and
r = exp(ikW)/φ − 1. A wave is then A Π(1 + r), with A = exp(ikb) Πφ. Since r averages to zero, the
coupling of a set of sites is the real part of Σ A Π r over the waves, with r of those sites only.

The midpoint rule with a step of 2π/L makes softplus periodic, and errs by exp(|x| − L). That and
the waves that are left out are the only approximations, and both are bounded.
The integral is by nature about binary hidden units. Other kinds get their waves from `windowed`.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from rbmjax.analysis.structure.windowed import Series, windowed_series
from rbmjax.core.errors import InputError
from rbmjax.model.units import BINARY, HiddenUnits

_MOST_WAVES = 20_000  # Of one unit.


class Waves(NamedTuple):
    weights: np.ndarray  # (hidden, sites, colours), with mean zero under `reference`.
    reference: np.ndarray  # (sites, colours)
    unit: np.ndarray  # (waves,)
    frequency: np.ndarray  # (waves,)
    amplitude: np.ndarray  # (waves,): A, times the weight of the quadrature.
    error: float  # A bound on that of any coupling, but for rounding.
    size: float  # A bound on the sum of the absolute terms of any coupling.
    slope: float  # Of the part of Γ that is linear, and in no wave.

    def ratios(self, sites: slice | np.ndarray, waves: slice = slice(None)) -> np.ndarray:
        """r, of shape (waves, sites, colours)."""
        phases = self.frequency[waves, None, None] * self.weights[:, sites][self.unit[waves]]
        return _ratios(phases, self.reference[sites])[0]


def decompose(
    weights: np.ndarray,
    bias: np.ndarray,
    reference: np.ndarray,
    order: int,
    tolerance: float,
    kind: HiddenUnits = BINARY,
) -> Waves:
    """The waves that give couplings of up to `order` sites to about `tolerance`.

    `weights` has the shape (sites, colours, hidden), and `bias` is that of the hidden units.
    """
    shift = np.einsum("ic,ich->hi", reference, weights)
    weights, bias = np.moveaxis(weights, 2, 0) - shift[..., None], bias + shift.sum(1)
    allowed = tolerance / (3 * len(bias))  # For each unit: for its period, its end and its gaps.
    found, error, size = [], 2 * allowed * len(bias), 0.0
    about = weights, bias, reference, order, allowed
    series = _of_softplus(*about) if kind == BINARY else windowed_series(kind, *about)
    for unit, (own, (k, weight, noise)) in enumerate(zip(weights, series, strict=True)):
        log_mean, log_largest = _measure(k, own, reference, order)
        bound = np.abs(weight) * np.exp(log_mean.real + log_largest)
        faintest = np.argsort(bound)
        kept = np.sort(faintest[bound[faintest].cumsum() > allowed])
        found.append((np.full(len(kept), unit), k[kept], (weight * np.exp(log_mean))[kept]))
        error, size = error + np.delete(bound, kept).sum() + noise, size + bound.sum()
    units, frequency, amplitude = map(np.concatenate, zip(*found, strict=True))
    slope = 0.5 if kind == BINARY else 0.0
    return Waves(weights, reference, units, frequency, amplitude, float(error), float(size), slope)


def _of_softplus(
    weights: np.ndarray, bias: np.ndarray, reference: np.ndarray, order: int, allowed: float
) -> Iterator[Series]:
    highest = max(np.log(2.0**order / allowed) / np.pi, 1)
    for unit, own in enumerate(weights):
        # Chernoff's bound on the mean of exp|x|, whatever colours `order` sites are held at.
        free = max(logsumexp(sign * own, 1, reference).sum() for sign in (1, -1))
        reach = abs(bias[unit]) + free + np.sort(np.abs(own).max(1))[-order:].sum()
        step = 2 * np.pi / (reach + np.log(2.0 ** (order + 3) / allowed))
        if highest / step > _MOST_WAVES:
            raise InputError(
                f"hidden unit {unit + 1} has inputs of {reach:,.0f}, too large to expand"
            )
        k = step * np.arange(0.5, highest / step + 1)
        yield Series(k, -step / (k * np.sinh(np.pi * k)) * np.exp(1j * k * bias[unit]), 0.0)


def _measure(
    frequency: np.ndarray, weights: np.ndarray, reference: np.ndarray, order: int
) -> tuple[np.ndarray, np.ndarray]:
    """ln Πφ of each wave, and ln of a bound on Π|r| of one to `order` sites."""
    found = []
    for k in np.array_split(frequency, 1 + len(frequency) * weights.size // 2**16):
        ratios, means = _ratios(k[:, None, None] * weights, reference)
        largest = np.sort(np.log(np.abs(ratios).max(2) + 1e-300))[:, : -order - 1 : -1]
        found.append((np.log(means).sum(1), largest.cumsum(1).max(1)))
    log_mean, log_largest = map(np.concatenate, zip(*found, strict=True))
    return log_mean, log_largest


def _ratios(phases: np.ndarray, reference: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """r and φ. A small φ does no harm, since A holds the very same number."""
    waves = np.exp(1j * phases)
    means = (waves * reference).sum(2) + 1e-30
    return waves * (1 / means)[..., None] - 1, means

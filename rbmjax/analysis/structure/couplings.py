"""Effective couplings: −F(v) = const + Σ H_i + Σ J_ij + Σ J_ijk + ..., over sets of sites."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from rbmjax.analysis.structure import hermite
from rbmjax.analysis.structure.fourier import Waves, decompose
from rbmjax.core.errors import InputError, require_choice, require_positive
from rbmjax.core.extended import Extended
from rbmjax.core.memory import require_memory
from rbmjax.model import RBM, as_dense

GaugeName = Literal["zero-sum", "lattice-gas"]
Gauge = GaugeName | np.ndarray

DEFAULT_GIGABYTES = 1.0

_MOST_EXACT = 1024  # Sites times colours, up to which the work is done to the last digits.
_BLOCK = 6000  # Sites times colours on one side of a block of pairs.
_CHUNK = 2**21  # Ratios at a time.


class SetCouplings(NamedTuple):
    """Those of chosen sets of one size."""

    sites: np.ndarray  # (sets, order), counted from 0.
    values: np.ndarray  # (sets,), and for Potts units an axis of colours for each site.


class Couplings(NamedTuple):
    """Binary units have one number for each set: that of ±1 spins in the zero-sum gauge.

    Those of Gaussian sites multiply v less its centre, in the data's units. Their `pairs` have the
    curvature of each site on the diagonal, and their `norms` are for sites of unit variance.
    """

    gauge: str
    fields: np.ndarray  # (sites, *q)
    pairs: np.ndarray | None  # (sites, sites, *q, *q), zero at i = j. None if it is too large.
    norms: np.ndarray  # (sites, sites): |J|, or the norm of a centred pair without colour 0.
    sets: dict[int, SetCouplings]  # By their order.
    error: float  # A bound for every entry, with an estimate of the rounding.
    separation: int = 0  # Up to which pairs are mere neighbours along a sequence.

    @property
    def contact_scores(self) -> np.ndarray:
        """`norms` less their average-product correction, with a diagonal of zeros."""
        sums = self.norms.sum(1)
        count = len(sums)
        correction = np.outer(sums, sums) * count / (max(count - 1, 1) * (sums.sum() or 1))
        return (self.norms - correction) * (1 - np.eye(count))

    @property
    def scores(self) -> np.ndarray:
        """What pairs are ranked by: the contact scores of Potts units, and |J| of binary ones."""
        return self.contact_scores if self.fields.ndim > 1 else self.norms

    def ranking(self, separation: int = 0) -> np.ndarray:
        """The pairs (i, j) with j − i above `separation`, best first and counted from 0."""
        pairs = np.triu_indices(len(self.norms), max(separation, 0) + 1)
        return np.transpose(pairs)[np.argsort(-self.scores[pairs], kind="stable")]

    def __repr__(self) -> str:
        scores, best = self.scores, self.ranking(self.separation)[:5]
        lines = [f"  {i} and {j}: {scores[i, j]:.3g}" for i, j in best]
        title = f"Couplings of {len(scores):,} sites, gauge {self.gauge}. The best pairs, from 0:"
        return "\n".join([title, *lines])


class MeanCouplings(Extended, Couplings):
    """The mean over several models.

    Attributes:
        fields_spread: The standard deviation of the `fields` among them. If each was trained with
            `resample`, that is the statistical error.
        pairs_spread: The same for the `pairs`, if those are kept.
        scores_spread: The same for the `scores`.
    """

    fields_spread: np.ndarray | None = None
    pairs_spread: np.ndarray | None = None
    scores_spread: np.ndarray | None = None


def average_couplings(several: Sequence[Couplings]) -> MeanCouplings:
    """Of two or more models with the same sites, in one gauge."""
    first = several[0]

    def both(name: str) -> tuple[Any, Any]:
        values = [getattr(x, name) for x in several]
        return (
            (None, None) if values[0] is None else (np.mean(values, 0), np.std(values, 0, ddof=1))
        )

    (fields, fields_spread), (pairs, pairs_spread) = both("fields"), both("pairs")
    sets = {
        order: own._replace(values=np.mean([x.sets[order].values for x in several], 0))
        for order, own in first.sets.items()
    }
    norms = np.abs(pairs) if pairs is not None and pairs.ndim == 2 else both("norms")[0]
    error = max(x.error for x in several)
    return MeanCouplings(first.gauge, fields, pairs, norms, sets, error, first.separation)._replace(
        fields_spread=fields_spread, pairs_spread=pairs_spread, scores_spread=both("scores")[1]
    )


def couplings(
    model: RBM,
    gauge: Gauge = "zero-sum",
    sets: Iterable[Sequence[int]] = (),
    max_gigabytes: float = DEFAULT_GIGABYTES,
) -> Couplings:
    """All fields and pairs, and the couplings of the chosen `sets` of sites.

    Args:
        model: The RBM.
        gauge: In `zero-sum`, a coupling averages to zero over the colours of each of its sites. In
            `lattice-gas`, it is zero at colour 0. An array of (sites, colours) probabilities, such
            as the data's frequencies, gives those to average with. A binary coupling is then that
            of all its sites at 1.
        sets: Each holds different sites, counted from 0.
        max_gigabytes: A larger table of pairs is left out. Their norms are still given.

    >>> model = RBM(np.full((2, 1), 2.0), np.zeros(2), np.full(1, -2.0))
    >>> print(f"{couplings(model).pairs[0, 1]:.4f}")  # ½ ln cosh 1, between two ±1 spins
    0.2169
    """
    require_positive(max_gigabytes=max_gigabytes)
    if model.units.is_real:
        return _of_real_sites(model, gauge, sets, max_gigabytes)
    model, num_sites, num_colours = as_dense(model), model.num_visible, model.units.num_colours
    chosen = _by_order(sets, num_sites, model.visible_bias.size // num_sites)
    weights, visible_bias = (
        model.units.all_colours(np.asarray(x, float)) for x in (model.weights, model.visible_bias)
    )
    reference = _reference(gauge, num_sites, num_colours)
    is_small = model.visible_bias.size <= _MOST_EXACT
    dtype, tolerance = (np.float64, 1e-12) if is_small else (np.float32, 1e-5)
    hidden_bias = np.asarray(model.hidden_bias, float)
    waves = decompose(
        weights, hidden_bias, reference, max([2, *chosen]), tolerance, model.hidden_units
    )
    shown = slice(None) if model.units.site_shape else slice(1, None)

    def own_shape(values: np.ndarray, order: int) -> np.ndarray:
        return values.reshape(*values.shape[:-order], *model.units.site_shape * order)

    linear = visible_bias + waves.slope * weights.sum(2)
    fields = linear - (reference * linear).sum(1, keepdims=True) + _fields(waves)
    width = model.visible_bias.size // num_sites
    is_kept = model.visible_bias.size**2 * np.dtype(dtype).itemsize <= 1e9 * max_gigabytes
    require_memory(
        40 * num_sites**2 + is_kept * 8 * model.visible_bias.size**2,
        f"the pairs of {num_sites:,} sites",
        "lower the gigabytes, or take fewer sites",
        InputError,
    )
    pairs = np.zeros((num_sites * is_kept, num_sites, width, width), dtype)
    norms = np.zeros((num_sites, num_sites))
    for left, right, block in _pair_blocks(waves, shown, width, dtype):
        norms[left, right] = [_norms(row) for row in block]
        norms[right, left] = norms[left, right].T
        if is_kept:
            pairs[left, right], pairs[right, left] = block, block.transpose(1, 0, 3, 2)
    return Couplings(
        gauge if isinstance(gauge, str) else "frequencies",
        own_shape(fields[:, shown], 1),
        own_shape(pairs, 2) if is_kept else None,
        (norms + norms.T) / 2,  # A pair and its transpose round differently.
        {
            order: SetCouplings(sites, own_shape(_of_sets(waves, shown, sites), order))
            for order, sites in chosen.items()
        },
        waves.error + 8 * float(np.finfo(dtype).eps) * waves.size,
        contact_separation(model),
    )


def _of_real_sites(
    model: RBM, gauge: Gauge, sets: Iterable[Sequence[int]], max_gigabytes: float
) -> Couplings:
    if not (isinstance(gauge, str) and gauge == "zero-sum"):
        raise InputError("Gaussian sites have no colours, and so only the default gauge")
    count = model.num_visible
    require_memory(40 * count**2, f"the pairs of {count:,} sites", "take fewer sites", InputError)
    chosen = _by_order(sets, count, 1)
    found = hermite.expand(as_dense(model), max([2, *chosen]))
    of_sets = {order: SetCouplings(x, found.of_sets(x)) for order, x in chosen.items()}
    pairs = found.pairs()
    norms = np.abs(pairs) * np.outer(found.scale, found.scale) * (1 - np.eye(count))
    kept = pairs if pairs.nbytes <= 1e9 * max_gigabytes else None
    return Couplings("zero-sum", found.fields(), kept, norms, of_sets, found.error)


def contact_separation(model: RBM) -> int:
    """Neighbours along a sequence always touch, so contacts count only beyond this many sites."""
    return 5 if model.units.alphabet else 0


def _reference(gauge: Gauge, num_sites: int, num_colours: int) -> np.ndarray:
    if isinstance(gauge, str):
        require_choice(get_args(GaugeName), gauge=gauge)
        shares = np.ones(num_colours) if gauge == "zero-sum" else np.eye(num_colours)[0]
        gauge = np.tile(shares, (num_sites, 1))
    gauge = np.asarray(gauge, float)
    is_finite = gauge.shape == (num_sites, num_colours) and np.isfinite(gauge).all()
    if not (is_finite and (gauge >= 0).all() and gauge.any(1).all()):
        raise InputError(f"a gauge holds {num_sites} x {num_colours} probabilities")
    return gauge / gauge.sum(1, keepdims=True)


def _by_order(sets: Iterable[Sequence[int]], num_sites: int, width: int) -> dict[int, np.ndarray]:
    groups: dict[int, list[np.ndarray]] = {}
    for number, given in enumerate(sets, 1):
        sites = np.asarray(given)
        is_list = sites.ndim == 1 and sites.dtype.kind in "iu" and len(set(sites)) == len(sites) > 1
        if not (is_list and 0 <= sites.min() <= sites.max() < num_sites):
            raise InputError(f"set {number} is not two or more different ones of {num_sites} sites")
        groups.setdefault(len(sites), []).append(sites)
    size = sum(40.0 * len(group) * width**order for order, group in groups.items())
    require_memory(size, "these sets", "choose fewer or smaller ones", InputError)
    return {order: np.array(groups[order]) for order in sorted(groups)}


def _chunks(waves: Waves, per_wave: int) -> Iterator[slice]:
    size = max(1, _CHUNK // per_wave)
    return (slice(first, first + size) for first in range(0, len(waves.unit), size))


def _fields(waves: Waves) -> np.ndarray:
    total = np.zeros(waves.reference.shape)
    for chunk in _chunks(waves, total.size):
        total += np.tensordot(waves.amplitude[chunk], waves.ratios(slice(None), chunk), 1).real
    return total


def _pair_blocks(
    waves: Waves, shown: slice, width: int, dtype: type
) -> Iterator[tuple[slice, slice, np.ndarray]]:
    """Blocks (i, j, colour, colour) on and above the diagonal, each a product over the waves."""
    num_sites, num_colours = waves.reference.shape
    ends = np.linspace(0, num_sites, 2 + num_sites * width // _BLOCK, dtype=int)
    spans = [slice(*span) for span in itertools.pairwise(ends)]

    def factor(sites: slice, chunk: slice) -> np.ndarray:
        root = np.sqrt(waves.amplitude[chunk])
        values = (root[:, None, None] * waves.ratios(sites, chunk)[..., shown]).reshape(
            len(root), -1
        )
        parts: np.ndarray = np.concatenate([values.real, values.imag], dtype=dtype)
        return parts * (np.abs(parts) > 1e-18)  # Their products would be denormal, and very slow.

    for left, right in itertools.combinations_with_replacement(spans, 2):
        counts = left.stop - left.start, right.stop - right.start
        total: np.ndarray = np.zeros((counts[0] * width, counts[1] * width), dtype)
        for chunk in _chunks(waves, counts[1] * num_colours):
            x = factor(left, chunk)
            y = x.copy() if left == right else factor(right, chunk)
            y[len(y) // 2 :] *= -1
            total += x.T @ y
        if left == right:
            total = (total + total.T) / 2
        block = total.reshape(counts[0], width, counts[1], width).transpose(0, 2, 1, 3)
        if left == right:
            block[np.diag_indices(counts[0])] = 0
        yield left, right, block


def _norms(pairs: np.ndarray) -> np.ndarray:
    """Of (pairs, colours, colours). Uncentred, they would mostly measure the rare colours."""
    if pairs.shape[1] > 1:
        pairs = pairs - pairs.mean(1, keepdims=True)
        pairs = (pairs - pairs.mean(2, keepdims=True))[:, 1:, 1:]
    return np.linalg.norm(pairs, axis=(1, 2))


def _of_sets(waves: Waves, shown: slice, sets: np.ndarray) -> np.ndarray:
    """Each is a product over the waves, between the colours of its two halves."""
    order, width = sets.shape[1], waves.reference[0, shown].size
    totals = np.zeros((len(sets), width ** (order // 2), width ** (order - order // 2)))
    used, places = np.unique(sets, return_inverse=True)
    for chunk in _chunks(waves, totals.shape[2] + len(used) * waves.reference.shape[1]):
        ratios = np.ascontiguousarray(waves.ratios(used, chunk)[..., shown].transpose(1, 2, 0))
        for total, sites in zip(totals, places.reshape(sets.shape), strict=True):
            halves = [waves.amplitude[None, chunk], np.ones((1, ratios.shape[2]))]
            for number, site in enumerate(sites):
                side = int(number >= order // 2)
                halves[side] = (halves[side][:, None] * ratios[site]).reshape(-1, ratios.shape[2])
            total += (halves[0] @ halves[1].T).real
    return totals.reshape(len(sets), *[width] * order)

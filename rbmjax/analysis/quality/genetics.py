"""What a geneticist compares: allele frequencies, and the decay of linkage disequilibrium."""

from typing import NamedTuple

import numpy as np

RARE = 0.05
"""The frequency of the minor allele below which a site is rare."""

GENETIC_SCORES = "common_alleles", "rare_alleles", "lost_alleles", "linkage_decay"

_NUM_BINS, _PAIRS_PER_OFFSET, _FARTHEST = 12, 1000, 2000  # The last is in common sites.


class Genome(NamedTuple):
    """Without places, the sites are taken to lie in order at equal distances."""

    chromosomes: np.ndarray | None = None
    positions: np.ndarray | None = None
    ploidy: int = 1  # Of a row. With more than one, its values count alleles.


class Genetics:
    """Compares sets of rows with the `real` ones, at sites and pairs that those alone choose.

    >>> real = np.random.default_rng(0).integers(2, size=(500, 20)).repeat(5, 1)
    >>> genetics = Genetics(real, Genome())
    >>> print(genetics.distances[0], genetics.decay(real)[[0, -1]].round(1))
    1.0 [0.8 0. ]
    """

    def __init__(self, real: np.ndarray, genome: Genome) -> None:
        self._ploidy = genome.ploidy
        self.frequencies = self.frequencies_of(real)
        minor = np.minimum(self.frequencies, 1 - self.frequencies)
        self.is_common, self.is_rare = minor >= RARE, (minor > 0) & (minor < RARE)
        self._pairs, distances = _pairs(np.flatnonzero(self.is_common), genome)
        # The few nearest pairs share a bin, or their noise would pass for the curve.
        ends = np.quantile(distances, [0.02, 1]) if len(distances) else (1, 1)
        edges = np.sort(np.geomspace(ends[0], ends[1], _NUM_BINS + 1))[1:-1]
        self._bins = np.unique(np.digitize(distances, edges), return_inverse=True)[1]
        self.distances = self._by_bin(distances)
        self._decay = self.decay(real)

    def frequencies_of(self, rows: np.ndarray) -> np.ndarray:
        """Of the alleles other than the first."""
        return np.minimum(rows, self._ploidy).mean(0) / self._ploidy

    def decay(self, rows: np.ndarray) -> np.ndarray:
        """The mean r² of pairs of common sites, at each of the `distances`."""
        columns, found = np.ascontiguousarray(np.minimum(rows, self._ploidy).T), []
        for part in np.array_split(self._pairs, len(self._pairs) // _PAIRS_PER_OFFSET + 1):
            x, y = (own - own.mean(1, np.float32, keepdims=True) for own in columns[part.T])
            found.append((x * y).sum(1) ** 2 / ((x * x).sum(1) * (y * y).sum(1) + 1e-9))
        return self._by_bin(np.concatenate(found))

    def score(self, rows: np.ndarray) -> dict[str, float]:
        """Those for which there are any sites."""
        own = self.frequencies_of(rows)
        terms = {
            "common_alleles": (own - self.frequencies)[self.is_common] ** 2,
            "rare_alleles": (own - self.frequencies)[self.is_rare] ** 2,
            "lost_alleles": np.isin(own[self.is_rare], (0, 1)),
            "linkage_decay": (self.decay(rows) - self._decay) ** 2,
        }
        return {name: float(x.mean()) for name, x in terms.items() if x.size}

    def _by_bin(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self._bins, values) / np.bincount(self._bins)


def _pairs(sites: np.ndarray, genome: Genome) -> tuple[np.ndarray, np.ndarray]:
    """(pairs, 2) of these sites on one chromosome, near and far, and their distances."""
    places = sites if genome.positions is None else genome.positions[sites]
    chromosomes = np.zeros(len(sites)) if genome.chromosomes is None else genome.chromosomes[sites]
    order, rng = np.lexsort((places, chromosomes)), np.random.default_rng(0)
    offsets = np.unique(np.geomspace(1, _FARTHEST, 2 * _NUM_BINS).astype(int))
    pairs = np.concatenate(
        [rng.permutation(np.c_[order[:-x], order[x:]])[:_PAIRS_PER_OFFSET] for x in offsets]
    )
    pairs = pairs[chromosomes[pairs[:, 0]] == chromosomes[pairs[:, 1]]]
    return sites[pairs], np.maximum(np.diff(places[pairs])[:, 0], 1)

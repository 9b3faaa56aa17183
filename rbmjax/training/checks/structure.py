"""Has a model learnt anything beyond independent sites, and was there anything to learn?"""

from functools import cached_property

import numpy as np
from scipy.special import logsumexp, softmax

from rbmjax.analysis.equilibrium.likelihood import mean_free_energy
from rbmjax.model import RBM, Units
from rbmjax.modes.independent import blank_terms, coefficients, terms_of

_MOST_ROWS, _FEWEST_ROWS = 2000, 20
_ITERATIONS = 8
_LEAST_ON_OFFER = 0.02  # Nats per row.
_LEAST_SHARE = 0.1  # Of what is on offer, that a model must gain.


class Structure:
    """What some `rows` hold beyond the frequencies at their sites. Gains are in nats per row.

    The rows must be separate observations, since one that was drawn twice passes for structure.

    >>> from rbmjax.model.units import BINARY
    >>> noise = np.random.default_rng(0).random((400, 30))
    >>> two_clusters = noise < np.resize([0.2, 0.8], (400, 1))
    >>> [round(Structure(BINARY, rows).on_offer) for rows in (noise < 0.3, two_clusters)]
    [0, 4]
    """

    def __init__(self, units: Units, rows: np.ndarray) -> None:
        self._rng, self._units = np.random.default_rng(0), units
        self._rows = units.on_host(rows[self._rng.permutation(len(rows))[:_MOST_ROWS]])
        self._shuffled = self._rng.permuted(self._rows, axis=0)

    @cached_property
    def on_offer(self) -> float:
        """A gain over independent sites that is surely to be had, or else 0.

        It is that of a mixture of two sets of independent sites, fitted to one half of the rows and
        scored on the other, less three standard errors.
        """
        if len(self._rows) < _FEWEST_ROWS:
            return 0.0
        fitted, scored = np.array_split(terms_of(self._units, self._rows), 2)
        centered = fitted - fitted.mean(0)
        along = self._rng.standard_normal(len(fitted)).astype(np.float32)
        for _ in range(_ITERATIONS):  # Towards the first principal component.
            along = centered @ (along @ centered)
            along /= np.abs(along).max() + 1e-30
        membership = np.column_stack([along > 0, along <= 0])
        for _ in range(_ITERATIONS):
            membership = softmax(self._log_terms(fitted, membership, fitted), axis=1)
        mixed = logsumexp(self._log_terms(fitted, membership, scored), axis=1)
        gains = mixed - self._log_terms(fitted, np.ones((len(fitted), 1)), scored)[:, 0]
        sure = float(gains.mean() - 3 * gains.std() / np.sqrt(len(gains)))
        return sure if sure >= _LEAST_ON_OFFER else 0.0

    def gain(self, model: RBM, log_z: float) -> float:
        """The model's log-likelihood less that of the best independent sites."""
        means = terms_of(self._units, self._rows).mean(0, dtype=float)
        entropy = -means @ coefficients(self._units, means[:, None])[:, 0]
        return float(entropy - mean_free_energy(model, self._rows) - log_z)

    def highest_gain(self, model: RBM) -> float:
        """A bound on `gain` that needs no ln Z.

        For independent sites q, ln Z is at least their entropy less ⟨F⟩_q. Rows whose columns were
        shuffled one by one are draws of q.
        """
        return mean_free_energy(model, self._shuffled) - mean_free_energy(model, self._rows)

    def is_negligible(self, gain: float) -> bool:
        """Never, if the rows may be independent sites."""
        return self.on_offer > 0 and gain < _LEAST_SHARE * self.on_offer

    def _log_terms(
        self, fitted: np.ndarray, membership: np.ndarray, rows: np.ndarray
    ) -> np.ndarray:
        """(rows, components): ln p(row, component), with one pseudocount at each site."""
        membership = membership.astype(np.float32)
        counts = membership.sum(0) + 1
        blank = blank_terms(self._units, self._rows.shape[1])
        means = (fitted.T @ membership + blank[:, None]) / counts
        return rows @ coefficients(self._units, means) + np.log(counts / counts.sum())

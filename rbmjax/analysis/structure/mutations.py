"""What a model makes of the mutants of a sequence."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rbmjax.analysis.labels import marginal_free_energies
from rbmjax.model import RBM
from rbmjax.model.mutants import Reference

_FEWEST_TO_CORRELATE = 3


class Scan(NamedTuple):
    """A score is ln p(mutant) − ln p(reference). It is exact, since ln Z drops out."""

    mutants: list[str]
    by_model: np.ndarray  # (models, mutants). NaN where a mutant has a note.
    notes: list[str]  # Why a mutant has no score. Empty for the others.
    singles: (
        np.ndarray
    )  # (residues, letters without the gap): the mean scores of all substitutions.
    reference: Reference
    measured: dict[str, np.ndarray]  # Each with a value or NaN for every mutant.

    @property
    def scores(self) -> np.ndarray:
        """The mean over the models."""
        return self.by_model.mean(0)

    @property
    def correlations(self) -> dict[str, float]:
        """Spearman's, with each measured column that varies, over the mutants that have both."""
        from scipy.stats import spearmanr  # It is slow to import.

        found = {}
        for name, values in self.measured.items():
            both = np.array([self.scores, values])[:, np.isfinite(self.scores + values)]
            if both.shape[1] >= _FEWEST_TO_CORRELATE and np.ptp(both, axis=1).all():
                found[name] = float(spearmanr(*both).statistic)
        return found

    def __repr__(self) -> str:
        left = sum(map(bool, self.notes))
        said = [
            f"{len(self.mutants):,} mutants" + f", of which {left:,} have no score" * (left > 0)
        ]
        said += [
            f"Spearman's correlation with {x} is {r:.3f}" for x, r in self.correlations.items()
        ]
        return ". ".join(said)


def scan(models: Sequence[RBM], reference: Reference, mutants: Sequence[str] | None = None) -> Scan:
    """Of the `mutants`, or else of all single ones."""
    mutants = reference.singles() if mutants is None else list(mutants)
    reference.check(mutants)
    found = [reference.mutate(mutant) for mutant in mutants]
    notes = [x if isinstance(x, str) else "" for x in found]
    sites, width = list(reference.places.values()), len(reference.alphabet) - 1
    singles = np.tile(reference.state, (len(sites), width, 1))
    singles[np.arange(len(sites)), :, sites] = np.arange(1, width + 1)
    chosen = (reference.state if isinstance(x, str) else x for x in found)
    states = np.array([reference.state, *chosen, *np.concatenate(singles)])
    energies = np.array([marginal_free_energies(model, states) for model in models])
    scores, of_singles = np.split(energies[:, :1] - energies[:, 1:], [len(mutants)], 1)
    scores[:, [bool(note) for note in notes]] = np.nan
    return Scan(mutants, scores, notes, of_singles.mean(0).reshape(-1, width), reference, {})

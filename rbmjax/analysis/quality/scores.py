"""How like the data a set of samples is, beside how like them other real rows are."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jax import Array

from rbmjax.analysis.dynamics.short_runs import Procedure, snapshots
from rbmjax.analysis.quality import summaries
from rbmjax.analysis.quality.distances import nearest_distances
from rbmjax.core.errors import InputError, require_positive
from rbmjax.model import RBM, Units
from rbmjax.model.units import BINARY

DEFAULT_SAMPLES = 2000

_NUM_VARIABLE = 50


class Scorer:
    """Compares sets of `num_samples` rows with as many rows of `data`.

    `floor` holds the scores of the held-out rows `test`, or without them of other rows of `data`.
    All sets are cut to one size, on which every score depends: `num_samples`, or what there is.
    Lower is better, and `gzip` should be near zero.

    ============== ==========================================================================
    means          mean squared error of the sites' means
    covariances    the same of their covariances, for i < j
    third_moments  the same of the connected third moments of the 50 most variable sites
    spectrum       the same of the singular values
    power_spectrum the same of the log radial power spectrum, if there is an `image_shape`
    adversarial    (accuracy_real − ½)² + (accuracy_generated − ½)², where each is the share of
                   a set whose nearest neighbour lies in that same set. A tie counts one half
    gzip           the compressed size over that of the data, less one
    ============== ==========================================================================

    >>> rows = np.random.default_rng(0).random((600, 24)) < np.resize([0.2, 0.8], (600, 1))
    >>> scorer = Scorer(rows)
    >>> noise = np.random.default_rng(1).random((300, 24)) < 0.5
    >>> scorer.score(noise)["covariances"] > 10 * scorer.floor["covariances"]
    True
    """

    def __init__(
        self,
        data: np.ndarray,
        test: np.ndarray | None = None,
        *,
        units: Units = BINARY,
        num_samples: int = DEFAULT_SAMPLES,
        image_shape: tuple[int, int] | None = None,
    ) -> None:
        require_positive(num_samples=num_samples)
        self._units, self._image_shape = units, image_shape
        self._num_sites = np.shape(data)[-1]
        if image_shape is not None and np.prod(image_shape) != self._num_sites:
            raise InputError(f"images of shape {image_shape} do not have {self._num_sites} pixels")
        available = len(data) // 2 if test is None else min(len(data), len(test))
        self.num_samples = count = min(num_samples, available)
        if count < 2:
            raise InputError("scores need two rows of data and two held-out rows at least")
        rows = self._choose(data, count * (2 if test is None else 1))
        self._real = rows[:count]
        self._features = summaries.variable_features(units, self._real, _NUM_VARIABLE)
        self._summaries = self._summarise(self._real)
        self._spacing = nearest_distances(self._real)[0]
        self._size = summaries.gzip_size(units, self._real)
        self.floor = self.score(rows[count:] if test is None else test)

    def score(self, samples: np.ndarray) -> dict[str, float]:
        """Every score by its name, and the two accuracies behind `adversarial`."""
        units, rows = self._units, self._choose(samples, self.num_samples)
        errors = {
            name: float(np.square(x - self._summaries[name]).sum() / max(x.size, 1))
            for name, x in self._summarise(rows).items()
        }
        to_generated, to_real = nearest_distances(self._real, rows)
        real = _accuracy(self._spacing, to_generated)
        generated = _accuracy(nearest_distances(rows)[0], to_real)
        return {
            "means": errors.pop("means"),
            "covariances": summaries.covariance_error(units, self._real, rows),
            **errors,
            "adversarial": (real - 0.5) ** 2 + (generated - 0.5) ** 2,
            "gzip": summaries.gzip_size(units, rows) / self._size - 1,
            "accuracy_real": real,
            "accuracy_generated": generated,
        }

    def _choose(self, rows: np.ndarray, count: int) -> np.ndarray:
        """In random order, since sorted rows would be a biased part, and compress better."""
        if np.ndim(rows) != 2 or np.shape(rows)[1] != self._num_sites or len(rows) < count:
            raise InputError(
                f"a set to score needs {count:,} rows of {self._num_sites} columns, "
                f"and has the shape {np.shape(rows)}"
            )
        chosen = np.asarray(rows)[np.random.default_rng(0).permutation(len(rows))[:count]]
        if not np.isin(chosen, np.arange(self._units.num_colours)).all():
            raise InputError(
                f"a set to score holds integers from 0 to {self._units.num_colours - 1}"
            )
        return chosen.astype(np.uint8)

    def _summarise(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        found = {
            "means": summaries.means(self._units, rows),
            "third_moments": summaries.third_moments(rows, self._features),
            "spectrum": summaries.singular_values(self._units, rows),
        }
        if self._image_shape is not None:
            found["power_spectrum"] = summaries.log_power_spectrum(rows, self._image_shape)
        return found


class ScoreTable(NamedTuple):
    """Scores of one set of samples, or of chains after each of several numbers of sweeps."""

    times: np.ndarray | None
    scores: dict[str, np.ndarray]  # One value for each time.
    floor: dict[str, float]
    num_samples: int

    @property
    def names(self) -> list[str]:
        """Of the scores proper, without the accuracies."""
        return [name for name in self.scores if not name.startswith("accuracy")]

    def best_time(self, name: str) -> int:
        """The sweeps after which that score is nearest to zero."""
        if self.times is None:
            raise InputError("these samples were scored at one time only")
        return int(self.times[np.abs(self.scores[name]).argmin()])

    def __repr__(self) -> str:
        names = self.names
        labels = ["samples"] if self.times is None else [f"{time:,}" for time in self.times]
        rows = [[self.scores[name][n] for name in names] for n in range(len(labels))]
        lines = [f"{'sweeps' * (self.times is not None):>8}" + "".join(f"{x:>15}" for x in names)]
        for label, row in zip([*labels, "floor"], [*rows, map(self.floor.get, names)], strict=True):
            lines.append(f"{label:>8}" + "".join(f"{x:15.2e}" for x in row))
        return "\n".join(lines)


def scores_in_time(
    key: Array,
    model: RBM,
    scorer: Scorer,
    times: Sequence[int],
    procedure: Procedure | None = None,
    data: np.ndarray | None = None,
) -> ScoreTable:
    """Score the chains of `procedure` after each of `times`. All starts but noise need `data`."""
    sets = snapshots(key, model, procedure or Procedure(), times, scorer.num_samples, data)
    return tabulate(scorer, [scorer.score(rows) for rows in sets], np.array(times))


def tabulate(
    scorer: Scorer, found: Sequence[dict[str, float]], times: np.ndarray | None = None
) -> ScoreTable:
    scores = {name: np.array([row[name] for row in found]) for name in scorer.floor}
    return ScoreTable(times, scores, scorer.floor, scorer.num_samples)


def _accuracy(within: np.ndarray, across: np.ndarray) -> float:
    return float((1 + np.sign(across - within).mean()) / 2)

"""How like the data a set of samples is, beside how like them other real rows are."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jax import Array

from rbmjax.analysis.dynamics.short_runs import Procedure, snapshots
from rbmjax.analysis.quality import summaries
from rbmjax.analysis.quality.distances import nearest_distances
from rbmjax.analysis.quality.genetics import GENETIC_SCORES, Genetics, Genome
from rbmjax.analysis.quality.privacy import Copies, warnings_of
from rbmjax.core.errors import InputError, require_positive
from rbmjax.model import RBM, Units
from rbmjax.model.states import are_among
from rbmjax.model.units import BINARY

DEFAULT_SAMPLES = 2000

_NUM_VARIABLE = 50
_OF_NEIGHBOURS = "accuracy_real", "accuracy_generated", "privacy_loss", "copies", "near_copies"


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

    With a `genome`, there are these too. A site is rare if its minor allele is below 5%.

    ============== ==========================================================================
    common_alleles mean squared error of the allele frequencies at common sites
    rare_alleles   the same at rare sites
    lost_alleles   the share of the rare sites at which the set has only one allele
    linkage_decay  mean squared error of the curve of r² against distance
    ============== ==========================================================================

    With all `training` rows, there are these, which are no guarantee of privacy.

    ============== ==========================================================================
    copies         the share of the samples that equal a training row
    near_copies    the share that is within half of the real rows' median distance from one
    privacy_loss   the mean of the two accuracies against `test`, less that against `data`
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
        genome: Genome | None = None,
        training: np.ndarray | None = None,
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
        self.real = rows[:count]
        self._features = summaries.variable_features(units, self.real, _NUM_VARIABLE)
        self._summaries = self._summarise(self.real)
        self._spacing = nearest_distances(self.real)[0]
        self._size = summaries.gzip_size(units, self.real)
        self.others = rows[count:] if test is None else self._choose(test, count)
        self.genetics = None if genome is None else Genetics(self.real, genome)
        self.copies = None if training is None else Copies(training, test)
        self.floor = self._likeness(self.others) | (self.copies.floor if self.copies else {})
        self._spacing_of_test = None
        if test is not None and self.copies is not None:
            self._spacing_of_test = nearest_distances(self.others)[0]
            self.floor["privacy_loss"] = 0.0

    def score(self, samples: np.ndarray) -> dict[str, float]:
        """Every score by its name, and the two accuracies behind `adversarial`."""
        rows = self._choose(samples, self.num_samples)
        found = self._likeness(rows)
        if self.copies is not None:
            found |= self.copies.score(np.asarray(samples))
        if self._spacing_of_test is not None:
            on_test = _accuracies(self.others, self._spacing_of_test, rows)
            on_data = found["accuracy_real"], found["accuracy_generated"]
            found["privacy_loss"] = (sum(on_test) - sum(on_data)) / 2
        return found

    def _likeness(self, rows: np.ndarray) -> dict[str, float]:
        units = self._units
        errors = {
            name: float(np.square(x - self._summaries[name]).sum() / max(x.size, 1))
            for name, x in self._summarise(rows).items()
        }
        real, generated = _accuracies(self.real, self._spacing, rows)
        return {
            "means": errors.pop("means"),
            "covariances": summaries.covariance_error(units, self.real, rows),
            **errors,
            "adversarial": (real - 0.5) ** 2 + (generated - 0.5) ** 2,
            "gzip": summaries.gzip_size(units, rows) / self._size - 1,
            **(self.genetics.score(rows) if self.genetics else {}),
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
        if not are_among(chosen, 0, self._units.num_colours - 1).all():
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
        """Of the errors, without the accuracies and the scores of privacy."""
        return [name for name in self.scores if name not in _OF_NEIGHBOURS]

    @property
    def warnings(self) -> list[str]:
        """If the samples, at the last time, are copies or near copies of training rows."""
        last = {name: float(x[-1]) for name, x in self.scores.items()}
        return warnings_of(last, self.floor, self.num_samples)

    def best_time(self, name: str) -> int:
        """The sweeps after which that score is nearest to zero."""
        if self.times is None:
            raise InputError("these samples were scored at one time only")
        return int(self.times[np.abs(self.scores[name]).argmin()])

    def as_text(self, name: str) -> list[str]:
        """That score at each time, and then its floor."""
        form = ".3f" if name in (*_OF_NEIGHBOURS, "lost_alleles") else ".2e"
        return [format(x, form) for x in (*self.scores[name], self.floor[name])]

    def __repr__(self) -> str:
        labels = ["samples"] if self.times is None else [f"{time:,}" for time in self.times]
        first = ["sweeps" * (self.times is not None), *labels, "floor"]
        general = [name for name in self.names if name not in GENETIC_SCORES]
        blocks = []
        for names in (general, GENETIC_SCORES, _OF_NEIGHBOURS):
            columns = [[name, *self.as_text(name)] for name in names if name in self.scores]
            widths = [8, *(max(15, 2 + len(column[0])) for column in columns)]
            lines = ("".join(map(str.rjust, x, widths)) for x in zip(first, *columns, strict=True))
            blocks += ["\n".join(lines)] * bool(columns)
        return "\n\n".join(blocks)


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
    return tabulate(
        scorer, [scorer.score(rows[:, : scorer.real.shape[1]]) for rows in sets], np.array(times)
    )


def tabulate(
    scorer: Scorer, found: Sequence[dict[str, float]], times: np.ndarray | None = None
) -> ScoreTable:
    scores = {name: np.array([row[name] for row in found]) for name in scorer.floor}
    return ScoreTable(times, scores, scorer.floor, scorer.num_samples)


def _accuracies(real: np.ndarray, spacing: np.ndarray, rows: np.ndarray) -> tuple[float, float]:
    """Of both sets. `spacing` holds the distances within the real one."""
    to_generated, to_real = nearest_distances(real, rows)
    return _accuracy(spacing, to_generated), _accuracy(nearest_distances(rows)[0], to_real)


def _accuracy(within: np.ndarray, across: np.ndarray) -> float:
    return float((1 + np.sign(across - within).mean()) / 2)

"""Whether samples are copies of training rows, or nearer to them than other real rows are."""

from collections.abc import Mapping

import numpy as np
from scipy.special import bdtrc

from rbmjax.analysis.quality.distances import nearest_distances

NO_GUARANTEE = (
    "These scores are no guarantee of privacy: a model can reveal who was in its training set "
    "without copying any row."
)

_MOST_ROWS = 5000  # Of a set whose distances are measured.
_BY_CHANCE = 1e-4
_MOST_LOSS = 0.1  # Beyond the noise of the privacy loss.


class Copies:
    """Distances to the nearest of all `training` rows, beside those that real rows have.

    The real rows are those `held_out`, or else the training rows, each without itself. A *near*
    copy is within half of their median distance.

    >>> rows = np.random.default_rng(0).integers(2, size=(300, 200))
    >>> copies = Copies(rows[:200], rows[200:])
    >>> copies.score(rows[150:250]), copies.floor
    ({'copies': 0.5, 'near_copies': 0.5}, {'copies': 0.0, 'near_copies': 0.0})
    """

    def __init__(self, training: np.ndarray, held_out: np.ndarray | None = None) -> None:
        self._training = training
        if held_out is not None:
            self.usual = self.distances(held_out)
        else:
            some = np.zeros(len(training), bool)
            some[:: -(-len(training) // _MOST_ROWS)] = True
            self.usual = nearest_distances(training[some])[0]
            if not some.all():
                others = nearest_distances(training[some], training[~some])[0]
                self.usual = np.minimum(self.usual, others)
        self.near = float(np.median(self.usual)) / 2
        self.floor = self._shares(self.usual)

    def distances(self, rows: np.ndarray) -> np.ndarray:
        return nearest_distances(rows[:: -(-len(rows) // _MOST_ROWS)], self._training)[0]

    def score(self, rows: np.ndarray) -> dict[str, float]:
        return self._shares(self.distances(rows))

    def _shares(self, distances: np.ndarray) -> dict[str, float]:
        limits = {"copies": 0, "near_copies": self.near}
        return {name: float((distances <= limit).mean()) for name, limit in limits.items()}


def warnings_of(scores: Mapping[str, float], floor: Mapping[str, float], count: int) -> list[str]:
    """What the scores of sets of `count` rows give away, in plain words."""
    if "copies" not in scores:
        return []

    def exceeds(name: str) -> bool:
        """Given how many both sets have, each is as likely to be of one as of the other."""
        own, usual = round(scores[name] * count), round(floor[name] * count)
        return bool(bdtrc(own - 1, own + usual, 0.5) < _BY_CHANCE)

    def beside(name: str, what: str) -> str:
        return f"{scores[name]:.1%} of the samples {what}, against {floor[name]:.1%} of real rows"

    found = []
    if exceeds("copies") or scores["copies"] > floor["near_copies"] == 0:
        found.append(beside("copies", "are copies of training rows"))
    if exceeds("near_copies") and scores["near_copies"] > scores["copies"]:
        found.append(beside("near_copies", "are near copies of training rows"))
    if not found and scores.get("privacy_loss", 0) > _MOST_LOSS + 2 / count**0.5:
        found.append(
            "the samples are nearer to the training rows than to the held-out ones, with a privacy "
            f"loss of {scores['privacy_loss']:.2f}"
        )
    return found

"""Let the couplings between groups, which a product lacks, bear on where chains start.

Each chain picks its z from a pool of fresh draws, by their affinities. Its weight is multiplied by
the pool's mean of exp(affinity) over its own. That is exact for any affinity.
"""

import numpy as np

from rbmjax.model.product_mixture import Choices, ProductMixture

_POOL = 64
_NEGLIGIBLE = 0.05  # The variance of the affinity.


def matters(rng: np.random.Generator, mixture: ProductMixture) -> bool:
    """Several components hold the strongest couplings already, which would then count twice."""
    if len(mixture.log_weights) > 1:
        return False
    return bool(mixture.affinity(mixture.draw(rng, 256)).var() > _NEGLIGIBLE)


def hold(
    rng: np.random.Generator, mixture: ProductMixture, count: int
) -> tuple[Choices, np.ndarray]:
    """The winners of `count` pools, and what each adds to its chain's log-weight."""
    winners = mixture.draw(rng, count)
    own = total = mixture.affinity(winners)
    for _ in range(_POOL - 1):
        rivals = mixture.draw(rng, count)
        affinity = mixture.affinity(rivals)
        total = np.logaddexp(total, affinity)
        wins = rng.random(count) < np.exp(affinity - total)
        own = np.where(wins, affinity, own)
        winners.component[wins], winners.parts[wins] = rivals.component[wins], rivals.parts[wins]
    return winners, total - np.log(_POOL) - own


def replay(rng: np.random.Generator, mixture: ProductMixture, winners: Choices) -> np.ndarray:
    """The same addition for chains in reverse, which have arrived at these `winners`."""
    own = mixture.affinity(winners)
    rivals = [mixture.affinity(mixture.draw(rng, len(own))) for _ in range(_POOL - 1)]
    return np.logaddexp.reduce([own, *rivals]) - np.log(_POOL) - own

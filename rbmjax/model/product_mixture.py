"""A mixture of products of small mixtures: a sketch with exponentially many modes."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import softmax


class Choices(NamedTuple):
    """Values of z: a component, and a part of each group."""

    component: np.ndarray  # (count,)
    parts: np.ndarray  # (count, parts), zeros and ones.


@dataclass(frozen=True)
class ProductMixture:
    """q(v, h) = Σ_c w_c Π_g Σ_k w_ck q_ck, where k runs over the parts of the group g.

    Every site and hidden unit is in one group. A part is a law of independent units for its group
    alone, and has no field elsewhere. With one group of one part, this is a `Mixture`.
    The `couplings` are no part of q. The arrays are NumPy's, and a group's parts are neighbours.
    """

    log_weights: np.ndarray  # (components,)
    part_log_weights: np.ndarray  # (components, parts), normalised in each group.
    visible_field: np.ndarray  # (components, parts, visible, *q)
    hidden_field: np.ndarray  # (components, parts, hidden)
    log_normalizer: np.ndarray  # (components, parts): Σ Γ over the units of the part's group.
    couplings: np.ndarray  # (components, parts, parts): −E between the means of two groups' parts.
    group: np.ndarray  # (parts,)

    @cached_property
    def members(self) -> np.ndarray:
        """(ranks, groups): the parts of each group, filled up with −1."""
        sizes = np.bincount(self.group)
        rank = np.arange(sizes.max())[:, None]
        return np.where(rank < sizes, np.cumsum(sizes) - sizes + rank, -1)

    def by_group(self, values: np.ndarray) -> np.ndarray:
        """Logarithms of shape (..., parts) as (..., ranks, groups), filled up with −∞."""
        return np.where(self.members >= 0, values[..., self.members], -np.inf)

    def weigh(self, features: np.ndarray, hidden: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """ln q + U of each state, and its (states, components, parts) chances to come from each.

        `features` are the flat embeddings of the visible states.
        """
        shape, count = self.part_log_weights.shape, self.part_log_weights.size
        terms = features @ self.visible_field.reshape(count, -1).T
        terms += hidden.astype(terms.dtype) @ self.hidden_field.reshape(count, -1).T
        terms = terms.reshape(-1, *shape) + self.part_log_weights - self.log_normalizer
        of_groups = np.logaddexp.reduce(self.by_group(terms), -2)
        of_components = self.log_weights + of_groups.sum(-1)
        chances = softmax(of_components, 1)[..., None] * np.exp(terms - of_groups[..., self.group])
        return np.logaddexp.reduce(of_components, 1), chances

    def draw(self, rng: np.random.Generator, count: int) -> Choices:
        component = rng.choice(len(self.log_weights), count, p=softmax(self.log_weights))
        return self._choose(rng, component, np.exp(self.part_log_weights)[component])

    def draw_given(self, rng: np.random.Generator, chances: np.ndarray) -> Choices:
        """z for each state, from its `chances` by `weigh`."""
        totals = chances.sum(2).cumsum(1)
        component = (totals < rng.random((len(totals), 1)) * totals[:, -1:]).sum(1)
        return self._choose(rng, component, chances[np.arange(len(chances)), component])

    def fields(self, choices: Choices) -> tuple[np.ndarray, np.ndarray]:
        """On the sites and on the hidden units."""
        is_own = choices.component[:, None] == np.arange(len(self.log_weights))
        chosen = (is_own[..., None] * choices.parts[:, None]).astype(self.hidden_field.dtype)
        return np.tensordot(chosen, self.visible_field), np.tensordot(chosen, self.hidden_field)

    def affinity(self, choices: Choices) -> np.ndarray:
        """By how much the couplings between groups raise ln p of each z, to first order.

        Only the share counts that no weights of single parts could stand for.
        """
        found = np.zeros(len(choices.component))
        for component, couplings in enumerate(self.couplings):
            is_own = choices.component == component
            parts = choices.parts[is_own] - np.exp(self.part_log_weights[component])
            found[is_own] = (parts @ couplings * parts).sum(1)
        return found

    def _choose(
        self, rng: np.random.Generator, component: np.ndarray, weights: np.ndarray
    ) -> Choices:
        totals = (weights[:, self.members] * (self.members >= 0)).cumsum(1)
        rank = (totals < rng.random(totals[:, -1:].shape) * totals[:, -1:]).sum(1)
        parts = np.zeros(weights.shape, np.float32)
        np.put_along_axis(parts, self.members[0] + rank, 1, 1)
        return Choices(component, parts)

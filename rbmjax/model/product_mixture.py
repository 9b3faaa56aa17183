"""A mixture of products of small mixtures: a sketch with exponentially many modes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import softmax


@dataclass(frozen=True)
class ProductMixture:
    """q(v, h) = Σ_c w_c Π_g Σ_k w_ck q_ck, where k runs over the parts of the group g.

    Every site and hidden unit is in one group. A part is a law of independent units for its group
    alone, and has no field elsewhere. With one group of one part, this is a `Mixture`.
    The arrays are NumPy's, and the parts of a group are neighbours.
    """

    log_weights: np.ndarray  # (components,)
    part_log_weights: np.ndarray  # (components, parts), normalised in each group.
    visible_field: np.ndarray  # (components, parts, visible, *q)
    hidden_field: np.ndarray  # (components, parts, hidden)
    log_normalizer: np.ndarray  # (components, parts): Σ Γ over the units of the part's group.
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

    def draw_fields(self, rng: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The fields on both layers of `count` draws of a component and a part of each group."""
        component = rng.choice(len(self.log_weights), count, p=softmax(self.log_weights))
        log_weights = self.by_group(self.part_log_weights[component])
        rank = (log_weights + rng.gumbel(size=log_weights.shape)).argmax(1)
        chosen = np.zeros((count, *self.part_log_weights.shape), self.hidden_field.dtype)
        chosen[np.arange(count)[:, None], component[:, None], self.members[0] + rank] = 1
        return np.tensordot(chosen, self.visible_field), np.tensordot(chosen, self.hidden_field)

"""Samples of a glassy model, by annealing that holds every site at its frequency in the data.

A model that imputes well has large weights. Plain chains freeze into a few of its haplotypes, and
lose most of the variation. A field on the sites that follows their errors prevents that.
"""

from dataclasses import dataclass

import jax
import numpy as np
from jax import Array

from rbmjax.analysis.equilibrium.samples import Matched, Samples
from rbmjax.core.blocks import blocks
from rbmjax.core.devices import gather
from rbmjax.core.errors import InputError, require_positive
from rbmjax.core.verdict import Verdict
from rbmjax.model import RBM
from rbmjax.modes.rows import guiding_rows
from rbmjax.sampling import heating

_FEWEST_CHAINS = 32
_VERDICT = Verdict(
    False,
    (
        "these samples are held at the training set's frequencies, and are not from the model's "
        "equilibrium: judge them with rbmjax score --samples, or use the method plain-annealing",
    ),
)


@dataclass(frozen=True)
class MatchingConfig:
    """How chains are annealed at the data's frequencies.

    Attributes:
        num_steps: From independent sites to the model, at an `effort` of 1.
        effort: Scales the steps.
        block_size: Chains that share one field, and whose frequencies are matched together.
    """

    num_steps: int = 500
    effort: float = 1.0
    block_size: int = 128

    def __post_init__(self) -> None:
        require_positive(**vars(self))
        if self.block_size < _FEWEST_CHAINS:
            raise InputError(f"frequencies need a block of {_FEWEST_CHAINS} chains or more")


def match(
    key: Array,
    model: RBM,
    num_samples: int,
    data: np.ndarray | None,
    config: MatchingConfig | None = None,
) -> Samples:
    """They have the frequencies of `data` and the linkage of the model, but not its law."""
    if data is None:
        raise InputError(
            "the method matched needs the frequencies of the training set: pass --data, or use "
            "the method plain-annealing"
        )
    config, base = config or MatchingConfig(), heating.base_of(model, guiding_rows(model, data))
    num_steps, parts, tilts = max(round(config.num_steps * config.effort), 1), [], []
    size = config.block_size
    for number, (_, own) in enumerate(blocks(num_samples, size)):
        block_key = jax.random.fold_in(key, number)
        ends, tilt = gather(heating.hold_means(block_key, model, base, size, num_steps))
        parts.append(np.asarray(ends)[:own])
        tilts.append(np.asarray(tilt).std())
    return Samples(np.concatenate(parts), _VERDICT, Matched(num_steps, float(np.mean(tilts))))

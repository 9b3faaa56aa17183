"""Samples from a model that has been brought to equilibrium, in whichever way."""

from typing import NamedTuple

import numpy as np
from jax import Array

from rbmjax import tether
from rbmjax.analysis.dynamics.short_runs import Procedure
from rbmjax.analysis.equilibrium.annealing import Annealed
from rbmjax.analysis.equilibrium.imputation import Imputed
from rbmjax.analysis.equilibrium.static import Static
from rbmjax.analysis.equilibrium.tempering import Tempered
from rbmjax.core.blocks import BLOCK_SIZE
from rbmjax.core.errors import require_positive
from rbmjax.core.verdict import Verdict
from rbmjax.model import RBM
from rbmjax.sampling import tethered
from rbmjax.sampling.chains import spawn
from rbmjax.tether import Profile

Source = Profile | Annealed | Tempered | Static
"""A model in equilibrium, from which samples can be drawn."""


class Samples(NamedTuple):
    visible: np.ndarray  # (samples, visible), uint8
    verdict: Verdict
    source: Source | Procedure | Imputed  # What made them.

    def __repr__(self) -> str:
        return f"{len(self.visible):,} samples of {self.visible.shape[1]:,} sites, {self.verdict}"


def sample(
    key: Array,
    model: RBM,
    source: Source,
    num_samples: int,
    *,
    num_sweeps: int = 50,
    block_size: int = BLOCK_SIZE,
) -> Samples:
    """Equilibrium samples, each from a chain of its own.

    That is a tethered chain in a window drawn from a profile, or a Gibbs chain from a state drawn
    from an annealing or a tempering. The clusters' weights are as uncertain as those of `source`.
    A low-rank model that is solved needs no chains.
    """
    require_positive(num_samples=num_samples, num_sweeps=num_sweeps, block_size=block_size)
    sizes = num_samples, num_sweeps, block_size
    if isinstance(source, Profile):
        visible = tether.generate(key, tethered.step, model, source, *sizes).visible
    elif isinstance(source, Static):
        visible = source.draw(key, num_samples)
    else:
        visible = spawn(key, model, source.visible, source.probability, *sizes)
    return Samples(visible, source.verdict, source)

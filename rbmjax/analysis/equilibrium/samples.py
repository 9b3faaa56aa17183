"""Samples from a model that has been brought to equilibrium, in whichever way."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from jax import Array

from rbmjax import tether
from rbmjax.analysis.dynamics.short_runs import Procedure, short_run
from rbmjax.analysis.equilibrium.annealing import Annealed
from rbmjax.analysis.equilibrium.imputation import ClampingConfig, Imputed, impute
from rbmjax.analysis.equilibrium.profiles import kernel_of
from rbmjax.analysis.equilibrium.static import Static
from rbmjax.analysis.equilibrium.tempering import Tempered
from rbmjax.core.blocks import BLOCK_SIZE
from rbmjax.core.errors import require_count
from rbmjax.core.rounding import judge_rounding
from rbmjax.core.verdict import Verdict, combine, verdict_of
from rbmjax.model import RBM
from rbmjax.model.states import Clamp
from rbmjax.sampling.chains import spawn
from rbmjax.tether import Profile

Source = Profile | Annealed | Tempered | Static
"""A model in equilibrium, from which samples can be drawn."""


class Matched(NamedTuple):
    """Chains that were held at the data's frequencies."""

    num_steps: int
    tilt: float  # The deviation over the sites of the field that held them.

    @property
    def details(self) -> dict[str, object]:
        return {"steps": self.num_steps, "tilt": self.tilt}


class Samples(NamedTuple):
    visible: np.ndarray  # (samples, visible): uint8, or floats for Gaussian sites.
    verdict: Verdict
    source: Source | Procedure | Imputed | Matched  # What made them.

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
    require_count(num_samples=num_samples, num_sweeps=num_sweeps, block_size=block_size)
    sizes = num_samples, num_sweeps, block_size
    if isinstance(source, Profile):
        visible = tether.generate(key, *kernel_of(model, source), source, *sizes).visible
    elif hasattr(source, "draw"):
        visible = source.draw(key, num_samples)
    else:
        visible = spawn(key, model, source.visible, source.probability, *sizes)
    rounding = judge_rounding(model, getattr(source, "log_z", 0))
    return Samples(visible, combine(rounding, source.verdict), source)


def complete(
    key: Array,
    model: RBM,
    num_samples: int,
    data: np.ndarray | None,
    clamp: Clamp,
    config: ClampingConfig,
) -> Samples:
    """Equilibrium samples of the sites that `clamp` leaves free."""
    imputed = impute(key, model, clamp, num_samples, data, config)
    return Samples(imputed.visible, combine(judge_rounding(model), imputed.verdict), imputed)


def run_briefly(
    key: Array,
    model: RBM,
    num_samples: int,
    data: np.ndarray | None,
    clamp: Clamp | None,
    procedure: Procedure | None,
    config: Procedure,
) -> Samples:
    """Follow `config`, which is reliable only if it is the `procedure` that the model learnt."""
    verdict = verdict_of(
        (
            procedure is not None and config == replace(procedure, block_size=config.block_size),
            f"{config} are not known to reach equilibrium, and the model was not trained for "
            "them: measure its mixing time, or use the method auto",
        )
    )
    visible = short_run(key, model, config, num_samples, data, clamp)
    return Samples(visible, combine(judge_rounding(model), verdict), config)


def replay(
    key: Array,
    model: RBM,
    num_samples: int,
    data: np.ndarray | None,
    clamp: Clamp | None,
    procedure: Procedure,
) -> Samples:
    """Sample as the model's training did."""
    return run_briefly(key, model, num_samples, data, clamp, procedure, procedure)

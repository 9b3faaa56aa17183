"""The settings of annealing."""

from dataclasses import dataclass, replace

from rbmjax.core.blocks import BLOCK_SIZE
from rbmjax.core.errors import require_positive

BUDGET = 4_000_000
"""Sweeps of single chains, at an effort of 1. A count, so that a seed fixes the result."""


@dataclass(frozen=True)
class AnnealingConfig:
    """How a model is annealed.

    Attributes:
        num_components: Of the mixture at the start. 1 gives textbook annealing.
        num_steps: From the mixture to the model. By default 100, more if the chains' weights are
            uneven, and down to 36 if they are very even.
        num_sweeps: Of the chain that each sample gets.
        target_error: Work stops once no mass can have a larger standard error.
        effort: Work also stops after `effort` times `BUDGET` sweeps of single chains. From 1 up,
            a run that is within reach of a reliable verdict may take four times that.
        block_size: The most chains that run at a time. Raise it on an accelerator.
        log_z_error: Work also stops once ln Z has this standard error, if a verdict has chains to
            spare. `log_partition` and `evaluate` set 0.004, unless `target_error` was changed.
    """

    num_components: int = 32
    num_steps: int | None = None
    num_sweeps: int = 50
    target_error: float = 0.008
    effort: float = 1.0
    block_size: int = BLOCK_SIZE
    log_z_error: float | None = None

    def __post_init__(self) -> None:
        require_positive(**vars(self))

    def for_log_z(self) -> "AnnealingConfig":
        """Even weights give ln Z long before they give the masses."""
        is_open = self.log_z_error is None and self.target_error == AnnealingConfig.target_error
        return replace(self, log_z_error=0.004) if is_open else self


QUICK = AnnealingConfig(target_error=0.02, effort=0.25)
"""For the weights of clusters to about a tenth. `Annealed.is_roughly_right` goes with it."""

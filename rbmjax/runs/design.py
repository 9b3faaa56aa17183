"""The model that is sampled for a design, and whether it stood for the law that was asked."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from rbmjax.analysis.equilibrium.likelihood import free_energies
from rbmjax.core.verdict import Verdict, verdict_of
from rbmjax.model import RBM, at_temperature, given_hidden
from rbmjax.model.design import typical_mean

_LARGEST_MISFIT = 0.15  # Nats. Then about 0.06 of the mass is misplaced.


class Design(NamedTuple):
    sampled: RBM
    held: RBM  # Before the temperature.
    temperature: float

    def judge(self, visible: np.ndarray, per_row: int) -> Verdict:
        """From samples, of which each `per_row` in turn share their clamped cells."""
        if self.sampled is self.held:
            return verdict_of()
        if per_row == 1:  # Any other states will do to show whether the law is exact.
            visible, per_row = np.vstack([visible, np.roll(visible, 1, 1)]), 2 * len(visible)
        wanted = free_energies(self.held, visible) / self.temperature
        gaps = (wanted - free_energies(self.sampled, visible)).reshape(-1, per_row)
        misfit, beta = np.sqrt(gaps.var(1, ddof=1).mean()), 1 / self.temperature
        nearest = f"{1 / max(round(beta), 2):.5g}" if beta > 1 else "1"
        return verdict_of(
            (
                misfit <= _LARGEST_MISFIT,
                f"no RBM has the law p^(1/T) at the temperature {self.temperature:g}, and the one "
                f"that stood in is off by {misfit:.2f} nats: --temperature {nearest} is exact",
            )
        )


def design(
    model: RBM, rows: np.ndarray | None, temperature: float | None, hold: Mapping[int, float] | None
) -> Design:
    """`rows` are typical states, around which a temperature is most accurate."""
    held = given_hidden(model, hold) if hold else model
    if temperature in (None, 1):
        return Design(held, held, 1.0)
    assert temperature is not None
    return Design(at_temperature(held, temperature, typical_mean(model, rows)), held, temperature)

"""ln Z and the log-likelihood, with an error and a verdict."""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import numpy as np
from jax import Array

from rbmjax.analysis.equilibrium import methods
from rbmjax.analysis.equilibrium.annealing import Annealed, AnnealingConfig
from rbmjax.analysis.limits import config_for
from rbmjax.core.blocks import blocks
from rbmjax.core.extended import Extended
from rbmjax.core.rounding import judge_rounding
from rbmjax.core.verdict import Verdict, combine, verdict_of
from rbmjax.model import RBM, free_energy
from rbmjax.model.states import check_states

_BLOCK_SIZES = 64, 512, 4096  # Each is compiled once.
_MOST_CELLS = 2**25  # Of a block.


class LogPartition(NamedTuple):
    value: float
    error: float
    method: str
    verdict: Verdict
    details: dict[str, object]  # What the method measured on the way.


class _Fields(NamedTuple):
    log_likelihood: float  # Nats per row.
    log_z: LogPartition


class Evaluation(Extended, _Fields):
    """The error of ln Z is that of the measurement on these very rows.

    Attributes:
        row_error: The standard error of the mean over the rows, by which other rows would differ.
            None for a single row.
    """

    row_error: float | None = None

    @property
    def verdict(self) -> Verdict:
        return self.log_z.verdict

    def __str__(self) -> str:
        rows = f". Other rows would give ± {self.row_error:.3f}" if self.row_error else ""
        return (
            f"log-likelihood {self.log_likelihood:.3f} ± {self.log_z.error:.3f} nats per sample, "
            f"ln Z {self.log_z.value:.3f} ({self.log_z.method}){rows}"
        )

    def __repr__(self) -> str:
        return f"{self}: {self.verdict}"


def log_partition(
    key: Array,
    model: RBM,
    data: np.ndarray | None = None,
    *,
    method: str = "auto",
    trajectory: Sequence[RBM] = (),
    config: object = None,
    earlier: Annealed | None = None,
) -> LogPartition:
    """ln Z. `auto` sums exactly where that takes seconds, and anneals otherwise.

    Args:
        key: Any JAX key.
        model: The RBM.
        data: Its training set, which helps to find the modes.
        method: `exact`, `annealing` from a mixture, `tempering`, tempering along a `trajectory`,
            or a `static` sum for weights of low rank.
        trajectory: The models that came before `model` in training, oldest first.
        config: Of the method, such as an `AnnealingConfig`. It also guides `auto`.
        earlier: An annealing of this model, which takes the place of a new one if it is as good.
    """
    name = methods.resolve(method, "ln Z", model, {}, config)
    if methods.METHODS[name].config is AnnealingConfig:
        usual = config_for(AnnealingConfig, model)
        config = (config if isinstance(config, AnnealingConfig) else usual).for_log_z()
    found = methods.reach(
        key, model, name, config, data=data, trajectory=trajectory, earlier=earlier
    )
    verdict = combine(
        judge_rounding(model, found.log_z),
        found.verdict,
        verdict_of((np.isfinite(found.log_z_error), "the error of ln Z is not a finite number")),
    )
    return LogPartition(found.log_z, found.log_z_error, name, verdict, found.details)


def evaluate(
    key: Array,
    model: RBM,
    test: np.ndarray,
    data: np.ndarray | None = None,
    *,
    method: str = "auto",
    trajectory: Sequence[RBM] = (),
    config: object = None,
    earlier: Annealed | None = None,
) -> Evaluation:
    """The mean log-likelihood of the `test` rows. The rest is as in `log_partition`.

    Without `data` the test rows help to find the modes, which cannot flatter the model.

    >>> import jax.numpy as jnp
    >>> model = RBM(jnp.zeros((10, 2)), jnp.zeros(10), jnp.zeros(2))
    >>> print(evaluate(jax.random.key(0), model, np.eye(10)))
    log-likelihood -6.931 ± 0.000 nats per sample, ln Z 8.318 (exact)
    """
    check_states(model, test)
    guide = test if data is None else data
    log_z = log_partition(
        key, model, guide, method=method, trajectory=trajectory, config=config, earlier=earlier
    )
    energies = free_energies(model, test)
    if log_z.verdict.reliable:
        log_z = log_z._replace(verdict=judge_rounding(model, log_z.value, energies.mean()))
    return evaluation_of(energies, log_z)


def evaluation_of(energies: np.ndarray, log_z: LogPartition) -> Evaluation:
    """For rows with these free energies."""
    count = len(energies)
    error = float(energies.std(ddof=1) / np.sqrt(count)) if count > 1 else None
    return Evaluation(-float(energies.mean()) - log_z.value, log_z)._replace(row_error=error)


def free_energies(model: RBM, rows: np.ndarray) -> np.ndarray:
    """F of each row, in bounded memory."""
    sizes = [x for x in _BLOCK_SIZES if x * model.visible_bias.size <= _MOST_CELLS] or [1]
    size = next((x for x in sizes if x >= len(rows)), sizes[-1])
    rows, compiled = np.asarray(rows), jax.jit(free_energy)
    parts = (
        np.asarray(compiled(model, rows[i]), float)[:own] for i, own in blocks(len(rows), size)
    )
    return np.concatenate(list(parts))


def mean_free_energy(model: RBM, rows: np.ndarray) -> float:
    return float(free_energies(model, rows).mean())

"""ln Z and the log-likelihood, with an error and a verdict."""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import numpy as np
from jax import Array

from rbmjax.analysis.equilibrium import methods
from rbmjax.core.blocks import blocks
from rbmjax.core.rounding import judge_rounding
from rbmjax.core.verdict import Verdict, combine, verdict_of
from rbmjax.model import RBM, free_energy
from rbmjax.model.states import check_states

_BLOCK_SIZES = 64, 512, 4096  # Each is compiled once.


class LogPartition(NamedTuple):
    value: float
    error: float
    method: str
    verdict: Verdict
    details: dict[str, object]  # What the method measured on the way.


class Evaluation(NamedTuple):
    log_likelihood: float  # Nats per row. Its error is that of ln Z.
    log_z: LogPartition

    @property
    def verdict(self) -> Verdict:
        return self.log_z.verdict

    def __str__(self) -> str:
        return (
            f"log-likelihood {self.log_likelihood:.3f} ± {self.log_z.error:.3f} nats per sample, "
            f"ln Z {self.log_z.value:.3f} ({self.log_z.method})"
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
    """
    name = methods.resolve(method, "ln Z", model, {}, config)
    found = methods.reach(key, model, name, config, data=data, trajectory=trajectory)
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
    log_z = log_partition(key, model, guide, method=method, trajectory=trajectory, config=config)
    energy = mean_free_energy(model, test)
    if log_z.verdict.reliable:
        log_z = log_z._replace(verdict=judge_rounding(model, log_z.value, energy))
    return Evaluation(-energy - log_z.value, log_z)


def free_energies(model: RBM, rows: np.ndarray) -> np.ndarray:
    """F of each row, in bounded memory."""
    size = next((x for x in _BLOCK_SIZES if x >= len(rows)), _BLOCK_SIZES[-1])
    rows, compiled = np.asarray(rows), jax.jit(free_energy)
    parts = (
        np.asarray(compiled(model, rows[i]), float)[:own] for i, own in blocks(len(rows), size)
    )
    return np.concatenate(list(parts))


def mean_free_energy(model: RBM, rows: np.ndarray) -> float:
    return float(free_energies(model, rows).mean())

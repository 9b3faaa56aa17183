"""ln Z and the log-likelihood, with an error and a verdict."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, get_args

import jax
import numpy as np
from jax import Array

from rbmjax.analysis.equilibrium.annealing import AnnealingConfig, anneal
from rbmjax.analysis.equilibrium.static import solve
from rbmjax.analysis.equilibrium.tempering import TemperingConfig, temper
from rbmjax.core.errors import InputError, require_choice
from rbmjax.core.verdict import Verdict
from rbmjax.model import RBM, exact, free_energy
from rbmjax.model.states import check_states

LogZMethod = Literal["auto", "exact", "annealing", "tempering", "trajectory", "static"]

_QUICK_SUM = 4e9  # Terms of an exact sum that take some ten seconds.
_BLOCK = 4096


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
    method: LogZMethod = "auto",
    trajectory: Sequence[RBM] = (),
    config: AnnealingConfig | TemperingConfig | None = None,
) -> LogPartition:
    """ln Z. `auto` sums exactly where that takes seconds, and anneals otherwise.

    Args:
        key: Any JAX key.
        model: The RBM.
        data: Its training set, which helps to find the modes.
        method: `exact`, `annealing` from a mixture, `tempering`, tempering along a `trajectory`,
            or a `static` sum for weights of low rank.
        trajectory: The models that came before `model` in training, oldest first.
        config: Of the method. With `auto`, giving one chooses its method.
    """
    require_choice(get_args(LogZMethod), method=method)
    if method == "auto":
        by_config: dict[type, LogZMethod] = {TemperingConfig: "tempering"}
        is_quick = config is None and _terms(model) <= _QUICK_SUM and exact.is_enumerable(model)
        method = "exact" if is_quick else by_config.get(type(config), "annealing")
    if method == "exact" and config is None:
        if not exact.is_enumerable(model):
            raise InputError("neither layer is small enough to sum over: use the method annealing")
        return LogPartition(float(exact.log_partition(model)), 0.0, method, Verdict(True, ()), {})
    if method == "static" and config is None:
        s = solve(key, model)
        return LogPartition(s.log_z, s.log_z_error, method, s.verdict, s.details)
    if method == "annealing" and isinstance(config, AnnealingConfig | None):
        a = anneal(key, model, data, config)
        return LogPartition(a.log_z, a.log_z_error, method, a.verdict, a.details)
    if method in ("tempering", "trajectory") and isinstance(config, TemperingConfig | None):
        earlier = require_trajectory(trajectory) if method == "trajectory" else ()
        t = temper(key, model, data, config, trajectory=earlier)
        return LogPartition(t.log_z, t.log_z_error, method, t.verdict, t.details)
    raise InputError(f"the method {method} takes no {type(config).__name__}")


def evaluate(
    key: Array,
    model: RBM,
    test: np.ndarray,
    data: np.ndarray | None = None,
    *,
    method: LogZMethod = "auto",
    trajectory: Sequence[RBM] = (),
    config: AnnealingConfig | TemperingConfig | None = None,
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
    return Evaluation(-mean_free_energy(model, test) - log_z.value, log_z)


def free_energies(model: RBM, rows: np.ndarray) -> np.ndarray:
    """F of each row, in bounded memory."""
    parts = (jax.jit(free_energy)(model, rows[n : n + _BLOCK]) for n in range(0, len(rows), _BLOCK))
    return np.concatenate([np.asarray(part, float) for part in parts])


def mean_free_energy(model: RBM, rows: np.ndarray) -> float:
    return float(free_energies(model, rows).mean())


def require_trajectory(trajectory: Sequence[RBM]) -> Sequence[RBM]:
    if len(trajectory) == 0:
        raise InputError("the method trajectory needs the earlier models of a run folder")
    return trajectory


def _terms(model: RBM) -> int:
    over_hidden = 2**model.num_hidden * model.visible_bias.size
    return min(over_hidden, model.units.num_colours**model.num_visible * model.num_hidden)

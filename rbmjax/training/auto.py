"""The method `auto`: choose the settings from the data and the budget, and say why.

What cannot be known beforehand, the estimator `steered` measures as the run goes.
"""

import math
from collections.abc import Collection, Mapping
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np

from rbmjax.core import devices
from rbmjax.training.config import TrainConfig
from rbmjax.training.methods import AUTO, implied_by

_QUICK_BATCH, _QUIET_BATCHES = 128, (256, 512, 1024)
_CHEAP_PRODUCT, _ROWS_PER_BATCH_ROW = 2_000_000, 16  # The former is weights times rows.
_ACCELERATION = 256  # An accelerator spends longer on launching such a product than on doing it.
_WEIGHTS_PER_MINUTE = 50_000  # That two CPU cores can train well.
_MOST_BINARY_HIDDEN, _MOST_POTTS_HIDDEN = 500, 1000
_MOST_POTTS_WEIGHTS = 64  # For each row.
_FAINTEST_PRIOR, _STRONGEST_PRIOR = 5e-4, 0.02
_OVERFITTING = 5.0  # Weights per row, which is about the nats by which a fit flatters itself.
_FEWEST_ROWS_TO_SPLIT = 50

_Decision = tuple[str, Any, str]  # A setting, its value and the reason.


class Choice(NamedTuple):
    settings: dict[str, Any]  # Fields of `TrainConfig`.
    reasons: list[str]


def default_hidden(shape: tuple[int, ...], num_rows: float, minutes: float | None = None) -> int:
    """For rows of the `shape` (sites, *q). A pair of Potts sites needs units of its own.

    Binary sites get up to three units each, if there are the `minutes` to train them.

    >>> default_hidden((805,), 4000), default_hidden((805,), 4000, minutes=5)
    (100, 310)
    >>> default_hidden((112, 21), 27_000), default_hidden((253, 21), 3500)
    (672, 100)
    """
    fewest = TrainConfig.num_hidden
    if len(shape) > 1:
        supported = num_rows * min(0.1, _MOST_POTTS_WEIGHTS / math.prod(shape))
        return int(np.clip(min(6 * shape[0], supported), fewest, _MOST_POTTS_HIDDEN))
    affordable = _WEIGHTS_PER_MINUTE * (minutes or 0) / shape[0]
    return int(np.clip(min(3 * shape[0], num_rows / 5, affordable), fewest, _MOST_BINARY_HIDDEN))


def default_sparsity(shape: tuple[int, ...], num_rows: float, observed: float = 1.0) -> float:
    """A prior, which fades as the rows grow, but is never much above the gradient's noise.

    If only a share of the cells is `observed`, the pull of a pair of sites falls as its square,
    and the noise as the share itself. The penalty goes between the two.

    >>> default_sparsity((805,), 4000), default_sparsity((805,), 100)
    (0.0063, 0.04)
    >>> default_sparsity((805,), 4000, observed=0.8)
    0.0045
    """
    prior, noise = (400 / num_rows ** (4 / 3), 0.4) if len(shape) == 1 else (40 / num_rows, 0.25)
    return float(f"{observed**1.5 * min(prior, noise / math.sqrt(num_rows)):.2g}")


def default_colour_prior(shape: tuple[int, ...], num_rows: float) -> float:
    """Of an alignment. A deep one needs none.

    >>> default_colour_prior((253, 21), 3500), default_colour_prior((53, 21), 6000)
    (0.0092, 0.0)
    """
    strength = min(0.004 * (math.prod(shape) / num_rows) ** 2, _STRONGEST_PRIOR)
    return float(f"{strength:.2g}") * (strength >= _FAINTEST_PRIOR)


def default_batch(num_weights: int, num_rows: float) -> int:
    """Also of the chains. Their noise leaves couplings too weak, by more than many rows would.

    >>> default_batch(1600, 20_000), default_batch(1600, 2000), default_batch(80_500, 20_000)
    (1024, 128, 128)
    """
    cheap = _CHEAP_PRODUCT * (_ACCELERATION if devices.is_accelerated() else 1)
    most = min(cheap / num_weights, num_rows / _ROWS_PER_BATCH_ROW)
    return max((x for x in _QUIET_BATCHES if x <= most), default=_QUICK_BATCH)


def choose(
    config: TrainConfig, embedded: np.ndarray, num_rows: float, has_directions: bool = False
) -> Choice:
    """What `auto` makes of rows that stand for a set of `num_rows`. It overrules no setting."""
    objects = {"directions": True} if has_directions else {}
    given = [name for name, value in asdict(config).items() if value is not None]
    return decide(config, given, embedded.shape[1:], num_rows, objects)


def decide(
    config: TrainConfig,
    given: Collection[str],
    shape: tuple[int, ...],
    num_rows: float,
    objects: Mapping[str, Any],
    observed: float = 1.0,
    is_alignment: bool = False,
) -> Choice:
    """`choose` for rows of the `shape` (sites, *q). It leaves the `given` settings alone.

    `objects` are settings beside the config, and `observed` is the share of the cells that are.
    """
    if config.method != AUTO:
        return Choice({}, [])
    weights_per_row = math.prod(shape) * config.num_hidden / num_rows
    method, telling = implied_by({**asdict(config), **objects})
    decisions: list[_Decision]
    if telling:
        decisions = [("method", method, f"the setting {telling[0]} was given")]
    elif config.is_local:
        why = "chains from the data teach a local model the most about a site given the others"
        decisions = [("method", "guarded", why)]
        decisions += [x for x in _for_local(config, num_rows, observed) if x[0] not in given]
    else:
        why = "it measures how well its chains mix, and sets their sweeps, jumps and rate by that"
        decisions, sparsity = (
            [("method", "steered", why)],
            default_sparsity(shape, num_rows, observed),
        )
        batch = default_batch(math.prod(shape) * config.num_hidden, num_rows)
        decisions += [x for x in _for_steered(config, given, sparsity, batch) if x[0] not in given]
        is_penalised = any(name == "sparsity" for name, _, _ in decisions)
        prior = default_colour_prior(shape, num_rows) if is_alignment and len(shape) > 1 else 0
        if prior and is_penalised and config.colour_prior is None:
            why = "the alignment is shallow, so similar letters must share what it shows"
            decisions.append(("colour_prior", prior, why))
    is_sparse = config.sparsity or any(name == "sparsity" for name, _, _ in decisions)
    may_split = num_rows >= _FEWEST_ROWS_TO_SPLIT and config.settling < 1
    may_split = may_split and not (is_sparse or config.is_local or config.l1_squared)
    validates = config.validation is None and may_split and weights_per_row > _OVERFITTING
    if validates:
        why = f"with {weights_per_row:,.0f} weights per row the model can overfit"
        decisions.append(
            ("validation", 0.1, f"{why}, so a tenth of the rows decides when to settle")
        )
    if config.averaging is None and (validates or config.validation):
        decisions.append(("averaging", 0.05, "single iterates are too noisy to validate"))
    return Choice(
        {name: value for name, value, _ in decisions},
        [f"{name} {value}: {reason}" for name, value, reason in decisions],
    )


def _for_local(config: TrainConfig, num_rows: float, observed: float) -> list[_Decision]:
    decisions: list[_Decision] = [
        ("batch_size", _QUICK_BATCH, "many quick updates learn more than few quiet ones"),
        ("optimizer", "rmsprop", "the weights of rare variants learn as fast as the others"),
    ]
    if config.l1 is None and not config.l1_squared:
        why = "it holds at zero the weights that so many rows cannot tell from noise"
        decisions.append(("sparsity", float(f"{observed**1.5 * 4 / num_rows:.2g}"), why))
    return decisions


def _for_steered(
    config: TrainConfig, given: Collection[str], sparsity: float, batch: int
) -> list[_Decision]:
    decisions: list[_Decision] = [
        ("balance", True, "chains that seldom cross leave the weights of clusters to chance")
    ]
    # A rate that is given is one for the optimiser of the config.
    is_free = "optimizer" not in given and config.learning_rate is None
    if is_free:
        why = "it learns local patterns quickly, and moves the clusters gently"
        decisions.append(("optimizer", "normalized", why))
    elif config.optimizer != "normalized":
        why = "this optimiser's steps grow with the noise of the gradient"
        return [*decisions, ("num_chains", TrainConfig.batch_size, why)]
    if batch > _QUICK_BATCH:
        why = "the model is small for the device and the rows are many, so noise limits its fit"
        decisions += [("batch_size", batch, why), ("num_chains", batch, why)]
    else:
        why = "many quick updates learn more in the time than few quiet ones"
        decisions.append(("batch_size", batch, why))
    if config.l1 is None and not config.l1_squared:
        why = "it holds at zero the weights that so many rows cannot tell from noise"
        decisions.append(("sparsity", sparsity, why))
    return decisions

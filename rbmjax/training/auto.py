"""The method `auto`: choose a method and its settings from the data, and say why."""

import math
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np

from rbmjax.modes.clusters import Clusters, find_clusters
from rbmjax.training.config import TrainConfig
from rbmjax.training.methods import AUTO, implied_by

_ONE_CLOUD, _FAR_APART = 0.45, 0.8  # Separations of the data's clusters.
_MOST_JUMPING_UNITS = 150, 1000  # At those separations. Jumps of more hidden units are refused.
_FEW_UNITS = 32
_OVERFITTING = 5.0  # Weights per row, which is about the nats by which a fit flatters itself.
_FEWEST_ROWS_TO_SPLIT = 50

_Decision = tuple[str, Any, str]  # A setting, its value and the reason.


class Choice(NamedTuple):
    settings: dict[str, Any]  # Fields of `TrainConfig`.
    reasons: list[str]


def default_hidden(shape: tuple[int, ...], num_rows: float) -> int:
    """For rows of the `shape` (sites, *q). A pair of Potts sites needs units of its own.

    >>> default_hidden((805,), 4000), default_hidden((112, 21), 27_000)
    (100, 672)
    """
    if len(shape) == 1:
        return TrainConfig.num_hidden
    return int(np.clip(min(6 * shape[0], num_rows / 10), TrainConfig.num_hidden, 1000))


def choose(
    config: TrainConfig, embedded: np.ndarray, num_rows: float, has_directions: bool = False
) -> Choice:
    """What `auto` makes of rows that stand for a set of `num_rows`. It overrules no setting."""
    objects = {"directions": True} if has_directions else {}
    return decide(config, embedded.shape[1:], num_rows, find_clusters(embedded), objects)


def decide(
    config: TrainConfig,
    shape: tuple[int, ...],
    num_rows: float,
    clusters: Clusters,
    objects: Mapping[str, Any],
) -> Choice:
    """`choose` for rows of the `shape` (sites, *q). `objects` are settings beside the config."""
    if config.method != AUTO:
        return Choice({}, [])
    weights_per_row = math.prod(shape) * config.num_hidden / num_rows
    method, telling = implied_by({**asdict(config), **objects})
    decisions: list[_Decision]
    if telling:
        decisions = [("method", method, f"the setting {telling[0]} was given")]
    else:
        decisions = _method(config, clusters, is_potts=len(shape) > 1)
    may_split = num_rows >= _FEWEST_ROWS_TO_SPLIT and config.settling < 1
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


def _method(config: TrainConfig, clusters: Clusters, is_potts: bool) -> list[_Decision]:
    cells, separation = clusters.cells, clusters.separation
    found = f"the data have no clear clusters (separation {separation:.2f})"
    if separation > _ONE_CLOUD:
        found = f"the data fall into {len(cells.centers)} clusters (separation {separation:.2f})"
        reason = f"{found}, between which Gibbs chains would stop moving"
    else:
        reason = f"{found}, but few hidden units grow strong and trap Gibbs chains"
    if config.num_hidden > np.interp(separation, [_ONE_CLOUD, _FAR_APART], _MOST_JUMPING_UNITS):
        why = f"{found}, and jumps of so many hidden units would be refused"
        return [("method", "pcd", why), *(_wide_potts(config) if is_potts else [])]
    share = round(float(np.interp(separation, [_ONE_CLOUD, _FAR_APART], [0.1, 1])), 1)
    why = "the wider the gaps between clusters, the more jumps are worth their time"
    decisions: list[_Decision] = [("method", "jump", reason), ("jumping", share, why)]
    if config.num_chains is None and config.num_hidden <= _FEW_UNITS:
        why = "so few hidden units gain more from quick updates than from quiet ones"
        decisions.append(("num_chains", 250, why))
    return decisions


def _wide_potts(config: TrainConfig) -> list[_Decision]:
    why = "many hidden units over Potts sites gain more from quick updates than from quiet ones"
    decisions: list[_Decision] = [("num_sweeps", 1, why), ("num_chains", 250, "likewise")]
    if config.optimizer == "whitened":
        decisions.append(("learning_rate", 0.2, "the weights of rare colours are slow to learn"))
    return [decision for decision in decisions if getattr(config, decision[0]) is None]

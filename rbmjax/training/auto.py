"""The method `auto`: choose a method and its settings from the data, and say why."""

from typing import Any, NamedTuple

import numpy as np

from rbmjax.analysis.clustering import find_clusters
from rbmjax.training.config import TrainConfig

_CLUSTERED = 0.55  # The silhouette above which the data have gaps.
_MOST_JUMPING_UNITS = 150  # On data without clusters, jumps of more hidden units are refused.
_OVERFITTING = 5.0  # Weights per row, which is about the nats by which a fit flatters itself.
_FEWEST_ROWS_TO_SPLIT = 50


class Choice(NamedTuple):
    settings: dict[str, Any]  # Fields of `TrainConfig`.
    reasons: list[str]


def choose(
    config: TrainConfig, embedded: np.ndarray, num_rows: int, has_directions: bool = False
) -> Choice:
    """What `auto` makes of rows that stand for a set of `num_rows`. It overrules no setting."""
    if config.method != "auto":
        return Choice({}, [])
    method, reason = _method(config, embedded, has_directions)
    settings: dict[str, Any] = {"method": method}
    reasons = [f"method {method}: {reason}"]

    weights_per_row = embedded[0].size * config.num_hidden / num_rows
    may_split = num_rows >= _FEWEST_ROWS_TO_SPLIT and config.settling < 1
    if config.validation is None and may_split and weights_per_row > _OVERFITTING:
        settings["validation"] = 0.1
        reasons.append(
            f"validation 0.1: with {weights_per_row:,.0f} weights per row the model can overfit, "
            "so a tenth of the rows decides when to settle"
        )
    if config.averaging is None and settings.get("validation", config.validation):
        settings["averaging"] = 0.05
        reasons.append("averaging 0.05: single iterates are too noisy to validate")
    return Choice(settings, reasons)


def _method(config: TrainConfig, embedded: np.ndarray, has_directions: bool) -> tuple[str, str]:
    if has_directions or config.num_dims or config.stiffness or config.spacing:
        return "tethered", "a setting of the tether was given"
    if config.num_levels:
        return "pt", "a number of levels was given"
    if config.num_components:
        return "jump", "a number of components was given"
    cells, separation = find_clusters(embedded)
    if separation > _CLUSTERED:
        found = f"the data fall into {len(cells.centers)} clusters (separation {separation:.2f})"
        return "jump", f"{found}, between which Gibbs chains would not move"
    found = f"the data have no clear clusters (separation {separation:.2f})"
    if config.num_hidden <= _MOST_JUMPING_UNITS:
        return "jump", f"{found}, but few hidden units grow strong and trap Gibbs chains"
    return "pcd", f"{found}, and jumps of {config.num_hidden} hidden units would be refused"

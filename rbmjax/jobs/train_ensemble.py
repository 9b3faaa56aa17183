"""Train a model for each of several seeds and learning rates in one call."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from rbmjax.core.errors import InputError, require_positive
from rbmjax.data import DataSource
from rbmjax.model import RBM, as_dense
from rbmjax.runs import preparation
from rbmjax.runs.settings import choose_config, gather_settings
from rbmjax.runs.terminal import progress_bar
from rbmjax.training import ensemble_chunks, make_plan
from rbmjax.training.config import DEFAULT_RATES, DEFAULT_UPDATES

_OF_ONE_RUN = "resample", "minutes", "validation", "seed", "learning_rate", "balance", "conditional"


class Member(NamedTuple):
    seed: int
    learning_rate: float
    model: RBM  # Not finite, if its training diverged.

    def __repr__(self) -> str:
        state = "" if np.isfinite(self.model.weights).all() else ", diverged"
        return f"Member(seed {self.seed}, learning rate {self.learning_rate:g}{state})"


def train_ensemble(
    data: DataSource,
    *,
    seeds: Sequence[int] = (0,),
    learning_rates: Sequence[float] | None = None,
    sample_weights: np.ndarray | None = None,
    directions: np.ndarray | None = None,
    progress: bool = True,
    **settings: Any,
) -> list[Member]:
    """One model for each pair of a seed and a rate, all from one compiled program.

    The other arguments are those of `train`. Nothing is written, validated or judged: compare the
    members with `evaluate`.
    """
    if refused := [name for name in _OF_ONE_RUN if settings.get(name)]:
        raise InputError(
            f"an ensemble has no {refused[0]}: give seeds, learning_rates, num_updates"
        )
    given, objects = gather_settings(None, settings | {"validation": 0, "directions": directions})
    if objects.optimizer is not None:
        raise InputError("an ensemble sets the learning rates, so its optimizer is given by name")
    config = choose_config(given, None)
    training = preparation.read_training(data, sample_weights, config, progress)
    config = preparation.with_default_hidden(config, given, training, None)
    preparation.require_room(config, training, preparation.wiring_of(config, training, None))
    if learning_rates is not None:  # They are rates for the optimiser of the config.
        given |= {"optimizer": config.optimizer}
    choice = preparation.choose_settings(config, given, training, objects)
    config = replace(config, **choice.settings)
    method = preparation.resolve_method(config, objects)
    trainer = preparation.make_trainer(config, training, method, objects)
    base = config.learning_rate or DEFAULT_RATES[config.optimizer]
    pairs = list(product(seeds, [base] if learning_rates is None else learning_rates))
    require_positive(number_of_members=len(pairs))
    first = {
        seed: preparation.first_state(replace(config, seed=seed), training, trainer, objects)
        for seed in seeds
    }
    states, factors = [first[seed] for seed, _ in pairs], [rate / base for _, rate in pairs]
    plan = make_plan(config.num_updates or DEFAULT_UPDATES, config.settling)
    with progress_bar(progress) as show:
        for chunks in ensemble_chunks(trainer, states, plan, factors):
            show(f"{len(pairs)} models by {config.method}", chunks[0].age / plan.num_updates)
    return [Member(*pair, as_dense(chunk.model)) for pair, chunk in zip(pairs, chunks, strict=True)]

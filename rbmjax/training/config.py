"""The settings of a run, and the estimator and optimiser that they name."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
import optax

from rbmjax.errors import InputError, require_positive
from rbmjax.training.contrastive import cd, pcd, rdm
from rbmjax.training.estimator import Estimator
from rbmjax.training.optimizers import whitened_sgd
from rbmjax.training.tmc import tethered

Method = Literal["tethered", "pcd", "cd", "rdm"]
OptimizerName = Literal["whitened", "sgd", "adam"]

DEFAULT_UPDATES = 5000
DEFAULT_RATES = {"whitened": 0.1, "sgd": 0.01, "adam": 0.001}
PRIOR_PRECISION = 8.0
"""Of a Gaussian prior on each weight. Over the number of rows, it is the default `l2`."""


@dataclass(frozen=True)
class TrainConfig:
    """What `rbmjax.train` takes as keywords. None leaves the choice to the method or the data.

    Attributes:
        method: The estimator of the model term.
        num_hidden: Hidden units.
        num_updates: The length of the run. 5,000 if `minutes` is not given either.
        minutes: Its length in wall time instead.
        num_sweeps: Per update: 1 for `tethered`, and 10 for the others.
        num_chains: As the windows need for `tethered`, the batch for `cd`, 500 for the others.
        batch_size: Rows per update.
        optimizer: `whitened`, `sgd` or `adam`. `custom` marks one that was passed as an object.
        learning_rate: 0.1, 0.01 and 0.001 for these three.
        l2: The penalty l2 |W|²/2. By default 8 over the number of rows.
        settling: The last share of the run, in which the rate falls to zero.
        centered: Optimise in centred coordinates.
        num_dims: Tethered directions.
        stiffness: α of the tether.
        spacing: Between its windows.
        seed: Of all random numbers.
    """

    method: Method = "tethered"
    num_hidden: int = 100
    num_updates: int | None = None
    minutes: float | None = None
    num_sweeps: int | None = None
    num_chains: int | None = None
    batch_size: int = 500
    optimizer: OptimizerName | Literal["custom"] = "whitened"
    learning_rate: float | None = None
    l2: float | None = None
    settling: float = 0.5
    centered: bool = True
    num_dims: int | None = None
    stiffness: float | None = None
    spacing: float | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        counts = "num_hidden", "num_updates", "num_sweeps", "num_chains", "batch_size", "num_dims"
        for name in (*counts, "minutes", "learning_rate", "stiffness", "spacing"):
            require_positive(**{name: getattr(self, name)})
        for name in (*counts, "seed"):
            if not isinstance(getattr(self, name), int | None):
                raise InputError(f"{name} must be an integer, not {getattr(self, name)!r}")
        if self.method not in get_args(Method):
            raise InputError(f"the method is one of {get_args(Method)}, not {self.method!r}")
        if self.optimizer not in (*DEFAULT_RATES, "custom"):
            raise InputError(f"the optimizer is one of {(*DEFAULT_RATES,)}, not {self.optimizer!r}")
        if self.optimizer == "custom" and self.learning_rate is not None:
            raise InputError("an optimiser that is passed as an object has its own learning rate")
        if self.num_updates is not None and self.minutes is not None:
            raise InputError("give the length of a run in updates or in minutes, not both")
        if not 0 <= self.settling <= 1:
            raise InputError(f"settling is a share from 0 to 1, not {self.settling}")
        if self.l2 is not None and not 0 <= self.l2 < np.inf:
            raise InputError(f"l2 must be zero or a positive number, not {self.l2}")


def make_estimator(config: TrainConfig, directions: np.ndarray | None = None) -> Estimator:
    def given(*names: str) -> dict:
        return {name: getattr(config, name) for name in names if getattr(config, name) is not None}

    chains, held = given("num_chains", "num_sweeps"), given("num_dims", "stiffness", "spacing")
    if config.method == "tethered":
        return tethered(**chains, **held, directions=directions)
    if held or directions is not None:
        raise InputError(f"dims, directions, stiffness and spacing mean nothing to {config.method}")
    return {"pcd": pcd, "cd": cd, "rdm": rdm}[config.method](**chains)


def make_optimizer(config: TrainConfig, embedded: np.ndarray) -> optax.GradientTransformation:
    """The optimiser of that name, without the penalty."""
    rate = config.learning_rate or DEFAULT_RATES[config.optimizer]
    if config.optimizer == "whitened":
        return whitened_sgd(embedded, config.num_hidden, rate)
    return {"sgd": optax.sgd, "adam": optax.adam}[config.optimizer](rate)

"""The settings of a run, and the estimator and optimiser that they name."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import optax

from rbmjax.analysis.dynamics.short_runs import Start
from rbmjax.core.errors import InputError, require_choice, require_count, require_positive
from rbmjax.model.units import BINARY, HIDDEN_KINDS, HiddenUnits, Units
from rbmjax.modes import Components
from rbmjax.modes.neighbours import find_neighbours
from rbmjax.training.colours import penalize_colours
from rbmjax.training.methods import AUTO, CUSTOM, METHODS
from rbmjax.training.normalized import normalized_sgd, warm_rmsprop
from rbmjax.training.optimizers import penalize_l1_squared, penalize_weights, whitened_sgd
from rbmjax.training.sparsity import penalize_density

OptimizerName = Literal["whitened", "sgd", "adam", "normalized", "rmsprop"]

DEFAULT_UPDATES = 5000
DEFAULT_RATES = {"whitened": 0.1, "sgd": 0.01, "adam": 0.001, "normalized": 0.005, "rmsprop": 0.015}

_LONGEST = 10**7  # Minutes, or sweeps in one update. The probes of mixing run many times as many.
_PLENTY = 400  # Rows for each site, with which smoothing over neighbours only blurs the couplings.
_PENALTIES = "l1", "l2", "sparsity", "l1_squared", "colour_prior"
_LARGEST = dict.fromkeys(("learning_rate", *_PENALTIES), 1e38) | {"stiffness": 1e18, "spacing": 1e9}
"""Beyond these, the first update overflows in float32."""


@dataclass(frozen=True)
class TrainConfig:
    """The settings of `rbmjax.train`, which also takes them as keywords.

    None leaves the choice to the method or the data. A config fixes the hidden units, the batch and
    the optimiser. To have `auto` choose those too, give keywords and leave these out.

    Attributes:
        method: The estimator of the model term. `auto` chooses it, and settings left at None.
            `custom` marks one that was passed as an object.
        num_hidden: Hidden units. Without a config, `rbmjax.train` gives Potts data up to six for
            each site, and binary data up to three if the `minutes` allow.
        num_updates: The length of the run. 5,000 if `minutes` is not given either.
        minutes: Its length in wall time instead.
        num_sweeps: Per update: 1 for `jump`, `tethered`, `pt` and `guarded`, 2 for `ptt`, 10 for
            the others. `steered` measures how many it needs.
        num_chains: 500, but 128 for `steered`, as the windows need for `tethered`, the batch for
            `cd`, 32 for `guarded`, and 200 on each level for `pt`.
        batch_size: Rows per update.
        optimizer: `whitened`, `sgd`, `adam`, `normalized` or `rmsprop`. `custom` marks one that
            was passed as an object.
        learning_rate: 0.1, 0.01, 0.001, 0.005 and 0.015 for these five.
        l2: The penalty l2 ΣW²/2. By default 2 over the number of rows.
        l1: The penalty l1 Σ|W|. By default 4 over the rows, times √q for Potts, up to 0.001.
        settling: The last share of the run, in which the rate falls to zero.
        centered: Optimise in centred coordinates.
        averaging: The model is the mean over about this last share of the updates. 0 is off.
        validation: The share of the rows that is held out until settling begins. It begins early,
            from the best model, if their likelihood falls. 0 is off.
        identity: Each row counts as one over the rows that agree with it at this share of the
            sites. 0.8 for an alignment. 0 is off, as for all other data.
        chain_start: Of `rdm`, `tap` and `pcd`: `noise` (the default), the data's `means`, or for
            the last two the `data`.
        damping: Of the iterations of `tap`. 0.5 by default.
        num_levels: Temperatures of `pt`. 10 by default.
        num_components: Of the proposal of `jump`. 32 by default.
        jumping: The share of its chains that jump in each sweep. All by default.
        num_dims: Tethered directions.
        stiffness: α of the tether.
        spacing: Between its windows.
        seed: Of all random numbers.
        sparsity: The penalty sparsity Σ σ ln(1 + |W|), where σ is the deviation of the site, and
            |W| is smoothed over correlated binary sites. With it, `l1` and `l2` are 0 by default.
        balance: Have the final check correct the weights of the clusters, by a tilt of the biases.
            It is on by default for `auto`, `tethered` and `ptt`.
        conditional: Make the labels of the rows part of the model, for `classify` and to draw rows
            of one label. Rows without a label count too.
        local: Each hidden unit sees one stretch of the sites, and a few see all. `auto` chooses it
            for long rows of linked sites, unless the hidden units are given.
        stretch: The sites that such a unit sees, 1,000 by default. It implies `local`.
        hidden_units: `binary` by default, or `gaussian`, `relu` or `drelu`.
        l1_squared: The penalty l1_squared Σ (Σ|W|)² / 2qN for N sites of q colours, which gives
            sparse, readable units. With it, the other penalties are 0 by default.
        resample: Train on a draw of the rows with replacement, which the `seed` chooses. Several
            such runs give `couplings` their errors.
        colour_prior: A further penalty on the squared weights of Potts sites, which spares those
            that similar colours share. `auto` chooses it for a shallow alignment.
    """

    method: str = AUTO
    num_hidden: int = 100
    num_updates: int | None = None
    minutes: float | None = None
    num_sweeps: int | None = None
    num_chains: int | None = None
    batch_size: int = 500
    optimizer: OptimizerName | Literal["custom"] = "whitened"
    learning_rate: float | None = None
    l2: float | None = None
    l1: float | None = None
    settling: float = 0.5
    centered: bool = True
    averaging: float | None = None
    validation: float | None = None
    identity: float | None = None
    chain_start: Start | None = None
    damping: float | None = None
    num_levels: int | None = None
    num_components: int | None = None
    jumping: float | None = None
    num_dims: int | None = None
    stiffness: float | None = None
    spacing: float | None = None
    seed: int = 0
    sparsity: float | None = None
    balance: bool | None = None
    conditional: bool | None = None
    local: bool | None = None
    stretch: int | None = None
    hidden_units: str | None = None
    l1_squared: float | None = None
    resample: bool | None = None
    colour_prior: float | None = None

    def __post_init__(self) -> None:
        counts: tuple[str, ...]
        counts = "num_hidden", "num_updates", "num_sweeps", "num_chains", "batch_size", "num_dims"
        counts += "num_levels", "num_components", "stretch"
        require_count(**{name: getattr(self, name) for name in counts})
        for name in ("minutes", "learning_rate", "stiffness", "spacing"):
            require_positive(**{name: getattr(self, name)})
        for name in ("minutes", "num_sweeps"):
            if (value := getattr(self, name) or 0) > _LONGEST:
                raise InputError(f"{name} can be {_LONGEST:,} at most, not {value:,}")
        for name, most in _LARGEST.items():
            if most < (value := getattr(self, name) or 0) < np.inf:
                raise InputError(f"{name} can be {most:.0e} at most, not {value}")
        if not isinstance(self.seed, int | None):
            raise InputError(f"seed must be an integer, not {self.seed!r}")
        if self.method != CUSTOM:
            require_choice([AUTO, *METHODS], method=self.method)
        if self.optimizer not in (*DEFAULT_RATES, "custom"):
            raise InputError(f"the optimizer is one of {(*DEFAULT_RATES,)}, not {self.optimizer!r}")
        if self.optimizer == "custom" and self.learning_rate is not None:
            raise InputError("an optimiser that is passed as an object has its own learning rate")
        if self.num_updates is not None and self.minutes is not None:
            raise InputError("give the length of a run in updates or in minutes, not both")
        for name in ("settling", "averaging", "validation", "jumping", "identity"):
            if not 0 <= (getattr(self, name) or 0) <= 1:
                raise InputError(f"{name} is a share from 0 to 1, not {getattr(self, name)}")
        if self.validation and self.settling == 1:
            raise InputError("validation decides when settling begins, so settling must be below 1")
        require_choice(HIDDEN_KINDS, hidden_units=self.hidden_units or "binary")
        if self.stretch and self.local is False:
            raise InputError("only a local model has a stretch")
        if self.is_local and self.conditional:
            raise InputError("labels belong to no stretch, so a local model cannot be conditional")
        for name in _PENALTIES:
            if not 0 <= (penalty := getattr(self, name) or 0) < np.inf:
                raise InputError(f"{name} must be zero or a positive number, not {penalty}")

    @property
    def is_local(self) -> bool:
        return bool(self.local or self.stretch)

    @property
    def kind(self) -> HiddenUnits:
        return HIDDEN_KINDS[self.hidden_units or "binary"]


def make_penalty(
    config: TrainConfig,
    num_rows: float,
    mean: np.ndarray,
    rows: np.ndarray | None = None,
    units: Units = BINARY,
) -> optax.GradientTransformation:
    """By default that of the prior exp(−4|w| − w²) on each weight.

    The default l1 is bounded, because a larger one would keep hidden units from growing. For
    Potts sites, it grows as the norm over their colours does. `mean` is that of the data. If its
    `rows` are given, the sparsity goes by the neighbours of binary sites.
    """
    if config.colour_prior:
        others = make_penalty(replace(config, colour_prior=None), num_rows, mean, rows, units)
        return optax.chain(penalize_colours(config.colour_prior, mean), others)
    if config.l1_squared:
        rest = replace(config, l1=config.l1 or 0, l2=config.l2 or 0, l1_squared=None)
        others = make_penalty(rest, num_rows, mean, rows, units)
        return optax.chain(penalize_l1_squared(config.l1_squared), others)
    if config.sparsity:
        is_scarce = num_rows < _PLENTY * len(mean)
        has_neighbours = mean.ndim == 1 and is_scarce and not (config.is_local or units.is_real)
        neighbours = find_neighbours(rows) if rows is not None and has_neighbours else None
        density = penalize_density(config.sparsity, mean, neighbours, units)
        if not (config.l1 or config.l2):
            return density
        return optax.chain(density, penalize_weights(config.l2 or 0, config.l1 or 0))
    l1 = min(4 * mean[0].size ** 0.5 / num_rows, 1e-3) if config.l1 is None else config.l1
    return penalize_weights(2 / num_rows if config.l2 is None else config.l2, l1)


def make_optimizer(
    config: TrainConfig, components: Components, units: Units = BINARY
) -> optax.GradientTransformation:
    """The optimiser of that name, without the penalty."""
    rate = config.learning_rate or DEFAULT_RATES[config.optimizer]
    if config.optimizer == "whitened":
        return whitened_sgd(components, config.num_hidden, rate)
    if config.optimizer == "normalized":
        return normalized_sgd(components, config.num_hidden, rate, units)
    return {"sgd": optax.sgd, "adam": optax.adam, "rmsprop": warm_rmsprop}[config.optimizer](rate)

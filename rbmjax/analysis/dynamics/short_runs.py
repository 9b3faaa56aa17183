"""Sampling as a procedure: a fixed number of steps of some dynamics, from a stated start."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, get_args

import jax
import numpy as np
from jax import Array

from rbmjax.core.blocks import BLOCK_SIZE, blocks
from rbmjax.core.devices import gather
from rbmjax.core.errors import InputError, require_choice, require_positive
from rbmjax.core.stream import host_generator
from rbmjax.model import RBM
from rbmjax.model.start import independent_field
from rbmjax.model.states import Clamp, check_states
from rbmjax.sampling import advance, gibbs, mean_field, tap
from rbmjax.sampling.chains import draw

Dynamics = Literal["gibbs", "mean-field", "tap"]
Start = Literal["noise", "means", "data"]
Chains = gibbs.State | mean_field.State


@dataclass(frozen=True)
class Procedure:
    """How samples are made without regard to equilibrium.

    Attributes:
        dynamics: Heat-bath sweeps, or iterations of the means, from which states are then drawn.
        num_sweeps: Of the dynamics.
        start: Uniform `noise`, independent sites with the data's `means`, or rows of the `data`.
        damping: The share of its old value that a mean keeps. Gibbs sweeps ignore it.
        block_size: Chains that run at a time. Raise it on an accelerator.
    """

    dynamics: Dynamics = "gibbs"
    num_sweeps: int = 10
    start: Start = "noise"
    damping: float = mean_field.DAMPING
    block_size: int = BLOCK_SIZE

    def __post_init__(self) -> None:
        require_choice(get_args(Dynamics), dynamics=self.dynamics)
        require_choice(get_args(Start), start=self.start)
        require_positive(num_sweeps=self.num_sweeps, block_size=self.block_size)
        if not 0 <= self.damping < 1:
            raise InputError(f"damping is a share from 0 to below 1, not {self.damping}")

    @property
    def details(self) -> dict[str, object]:
        return {"dynamics": self.dynamics, "sweeps": self.num_sweeps, "start": self.start}

    def __str__(self) -> str:
        origin = "noise" if self.start == "noise" else f"the {self.start}"
        return f"{self.num_sweeps:,} {self.dynamics} sweeps from {origin}"


def short_run(
    key: Array,
    model: RBM,
    procedure: Procedure,
    num_samples: int,
    data: np.ndarray | None = None,
    clamp: Clamp | None = None,
) -> np.ndarray:
    """The ends of `num_samples` chains, or of as many for each row of `clamp`.

    >>> model = RBM(np.zeros((24, 4), "f"), np.full(24, 30, "f"), np.zeros(4, "f"))
    >>> print(short_run(jax.random.key(0), model, Procedure(num_sweeps=1), 5).all())
    True
    """
    times = [procedure.num_sweeps]
    return next(snapshots(key, model, procedure, times, num_samples, data, clamp))


def snapshots(
    key: Array,
    model: RBM,
    procedure: Procedure,
    times: Sequence[int],
    num_samples: int,
    data: np.ndarray | None = None,
    clamp: Clamp | None = None,
) -> Iterator[np.ndarray]:
    """The same chains after each of the rising `times`, which stand in for `num_sweeps`."""
    require_positive(num_samples=num_samples)
    steps = np.diff([0, *times])
    if steps.dtype.kind != "i" or len(steps) == 0 or steps[0] < 0 or (steps[1:] <= 0).any():
        raise InputError(f"the times must be rising numbers of sweeps, not {list(times)}")
    if clamp is not None:
        clamp.check(model)
    start_key, run_key = jax.random.split(key)
    rng, count = host_generator(start_key), num_samples * (len(clamp.known) if clamp else 1)
    field = start_field(model, procedure.start, data)
    rows = None
    if procedure.start == "data" and data is not None:
        rows = data[np.resize(rng.permutation(len(data)), count)]

    def begin(number: int, index: np.ndarray) -> tuple[Chains, np.ndarray]:
        if rows is None:
            fields = np.broadcast_to(field, (len(index), *field.shape))
            visible = np.asarray(draw(jax.random.fold_in(start_key, number), model.units, fields))
        else:
            visible = rows[index]
        known = np.zeros(visible.shape, bool)
        if clamp is not None:
            known = clamp.known[index // num_samples]
            visible = np.where(known, clamp.visible[index // num_samples], visible)
        if procedure.dynamics == "gibbs":
            return gibbs.init(visible, model.units), known
        return jax.jit(mean_field.init)(model, visible), known

    layout = blocks(count, procedure.block_size)
    kept: dict[int, tuple[Chains, np.ndarray]] = {}
    for time, num_steps in zip(times, steps.tolist(), strict=True):
        parts = []
        for number, (index, own) in enumerate(layout):
            chains, known = kept.pop(number) if number in kept else begin(number, index)
            block_key = jax.random.fold_in(jax.random.fold_in(run_key, time), number)
            chains, visible = _advance(
                block_key, model, chains, known, num_steps, procedure.damping, procedure.dynamics
            )
            parts.append(np.asarray(gather(visible))[:own])
            if time != times[-1]:
                kept[number] = chains, known
        yield np.concatenate(parts)


def start_field(model: RBM, start: str, data: np.ndarray | None) -> np.ndarray:
    """The field of the independent sites that chains start from: zero but for the start `means`."""
    if start != "noise":
        if data is None:
            raise InputError(f"the start '{start}' needs the training set")
        check_states(model, data)
    if start == "means" and data is not None:
        return np.asarray(independent_field(data, model.units), model.weights.dtype)
    return np.zeros(model.visible_bias.shape, model.weights.dtype)


@partial(jax.jit, static_argnames="dynamics")
def _advance(
    key: Array,
    model: RBM,
    chains: Chains,
    known: Array,
    num_steps: int,
    damping: float,
    dynamics: Dynamics,
) -> tuple[Chains, Array]:
    """The chains after `num_steps` more steps, and the states that they stand for."""
    if isinstance(chains, gibbs.State):
        chains = advance(key, gibbs.step, model, chains, known, num_sweeps=num_steps)
        return chains, chains.visible
    step = tap.step if dynamics == "tap" else mean_field.step
    chains = advance(key, step, model, chains, known, damping, num_sweeps=num_steps)
    return chains, model.units.draw_from_means(key, chains.visible)

"""Several models in one compiled program: `vmap` over seeds and learning rates."""

from collections.abc import Iterator, Sequence
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

from rbmjax.core.errors import InputError, require_positive
from rbmjax.training.loop import Chunk, Trainer, chunk_end, updates_until
from rbmjax.training.plan import Plan
from rbmjax.training.update import TrainState


def ensemble_chunks(
    trainer: Trainer,
    states: Sequence[TrainState],
    plan: Plan,
    rate_factors: Sequence[float] | None = None,
) -> Iterator[list[Chunk]]:
    """`Trainer.chunks` for states of one age and shape, side by side on one device.

    Each member's step is scaled by its rate factor. Under `vmap` a conditional runs all of its
    branches, which makes `ptt` far slower than it is alone.

    >>> import optax
    >>> from rbmjax.model import init_model
    >>> from rbmjax.training import make_plan, pcd
    >>> data = np.array([[1, 1, 0, 0], [0, 0, 1, 1]])
    >>> trainer = Trainer(pcd(num_chains=20), optax.sgd(0.1), data)
    >>> keys = jax.random.split(jax.random.key(0), 3)
    >>> states = [trainer.init(key, init_model(key, data, 3)) for key in keys]
    >>> *_, last = ensemble_chunks(trainer, states, make_plan(10), rate_factors=[0.3, 1, 3])
    >>> [chunk.age for chunk in last]
    [10, 10, 10]
    """
    factors = np.ones(len(states)) if rate_factors is None else np.asarray(rate_factors, float)
    if len({int(state.age) for state in states}) != 1 or factors.shape != (len(states),):
        raise InputError("an ensemble needs states of one age, and one rate factor for each")
    require_positive(rate_factor=factors.min())
    age, stacked = int(states[0].age), _stack(states)
    # The age is shared, so that the loop need not mask members that are done.
    axes = TrainState(0, 0, 0, 0, None, 0)  # type: ignore[arg-type]
    advance = jax.jit(
        jax.vmap(partial(updates_until, trainer.update), (axes, None, None, None, 0), (axes, 0))
    )
    while age < plan.num_updates:
        if trainer.is_due_for_revision(age):
            stacked = _stack([trainer.revise(state) for state in states])
        age = chunk_end(age, plan)
        stacked, metrics = advance(stacked, trainer.data, plan, age, factors)
        states, metrics = _unstack(stacked), jax.device_get(metrics)
        yield [
            Chunk(age, state, {name: float(x[n]) for name, x in metrics.items()}, plan)
            for n, state in enumerate(states)
        ]


@jax.jit
def _stack(states: Sequence[TrainState]) -> TrainState:
    return jax.tree.map(lambda *leaves: jnp.stack(leaves), *states)._replace(age=states[0].age)


@jax.jit
def _unstack(stacked: TrainState) -> list[TrainState]:
    return [
        jax.tree.map(lambda x, n=n: x if x is stacked.age else x[n], stacked)
        for n in range(len(stacked.key))
    ]

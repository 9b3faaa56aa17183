"""The model term from persistent chains that are watched, and given the moves that they need.

Every few updates, three measurements set the course:

- The *memory* of the chains is their correlation from one update to the next, along the leading
  components of the data. While it is high, they get more sweeps.
- The *crossings* are the jumps that take a chain to another cluster. The more there are, the more
  often the chains jump. Jumps never stop altogether, so that they go on being measured.
- The *drift* is the distance between the chains' shares of the clusters and the data's. If it is
  large while they mix slowly, they cannot follow the model, and the learning rate falls.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array, lax

from rbmjax.core.errors import require_positive
from rbmjax.core.product import matmul
from rbmjax.model import RBM, statistics
from rbmjax.model.rbm import features
from rbmjax.modes.clusters import Cells, Clusters, find_clusters
from rbmjax.sampling import advance, gibbs
from rbmjax.sampling import jump as kernel
from rbmjax.training.estimator import Estimator, Method, ModelTerm
from rbmjax.training.estimators.jump import JumpState, follow_data, proposal_of, send_scouts, start
from rbmjax.training.estimators.strays import seat_strays

STEER_EVERY = 50
"""Updates, over about as many of which the gauges average."""

_FORGETFUL, _STICKY = 0.55, 0.75  # Memories.
_MOST_SWEEPS, _UPDATES_PER_SWEEP = 6, 2000  # A young model gains more from updates than sweeps.
_WORTH_A_JUMP, _LONGEST_PERIOD = 0.05, 32  # Crossings, and updates from one jump to the next.
_ADRIFT, _SLOWEST = 0.2, 0.25  # A drift, and a factor on the rate.
_REFUSED = 0.01  # An acceptance, below which no jump will reach what the scouts find.
_PROPOSAL_ROWS = 4000  # The noise of fewer adds up over hundreds of units, and jumps are refused.


class Gauges(NamedTuple):
    """Running means."""

    memory: Array
    drift: Array
    acceptance: Array
    crossings: Array


class Course(NamedTuple):
    sweeps: Array  # In each update.
    period: Array  # Of the jumps.
    rate: Array


class SteeredState(NamedTuple):
    jumps: JumpState  # With the chains.
    clusters: Cells
    shares: Array  # (clusters,), of the data.
    gauges: Gauges
    course: Course
    age: Array
    scouted_at: Array


def steered(num_chains: int = 128, num_sweeps: int | None = None) -> Estimator:
    """Persistent chains whose sweeps, jumps and learning rate follow from how well they mix.

    With `num_sweeps`, every update has that many.
    """
    require_positive(num_chains=num_chains, num_sweeps=num_sweeps)

    def init(
        key: Array, model: RBM, rows: np.ndarray, clusters: Clusters | None = None
    ) -> SteeredState:
        embedded = model.units.embed(rows)
        clusters = clusters or find_clusters(embedded)
        zero, one = np.zeros((), model.weights.dtype), np.int32(1)
        return jax.device_put(
            SteeredState(
                start(key, model, rows, clusters.partition(), num_chains),
                clusters.cells,
                np.asarray(clusters.cells.membership(embedded)).mean(0),
                Gauges(*jax.device_put([zero] * 4)),
                Course(*jax.device_put([one * (num_sweeps or 1), one, zero + 1])),
                *jax.device_put([one - 1] * 2),
            )
        )

    def step(
        key: Array, model: RBM, state: SteeredState, batch: Array, pace: Array
    ) -> tuple[SteeredState, ModelTerm]:
        jump_key, sweep_key = jax.random.split(key)
        kept = max(0.0, 1 - len(batch) / _PROPOSAL_ROWS)
        kept_so_far = jnp.minimum(kept, state.age / (state.age + 20))  # At first, all is new.
        state = state._replace(jumps=follow_data(model, state.jumps, batch, kept_so_far))
        before, course = state.jumps.chains, state.course
        is_due = state.age % course.period == 0
        chains, gauges = lax.cond(
            is_due, lambda: _jump(jump_key, model, state), lambda: (before, state.gauges)
        )
        # A jump includes a sweep.
        chains = advance(sweep_key, gibbs.step, model, chains, num_sweeps=course.sweeps - is_due)
        gauges = _watch(model, state._replace(gauges=gauges), before.visible, chains.visible)
        age = state.age + 1
        new = steer(course, gauges, age)
        new = new if num_sweeps is None else new._replace(sweeps=course.sweeps)
        state = state._replace(
            jumps=state.jumps._replace(chains=chains),
            gauges=gauges,
            course=optax.tree.where(age % STEER_EVERY == 0, new, course),
            age=age,
        )
        metrics = {"sweeps": course.sweeps, "period": course.period, "rate_factor": course.rate}
        found = statistics(model, chains.visible)
        return state, ModelTerm(found, gauges._asdict() | metrics, rate=course.rate)

    return Estimator(init, step, _scout_now_and_then)


def steer(course: Course, gauges: Gauges, age: Array) -> Course:
    """The next course."""
    change = (gauges.memory > _STICKY).astype(jnp.int32) - (gauges.memory < _FORGETFUL)
    most = jnp.minimum(1 + age // _UPDATES_PER_SWEEP, _MOST_SWEEPS)
    period = _WORTH_A_JUMP / jnp.maximum(gauges.crossings, _WORTH_A_JUMP / _LONGEST_PERIOD)
    is_lagging = (gauges.drift > _ADRIFT) & (gauges.memory > _FORGETFUL)
    rate = course.rate * jnp.where(is_lagging, 0.9, 1.02)
    new = Course(
        jnp.clip(course.sweeps + change, 1, most),
        jnp.maximum(jnp.round(period), 1),
        jnp.clip(rate, _SLOWEST, 1),
    )
    return optax.tree.cast_like(new, course)


def _jump(key: Array, model: RBM, state: SteeredState) -> tuple[gibbs.State, Gauges]:
    before, gauges = state.jumps.chains, state.gauges
    chains, info = kernel.step(key, model, before, proposal_of(model, state.jumps))
    old, new = (state.clusters.membership(features(model, x.visible)) for x in (before, chains))
    crossed = info.accepted & ((old * new).sum(1) == 0)
    novelty = jnp.clip(state.course.period / STEER_EVERY, 1 / (state.age + 1), 1)
    return chains, gauges._replace(
        acceptance=_blend(gauges.acceptance, info.accepted.mean(), novelty),
        crossings=_blend(gauges.crossings, crossed.mean(), novelty),
    )


def _watch(model: RBM, state: SteeredState, before: Array, after: Array) -> Gauges:
    embedded = [features(model, x) for x in (before, after)]
    old, new = (matmul(x, jnp.asarray(state.jumps.cells.axes).T) for x in embedded)
    old, new = old - old.mean(0), new - new.mean(0)
    memory = ((old * new).mean(0) / ((old**2 + new**2).mean(0) / 2 + 1e-6)).mean()
    shares = state.clusters.membership(embedded[1]).mean(0)
    by_chance = jnp.sqrt(2 / np.pi * state.shares * (1 - state.shares) / len(after))
    drift = (jnp.abs(shares - state.shares) - by_chance).sum() / 2
    gauges, novelty = state.gauges, 1 / jnp.minimum(state.age + 1, STEER_EVERY)
    return gauges._replace(
        memory=_blend(gauges.memory, memory, novelty), drift=_blend(gauges.drift, drift, novelty)
    )


def _blend(mean: Array, value: Array, novelty: Array) -> Array:
    return (mean + novelty * (value - mean)).astype(mean.dtype)


def _scout_now_and_then(
    key: Array, model: RBM, state: SteeredState, rows: np.ndarray
) -> SteeredState:
    """Scouts cost as much as a hundred updates, and the older a model is, the less it changes."""
    age, last = int(state.age), int(state.scouted_at)
    if age - last < 10 * np.sqrt(last):
        return state
    jumps = send_scouts(key, model, state.jumps, rows)
    if state.gauges.acceptance < _REFUSED:
        visible = seat_strays(jax.random.fold_in(key, 1), model, np.asarray(jumps.chains.visible))
        jumps = jumps._replace(chains=gibbs.init(visible, model.units))
    return state._replace(jumps=jumps, scouted_at=state.age)


METHOD = Method(steered)

"""The masses of the data's regions, measured by annealing while the learning rate falls.

Persistent chains have the shape of each region about right. Their idea of its mass is off by up to
nats, and that error lasts for hundreds of updates, so that training builds it into the model. Fresh
annealed chains have no such memory, but are too costly for every update. Between two annealings,

    ln Z_c = g_c − ⟨F⟩_c

gives the mass of cell c, where the mean is over a few fixed rows of the data in that cell. g_c is
minus their log-likelihood within the cell. It changes slowly even when the masses swing, so it can
be kept, and averaged over several annealings.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array, lax
from scipy.linalg import block_diag
from scipy.special import log_softmax, logsumexp

from rbmjax.analysis.equilibrium.annealing import forward
from rbmjax.core.blocks import BLOCK_SIZE
from rbmjax.core.devices import replicate, share
from rbmjax.core.estimate import effective_samples
from rbmjax.core.product import matmul
from rbmjax.model import RBM, Statistics, free_energy, sketch, statistics
from rbmjax.model.rbm import features
from rbmjax.modes.clusters import Cells, Clusters, find_clusters, partition
from rbmjax.modes.mixtures import complete
from rbmjax.modes.search import find_modes
from rbmjax.training.estimator import DampedTerm, ModelTerm

_NUM_CELLS, _ROWS_PER_CELL = 16, 24
_STAND_IN = 1e-4  # The weight of a cell's rows, which count only if it has lost its chains.
_BOLDEST = 10.0  # The factor by which damping may raise the weights of a cell's chains.
_GAIN = 0.15  # The share of the masses' errors that a step at the full rate sees.

_FIRST_PACE, _LAST_PACE = 0.5, 1e-3  # Between these, the model is annealed when the pace halves.
_CALM_PACE = 0.03  # Below it, g hardly changes from one annealing to the next.
_FEWEST_STEPS, _MOST_STEPS = 200, 400
_GOOD_YIELD = 0.15  # Effective samples for each chain. Below it, the steps are doubled.
_FEWEST_SAMPLES = 10  # Effective ones, of an annealing that is believed.
_SKETCHED_ROWS, _STRAY_CELLS = 4 * BLOCK_SIZE, 8


class Anchor(NamedTuple):
    cells: Cells
    rows: Array  # (cells, rows, visible), as floats, since they are not chains.
    offset: Array  # (cells,): g, up to a constant.
    evidence: Array  # The annealed chains behind it. Without any, the anchor does nothing.
    pace: Array  # Of the last update,
    due_at: Array  # and that at which the next annealing is due.
    num_steps: Array  # Of that annealing.


def init(model: RBM, rows: np.ndarray, clusters: Clusters | None) -> Anchor:
    """An anchor that has measured nothing yet."""
    embedded, dtype = model.units.embed(rows), model.weights.dtype
    cells = (clusters or find_clusters(embedded)).partition(_NUM_CELLS)
    filled, cell_of = np.unique(
        np.asarray(cells.membership(embedded)).argmax(1), return_inverse=True
    )
    rng = np.random.default_rng(0)
    members = (rng.permutation(np.flatnonzero(cell_of == cell)) for cell in range(len(filled)))
    chosen = np.asarray(rows)[np.array([np.resize(x, _ROWS_PER_CELL) for x in members])]
    floats = partial(jnp.asarray, dtype=dtype)
    return Anchor(
        cells=Cells(floats(cells.axes), floats(cells.centers[filled])),
        rows=floats(chosen),
        offset=floats(np.zeros(len(filled))),
        evidence=floats(0),
        pace=floats(1),
        due_at=floats(_FIRST_PACE),
        num_steps=jnp.int32(_FEWEST_STEPS),
    )


def locate(model: RBM, anchor: Anchor, visible: Array, batch: Array | None) -> list[Array]:
    """Columns with the number of the cell of each chain, and of each row of any batch."""
    sets = [anchor.cells.membership(features(model, x)) for x in (visible, batch) if x is not None]
    return [x.argmax(1, keepdims=True).astype(x.dtype) for x in sets]


def model_term(
    model: RBM,
    anchor: Anchor,
    visible: Array,
    weights: Array | None,
    batch: Array | None,
    pace: Array,
    cells: Sequence[Array] | None = None,
) -> tuple[Anchor, ModelTerm]:
    """The statistics of weighted chains, with each cell's mass from the anchor if it has any.

    `cells` are those that `locate` gives, if the devices have shared them already.
    """
    cells = cells or share(*locate(model, anchor, visible, batch))
    membership, *of_rows = ((x == jnp.arange(len(anchor.offset))).astype(x.dtype) for x in cells)
    is_learning = pace > _FIRST_PACE  # As it is again when a finished run is extended.
    anchor = anchor._replace(
        evidence=jnp.where(is_learning, 0, anchor.evidence),
        pace=jnp.asarray(pace, anchor.pace.dtype),
        due_at=jnp.where(is_learning, _FIRST_PACE, anchor.due_at),
    )
    weighted = membership / len(visible) if weights is None else membership * weights[:, None]
    held, is_measured = weighted.sum(0).astype(anchor.offset.dtype), anchor.evidence > 0
    masses = lax.cond(is_measured, lambda: _masses(model, anchor), lambda: held)

    def of_chains(masses: Array) -> Statistics:
        shares = matmul(weighted, masses / (held + _STAND_IN)) + 1e-30
        return statistics(model, visible, replicate(shares))

    own = of_chains(jnp.where(is_measured, masses, held + _STAND_IN))
    lacking = masses / (held + _STAND_IN) * _STAND_IN
    found = lax.cond(is_measured, lambda: _stand_in(model, anchor, own, lacking), lambda: own)
    if batch is None:
        return anchor, ModelTerm(found, {})
    # At the full rate, a step would correct an error of the masses many times over. They would
    # swing ever wider, until the chains lose track of them.
    of_batch = of_rows[0].mean(0)
    damped = of_batch + _GAIN / jnp.maximum(anchor.pace, _GAIN) * (masses - of_batch)
    damped = jnp.minimum(damped, jnp.maximum(_BOLDEST * held, masses))
    return anchor, DampedTerm(found, {})._replace(damping=optax.tree.sub(of_chains(damped), own))


def revise(
    key: Array, model: RBM, state: Any, rows: np.ndarray, clusters: Clusters | None = None
) -> Any:
    """`Estimator.revise` for a state with the field `anchor`. It anneals if that is due."""
    if not _LAST_PACE <= float(state.anchor.pace) <= float(state.anchor.due_at):
        return state
    return state._replace(anchor=measure(key, model, state.anchor, rows, clusters))


def measure(
    key: Array, model: RBM, anchor: Anchor, rows: np.ndarray, clusters: Clusters | None
) -> Anchor:
    """Merge the masses of an annealing with those that the anchor expected."""
    pace, num_steps = float(anchor.pace), int(anchor.num_steps)
    num_blocks = 1 if pace > _CALM_PACE else 3
    visible, log_weights = _anneal(key, model, rows, clusters, num_steps, num_blocks)
    samples, count = effective_samples(log_weights), len(visible)
    floats = partial(jnp.asarray, dtype=anchor.offset.dtype)
    anchor = anchor._replace(due_at=floats(pace / 2))
    if samples < _GOOD_YIELD * count:
        anchor = anchor._replace(num_steps=jnp.int32(min(2 * num_steps, _MOST_STEPS)))
    if samples < _FEWEST_SAMPLES:
        if pace > _CALM_PACE:  # What was measured at a still higher pace is out of date.
            return anchor._replace(evidence=floats(0))
        is_hopeless = num_steps == _MOST_STEPS and anchor.evidence == 0
        return anchor._replace(due_at=floats(0)) if is_hopeless else anchor
    membership = np.asarray(anchor.cells.membership(model.units.embed(visible)))
    # In logarithms, since a cell can be tens of nats too light. An empty one gets the least weight.
    in_cell = np.where(membership > 0, log_weights[:, None], -np.inf)
    measured = log_softmax(np.maximum(logsumexp(in_cell, axis=0), log_weights.min()))
    energies = np.asarray(_free_energies(model, anchor), float)
    expected = log_softmax(np.asarray(anchor.offset) - energies)
    # Noise alone would give about a third of this distance.
    agrees = (
        np.abs(np.exp(measured) - np.exp(expected)).sum() < 2.4 * (len(measured) / samples) ** 0.5
    )
    kept = float(anchor.evidence) / (1 + pace / _CALM_PACE) if agrees and pace <= _CALM_PACE else 0
    merged = logsumexp([expected, measured], axis=0, b=np.array([[kept], [count]]))
    return anchor._replace(offset=floats(merged + energies), evidence=floats(kept + count))


@jax.jit
def _free_energies(model: RBM, anchor: Anchor) -> Array:
    """⟨F⟩ of each cell's rows."""
    return free_energy(model, model.units.as_state(anchor.rows)).mean(1)


def _masses(model: RBM, anchor: Anchor) -> Array:
    return jax.nn.softmax(anchor.offset - _free_energies(model, anchor))


def _stand_in(model: RBM, anchor: Anchor, of_chains: Statistics, masses: Array) -> Statistics:
    """Add the cells' rows, with the `masses` for which there are no chains."""
    rows = model.units.as_state(anchor.rows).reshape(-1, model.num_visible)
    of_rows = statistics(model, rows, jnp.repeat(masses, anchor.rows.shape[1]))
    return optax.incremental_update(of_rows, of_chains, masses.sum().astype(model.weights.dtype))


def _anneal(
    key: Array,
    model: RBM,
    rows: np.ndarray,
    clusters: Clusters | None,
    num_steps: int,
    num_blocks: int,
) -> tuple[np.ndarray, np.ndarray]:
    """States and their log-weights, from a mixture with a component in each region of the data.

    It also covers the modes that starts far from the data fall into, or those could grow unseen.
    """
    search_key, sketch_key, *keys = jax.random.split(key, 2 + num_blocks)
    rows = np.asarray(rows)[np.random.default_rng(0).permutation(len(rows))[:_SKETCHED_ROWS]]
    embedded = model.units.embed(rows)
    membership = (clusters or find_clusters(embedded)).partition(_NUM_CELLS).membership(embedded)
    strays = find_modes(search_key, model, None)
    embedded = model.units.embed(strays)
    membership = block_diag(membership, partition(embedded, _STRAY_CELLS).membership(embedded))
    states = complete(sketch_key, model, np.concatenate([rows, strays]))
    mixture = sketch(model, *states, membership)
    ends, log_weights = zip(
        *(forward(key, model, mixture, num_steps, BLOCK_SIZE) for key in keys), strict=True
    )
    return np.concatenate([chains.visible for chains in ends]), np.concatenate(log_weights)

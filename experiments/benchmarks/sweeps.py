"""Sweeps of our kernels, of rbms and of scikit-learn, and the two matrix products alone."""

from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from experiments.benchmarks import peers
from experiments.benchmarks.timing import Job, overheads, race, record
from rbmjax import RBM
from rbmjax.core.product import Precision, matmul, use_precision
from rbmjax.model import Binary, Potts
from rbmjax.sampling import gibbs, run, tethered
from rbmjax.tether import Tether, default_stiffness, order_parameters, scale_directions

NUM_SWEEPS = 20
_FOR_A_CARD = "fused", "gibbs, bfloat16"  # Only `experiments.accelerator` times these.
SHAPES = (784, 500, 500), (805, 100, 1000), (1000, 100, 2500), (112, 21, 200, 500)
"""Visible units, any colours, hidden units and chains."""


def ours(
    weights: np.ndarray,
    visible: np.ndarray,
    num_sweeps: int,
    num_dims: int = 0,
    step: Callable = tethered.step,
) -> Job:
    """Gibbs if `num_dims` is 0. Tethered sweeps also compute the force, as they do in use."""
    units = Potts(weights.shape[1]) if weights.ndim == 3 else Binary()
    model = jax.device_put(RBM(weights, *peers.zero_biases(weights), units))
    key, state = jax.random.key(0), gibbs.init(visible)
    if num_dims == 0:
        return lambda: run(key, gibbs.step, model, state, num_sweeps=num_sweeps)
    directions = scale_directions(np.moveaxis(weights, -1, 0)[:num_dims])
    centers = order_parameters(directions, units.embed(visible))
    held = Tether(directions, centers, default_stiffness(directions, per_site=100))
    return lambda: run(key, step, model, state, held, num_sweeps=num_sweeps, record=_force)


def split(weights: np.ndarray, visible: np.ndarray, num_sweeps: int, precision: Precision) -> Job:
    """Gibbs with the weights split for tensor cores."""
    job = ours(weights, visible, num_sweeps)

    def in_context() -> object:
        with use_precision(precision):
            return job()

    return in_context


def products(weights: np.ndarray, visible: np.ndarray, num_sweeps: int, is_turned: bool) -> Job:
    """vW and Wh in float32, each feeding the other, with chains as rows or as columns."""
    matrix = jnp.asarray(np.linalg.qr(weights.reshape(-1, weights.shape[-1])).Q)  # Keeps the size.
    state = jnp.ones((len(visible), len(matrix)))

    @jax.jit
    def repeat(matrix: jax.Array, state: jax.Array) -> jax.Array:
        def both(_: int, x: jax.Array) -> jax.Array:
            if is_turned:
                return matmul(matrix, matmul(matrix.T, x))
            return matmul(matmul(x, matrix), matrix.T)

        return lax.fori_loop(0, num_sweeps, both, state)

    return partial(repeat, matrix, state.T if is_turned else state)


CONTENDERS = {
    "products, rows": partial(products, is_turned=False),
    "products, columns": partial(products, is_turned=True),
    "gibbs": ours,
    "tethered, d = 1": partial(ours, num_dims=1),
    "tethered, d = 2": partial(ours, num_dims=2),
    "tilted blocks, d = 2": partial(ours, num_dims=2, step=tethered.step_by_block),
    "fused, d = 2": partial(ours, num_dims=2, step=tethered.step_fused),
    "gibbs, bfloat16x3": partial(split, precision="bfloat16x3"),
    "gibbs, bfloat16x2": partial(split, precision="bfloat16x2"),
    "rbms": peers.rbms_sweeps,
    "scikit-learn": peers.sklearn_sweeps,
}


def make_job(name: str, shape: tuple[int, ...], num_sweeps: int = NUM_SWEEPS) -> Job:
    rng, (*sizes, chains) = np.random.default_rng(0), shape
    weights = 0.05 * rng.standard_normal(sizes, np.float32)
    visible = rng.integers(sizes[1] if len(sizes) == 3 else 2, size=(chains, sizes[0]))
    return CONTENDERS[name](weights, visible, num_sweeps)


def measure(rounds: int) -> None:
    for shape in SHAPES:
        names = [name for name in CONTENDERS if len(shape) == 3 or name != "scikit-learn"]
        names = [name for name in names if not name.startswith(_FOR_A_CARD)]
        times = race({name: make_job(name, shape) for name in names}, rounds)
        limit = min(times["products, rows"], times["products, columns"])
        peer = min(times["rbms"], times.get("scikit-learn", np.inf))
        for name, time in times.items():
            is_whole = not name.startswith("products")
            record(
                "sweeps",
                kernel=name,
                shape=shape,
                milliseconds=1000 * time / NUM_SWEEPS,
                over_products=time / limit,
                over_gibbs=time / times["gibbs"],
                speedup_on_rbms=times["rbms"] / time,
                speedup_on_faster_peer=peer / time,
                **(overheads(partial(make_job, name, shape, 2)) if is_whole else {}),
            )


def _force(state: tethered.State, info: tethered.Info) -> jax.Array:
    return info.force

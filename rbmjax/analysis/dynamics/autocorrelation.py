"""The autocorrelation function of Gibbs chains in equilibrium."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.tree_util import Partial

from rbmjax.analysis.dynamics.decay import Autocorrelation, fit_decay
from rbmjax.core.errors import InputError
from rbmjax.model import RBM, visible_mean
from rbmjax.model.states import check_states
from rbmjax.sampling import advance, gibbs

SNAPSHOTS = 32
"""Of each chain in a round. Rounds take them ever more sweeps apart, so memory stays bounded."""

NUM_GROUPS = 32
"""Of chains, for the jackknife."""


def _conditional_means(model: RBM, visible: Array, hidden: Array) -> Array:
    return visible_mean(model, hidden)


def autocorrelation(
    key: Array,
    model: RBM,
    visible: np.ndarray,
    max_sweeps: int = 4096,
    target_error: float = 0.05,
    observable: Partial | None = None,
) -> Autocorrelation:
    """C(t) of the sites' conditional means, and its times, from chains that start at `visible`.

    The starts must be independent equilibrium samples. Deviations are taken from the mean over all
    chains, so chains that are trapped in different modes show as a plateau.

    Args:
        key: Any JAX key.
        model: The RBM.
        visible: At least 32 states.
        max_sweeps: The most to run. The longest lag is about a quarter of it.
        target_error: Stop once the exponential time is known to this share of its value.
        observable: Another quantity to follow, as a `jax.tree_util.Partial` that maps
            ``(model, visible, hidden)`` to an array with one row for each chain.
    """
    check_states(model, visible)
    if len(visible) < NUM_GROUPS:
        raise InputError(f"errors need {NUM_GROUPS} chains or more, not {len(visible)}")
    observable = observable or Partial(_conditional_means)
    chains, sums = gibbs.init(visible, model.units), dict[int, np.ndarray]()
    stride, spent = 1, 0
    while True:
        chains, products = _round(jax.random.fold_in(key, spent), model, chains, stride, observable)
        for lag, terms in enumerate(_lag_terms(np.asarray(products, float))):
            sums[lag * stride] = sums.get(lag * stride, 0) + terms
        spent += SNAPSHOTS * stride
        result = fit_decay(*_curves(sums))
        time = result.exponential
        if result.has_decayed and time.error <= target_error * max(time.value, 1):
            return result
        stride *= 1 if result.has_decayed and not time.is_lower_bound else 2
        if spent + SNAPSHOTS * stride > max_sweeps:
            return result


@jax.jit
def _round(
    key: Array, model: RBM, chains: gibbs.State, stride: int, observable: Partial
) -> tuple[gibbs.State, Array]:
    """Run on, and give each chain's products of deviations between all pairs of snapshots."""

    def snapshot(chains: gibbs.State, key: Array) -> tuple[gibbs.State, Array]:
        between_key, last_key = jax.random.split(key)
        chains = advance(between_key, gibbs.step, model, chains, num_sweeps=stride - 1)
        chains, info = gibbs.step(last_key, model, chains)
        return chains, observable(model, chains.visible, info.hidden).reshape(len(info.hidden), -1)

    chains, values = lax.scan(snapshot, chains, jax.random.split(key, SNAPSHOTS))
    values = values - values[0, 0]  # A constant becomes zero exactly, and not a rounding error.
    values = values - values.mean((0, 1))
    return chains, jnp.einsum("scf,tcf->cst", values, values, precision="highest")


def _lag_terms(products: np.ndarray) -> np.ndarray:
    """(lags, 2, groups): the sums for C(t), and for C(0) at both ends of the same pairs."""
    products = products + products.mean() / (len(products) - 1)  # The mean was measured too.
    groups = np.array([products[group::NUM_GROUPS].sum(0) for group in range(NUM_GROUPS)])
    squares = groups.diagonal(0, 1, 2)
    return np.array(
        [
            [
                groups.diagonal(lag, 1, 2).sum(1),
                (squares[:, lag:] + squares[:, : SNAPSHOTS - lag]).sum(1) / 2,
            ]
            for lag in range(SNAPSHOTS // 2 + 1)
        ]
    )


def _curves(sums: dict[int, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    lags = np.array(sorted(sums))
    terms = np.array([sums[lag] for lag in lags]).T
    covariance, variance = np.concatenate([[terms.sum(0)], terms.sum(0) - terms]).swapaxes(0, 1)
    # What never varies has nothing to forget.
    curves = np.divide(covariance, variance, out=np.zeros_like(variance), where=variance > 0)
    curves[:, 0] = 1
    return lags, curves

"""Put chains into modes that the data lack, for models that are too wide to jump to them.

A wide model grows deep, narrow modes, such as two digits in one picture. Chains almost never enter
them, so nothing pushes back, and one of them can end up with most of the mass. A chain that is put
there stays until training has worn the mode away. In any other place it soon forgets its start.
"""

import jax
import numpy as np
from jax import Array
from scipy.spatial.distance import cdist

from rbmjax.model import RBM
from rbmjax.modes.search import depths, find_modes

_DEEPEST = 0.1  # The share of the finds that may hold mass.
_CHAINS_PER_STRAY = 10


def seat_strays(key: Array, model: RBM, chains: np.ndarray) -> np.ndarray:
    """The `chains`, with a tenth replaced by the deep finds of a search that are least like them.

    Each takes the place of the nearest chain, so that the clusters keep their shares.
    """
    search_key, depth_key = jax.random.split(key)
    finds = find_modes(search_key, model, None)
    finds = finds[np.argsort(-depths(depth_key, model, finds))[: int(_DEEPEST * len(finds))]]
    if model.units.is_real:
        distances = cdist(*(np.asarray(model.units.embed(x)) for x in (finds, chains)))
    else:
        distances = cdist(finds, chains, "hamming")
    chains = chains.copy()
    for find in np.argsort(-distances.min(1))[: len(chains) // _CHAINS_PER_STRAY]:
        seat = distances[find].argmin()
        chains[seat], distances[:, seat] = finds[find], np.inf
    return chains

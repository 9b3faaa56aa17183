"""Mixtures of independent units with a component in every mode of a model."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from rbmjax.core.stream import host_generator
from rbmjax.model import RBM, Mixture, hidden_field, sketch
from rbmjax.modes.clusters import partition
from rbmjax.modes.rows import guiding_rows
from rbmjax.modes.search import find_modes
from rbmjax.sampling import annealing


def sketch_modes(
    mode_key: Array, sketch_key: Array, model: RBM, data: np.ndarray | None, num_components: int
) -> tuple[np.ndarray, Mixture]:
    """States in all the modes that can be found, and a mixture that covers them."""
    modes = find_modes(mode_key, model, guiding_rows(model, data))
    embedded = model.units.embed(modes)
    membership = partition(embedded, num_components).membership(embedded)
    return modes, sketch(model, *complete(sketch_key, model, modes), membership)


def complete(key: Array, model: RBM, visible: np.ndarray) -> annealing.State:
    """Visible states with a draw of their hidden layers."""
    field = np.asarray(jax.jit(hidden_field)(model, visible))
    hidden = model.hidden_units.draw_on_host(host_generator(key), field)
    return annealing.State(jnp.asarray(visible), hidden)

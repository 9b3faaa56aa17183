"""Chains as columns: the layout inside the Gibbs and tethered sweeps.

States are (units, chains), and fields on the sites (sites, width, chains), where the width is 1 for
binary sites and q for Potts sites. A quarter of the sites, one site or one colour is then a run of
memory, over which a loop vectorises.
"""

from jax import Array

from rbmjax.core.devices import split
from rbmjax.core.product import operand
from rbmjax.model import RBM


def from_rows(rows: Array) -> Array:
    """(*batch, n) → (n, chains)."""
    return split(rows.T.reshape(rows.shape[-1], -1), axis=1)


def to_rows(columns: Array, batch: tuple[int, ...]) -> Array:
    """(n, chains) → (*batch, n)."""
    return columns.reshape(len(columns), *batch[::-1]).T


def by_colour(model: RBM, values: Array) -> Array:
    """Parameters of shape (sites, *q, n) → (sites, width, n)."""
    return values.reshape(model.num_visible, -1, values.shape[-1])


def hidden_field(model: RBM, visible: Array) -> Array:
    """b + vW."""
    from_sites = model.wiring.project_columns(model.units, visible, model.weights)
    return model.hidden_bias[:, None] + from_sites


def visible_field(model: RBM, hidden: Array) -> list[Array]:
    """a + Wh, colour by colour."""
    weights, bias = (by_colour(model, x) for x in (model.weights, model.visible_bias[..., None]))
    hidden = hidden.astype(weights.dtype) if model.is_local else operand(hidden, weights)
    from_hidden = model.wiring.to_site_columns(hidden, weights)
    return [from_hidden[:, colour] + bias[:, colour] for colour in range(bias.shape[1])]

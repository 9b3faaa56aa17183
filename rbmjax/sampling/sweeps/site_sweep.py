"""The tethered sites given h, by one heat-bath step after another. It always moves.

Each step is one short loop over the chains, which suits a CPU.
"""

from itertools import pairwise

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from rbmjax.core.stream import compute_together, uniform
from rbmjax.model.units import DiscreteUnits
from rbmjax.sampling.sweeps import held

PART_SIZE, _MOST_PARTS = 400_000, 4
"""Sites times chains. While one core visits a part, the others prepare the next."""

Rows = tuple[list[Array], list[Array]]  # The gap and the tally of the force, dim by dim.


def sweep(
    key: Array,
    units: DiscreteUnits,
    layer: held.Layer,
    hidden: Array | None,
    gap: Array,
    stiffness: Array,
) -> held.Swept:
    """Redraw each site once, carrying the gap along.

    The force costs no second pass. With p the mean of a site when its turn comes, Σ U (v − p) has
    mean zero, and moves against the gap's mean r̄ over the sweep. So with g = αs², the force is
    (r + Σ U (v − p) + g r̄) / (1 + g), where r and v are those before the sweep.
    """
    dims, gain = len(gap), held.response(units, layer, hidden, stiffness)
    gains, squares = list(gain), held.squares(layer.directions)
    shares = squares / squares.sum(0)

    def visit(rows: Rows, turn: tuple[held.Sites, Array, Array]) -> tuple[Rows, Array]:
        site, uniforms, share = turn
        pulls = [share[k] * gains[k] for k in range(dims)]
        (gaps, tallies), new = redraw(units, site, uniforms, pulls, stiffness, rows)
        new, *both = compute_together((new, *gaps, *tallies))
        return (both[:dims], both[dims:]), new

    rows, visited = (list(gap), list(gap)), []
    count = np.clip(layer.values.size // PART_SIZE, 1, min(_MOST_PARTS, len(shares)))
    ends = np.linspace(0, len(shares), count + 1, dtype=int)
    for part_key, span in zip(jax.random.split(key, count), pairwise(ends), strict=True):
        part = slice(*span)
        sites = layer.given(hidden, part)
        noise = uniform(part_key, sites.values.shape, axis=0)
        # Two steps to a turn let the rows change buffers and back, where one would copy them.
        rows, new = lax.scan(visit, rows, (sites, noise, shares[part]), unroll=2)
        visited.append(new)
    return held.Swept(jnp.concatenate(visited), jnp.stack(rows[0]), jnp.stack(rows[1]) / (1 + gain))


def redraw(
    units: DiscreteUnits,
    site: held.Sites,
    uniforms: Array,
    pulls: list[Array],
    stiffness: Array,
    rows: Rows,
) -> tuple[Rows, Array]:
    """One site's heat-bath step. The `pulls` are its shares of g."""
    means = held.conditional_mean(units, site, rows[0], stiffness)
    new = units.choose(uniforms, means)
    before, after = (
        site.along(units.embed_columns(x, stiffness.dtype)) for x in (site.values, new)
    )
    gaps, tallies = [], []
    for k, (r, tally, due) in enumerate(zip(*rows, site.along(means), strict=True)):
        gaps.append(r + before[k] - after[k])
        tallies.append(tally + (before[k] - due) + pulls[k] * r)
    return (gaps, tallies), new

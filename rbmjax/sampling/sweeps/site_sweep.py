"""The tethered sites given h, by one heat-bath step after another. It always moves.

Each step is one short loop over the chains, which suits a CPU.
"""

from collections.abc import Callable
from itertools import pairwise

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from rbmjax.core.stream import compute_together, uniform
from rbmjax.model.units import DiscreteUnits, Potts
from rbmjax.sampling.sweeps import colour_loop, held
from rbmjax.sampling.sweeps.held import Rows

PART_SIZE, _MOST_PARTS = 400_000, 4
"""Sites times chains. While one core visits a part, the others prepare the next."""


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
    squares = held.squares(layer.directions)
    shares = squares / squares.sum(0)
    count = np.clip(layer.values.size // PART_SIZE, 1, min(_MOST_PARTS, len(shares)))
    parts = [slice(*x) for x in pairwise(np.linspace(0, len(shares), count + 1, dtype=int))]
    prepared = [layer.given(hidden, part) for part in parts]
    gain = held.response_from(units, layer, prepared[0], stiffness)
    loop: Callable[..., tuple[Rows, Array]] = visit_all
    if isinstance(units, Potts):
        loop = colour_loop.visit_all
    rows, visited = (list(gap), list(gap)), []
    for part_key, part, sites in zip(jax.random.split(key, count), parts, prepared, strict=True):
        noise = uniform(part_key, sites.values.shape, axis=0)
        rows, new = loop(units, sites, noise, shares[part], gain, stiffness, rows)
        visited.append(new)
    return held.Swept(jnp.concatenate(visited), jnp.stack(rows[0]), jnp.stack(rows[1]) / (1 + gain))


def visit_all(
    units: DiscreteUnits,
    sites: held.Sites,
    noise: Array,
    shares: Array,
    gain: Array,
    stiffness: Array,
    rows: Rows,
) -> tuple[Rows, Array]:
    """The loop. Each step takes the next site out of the gap, and the last one the first again."""
    gains = list(gain)

    def visit(rows: Rows, turn: tuple) -> tuple[Rows, Array]:
        site, uniforms, share, directions, values = turn
        pulls = [share[k] * x for k, x in enumerate(gains)]
        following = site._replace(directions=directions, values=values).own(units)
        (gaps, tallies), new = redraw(units, site, following, uniforms, pulls, stiffness, rows)
        new, *both = compute_together((new, *gaps, *tallies))
        return (both[: len(gaps)], both[len(gaps) :]), new

    first = held.Sites(*(array[0] for array in sites)).own(units)
    turns = sites, noise, shares, jnp.roll(sites.directions, -1, 0), jnp.roll(sites.values, -1, 0)
    # Two steps to a turn let the rows change buffers and back, where one would copy them.
    rows, new = lax.scan(visit, (list(map(jnp.add, rows[0], first)), rows[1]), turns, unroll=2)
    return (list(map(jnp.subtract, rows[0], first)), rows[1]), new


def redraw(
    units: DiscreteUnits,
    site: held.Sites,
    following: list[Array],
    uniforms: Array,
    pulls: list[Array],
    stiffness: Array,
    rows: Rows,
) -> tuple[Rows, Array]:
    """One site's heat-bath step, from the gap without it to that without the `following` one.

    The `pulls` are its shares of g.
    """
    means = held.mean_if_taken_out(units, site, rows[0], stiffness)
    new = units.choose(uniforms, means)
    after, gaps, tallies = site._replace(values=new).own(units), [], []
    for k, (without, tally, due) in enumerate(zip(*rows, site.along(means), strict=True)):
        gaps.append(without - after[k] + following[k])
        tallies.append(tally + (following[k] - due) + pulls[k] * (without - after[k]))
    return (gaps, tallies), new

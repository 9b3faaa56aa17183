"""The tethered sites given h, by Metropolis moves of tilted blocks.

All sites of a block are proposed at once, independently, in the field f + U·λ. The tilt λ makes the
block close the gap on average, and the move is accepted with min(1, exp(−α(|m'−c|² − |m−c|²)/2)),
where c = m̂ − λ/α. That is exact for any λ that does not depend on the block's own sites.

A single block would be refused under a stiff tether, since its m spreads √(αs²) times as widely as
the window. `NUM_BLOCKS` of them keep most moves, and their number does not grow with the sites.
That suits an accelerator, where each dependent step is a launch.
"""

import jax
import jax.numpy as jnp
from jax import Array, lax

from rbmjax.core.stream import compute_together, uniform
from rbmjax.model.units import DiscreteUnits
from rbmjax.sampling.sweeps import held

NUM_BLOCKS = 32
_NEWTON_STEPS = 3
_LARGEST_STEP = 2.0  # Of the tilt's field, on a site of typical weight in its direction.


def sweep(
    key: Array,
    units: DiscreteUnits,
    layer: held.Layer,
    hidden: Array | None,
    gap: Array,
    stiffness: Array,
    num_blocks: int = NUM_BLOCKS,
) -> held.Swept:
    """Offer each block one move."""
    noise_key, accept_key = jax.random.split(key)
    sites, softness = layer.given(hidden), 1 / stiffness[:, None]
    blocks = _split(sites, num_blocks)
    common = _solve_tilt(units, sites, gap + _order(units, sites, sites.values), softness)
    moments = jax.vmap(lambda block: _moments(units, block, common))(blocks)

    def visit(gap: Array, turn: tuple) -> tuple[Array, Array]:
        block, (mean, covariance), uniforms, threshold = turn
        before = _order(units, block, block.values)
        tilt = common + _newton_step(gap + before - mean, covariance, common, softness)
        new = units.choose(uniforms, _tilted_mean(units, block, tilt))
        change = _order(units, block, new) - before
        accepted = threshold < (change * ((gap - change / 2) / softness - tilt)).sum(0)
        return gap - accepted * change, jnp.where(accepted, new, block.values)

    noise = uniform(noise_key, blocks.values.shape, axis=1)
    thresholds = jnp.log(uniform(accept_key, (len(noise), gap.shape[1]), axis=0))
    gap, visited = lax.scan(visit, gap, (blocks, moments, noise, thresholds))
    sites = sites._replace(values=visited.reshape(-1, gap.shape[1])[: len(sites.values)])

    # Σ U (v − E[v | the rest]) has mean zero, and fluctuates as −(1 + αs²) r.
    means = held.conditional_mean(units, sites, list(gap), stiffness)
    surprise = map(jnp.subtract, units.embed_columns(sites.values, gap.dtype), means)
    control = jnp.stack(compute_together(tuple(sites.along(list(surprise))))).sum(1)
    gain = held.response_from(units, layer, sites, stiffness)
    return held.Swept(sites.values, gap, gap + control / (1 + gain))


def _split(sites: held.Sites, num_blocks: int) -> held.Sites:
    """Stack blocks of one size. The sites that fill up the last have no part in m."""
    size = -(-len(sites.values) // num_blocks)

    def split(array: Array) -> Array:
        padded = jnp.pad(array, [(0, -len(array) % size)] + [(0, 0)] * (array.ndim - 1))
        return padded.reshape(-1, size, *array.shape[1:])

    return jax.tree.map(split, sites)


def _order(units: DiscreteUnits, sites: held.Sites, values: Array) -> Array:
    """The part of m that these sites would have with these values."""
    return jnp.stack(sites._replace(values=values).own(units)).sum(1)


def _tilted_mean(units: DiscreteUnits, sites: held.Sites, tilt: Array) -> list[Array]:
    pull = (sites.directions * tilt[:, None]).sum(1)
    return units.mean_columns(sites._replace(bias=sites.bias + pull).fields())


def _moments(units: DiscreteUnits, sites: held.Sites, tilt: Array) -> tuple[Array, Array]:
    """The mean (dims, chains) and covariance (dims, dims, chains) of the tilted sites' m."""
    weighted = sites.directions * jnp.stack(_tilted_mean(units, sites, tilt), 1)[:, None]
    first, second = weighted.sum(2), (sites.directions[:, :, None] * weighted[:, None]).sum(3)
    return first.sum(0), (second - first[:, :, None] * first[:, None]).sum(0)


def _solve_tilt(units: DiscreteUnits, sites: held.Sites, center: Array, softness: Array) -> Array:
    """λ = α(m̂ − ⟨m⟩_λ) for all sites together, by damped Newton steps from zero."""
    squares = held.squares(sites.directions)
    typical = jnp.sqrt((squares**2).sum(0) / squares.sum(0) / sites.bias.shape[1])

    def improve(_: int, tilt: Array) -> Array:
        mean, covariance = _moments(units, sites, tilt)
        step = _newton_step(center - mean, covariance, tilt, softness)
        length = jnp.linalg.norm(typical[:, None] * step, axis=0)
        return tilt + step / jnp.maximum(1, length / _LARGEST_STEP)

    return lax.fori_loop(0, _NEWTON_STEPS, improve, jnp.zeros_like(center))


def _newton_step(gap: Array, covariance: Array, tilt: Array, softness: Array) -> Array:
    """Solve (Cov + 1/α) δλ = gap − λ/α, by elimination that fuses into the loop over chains.

    A direction without stiffness is left out, and gets no tilt.
    """
    identity = jnp.eye(len(gap), dtype=gap.dtype)[..., None]
    matrix, step = covariance + identity * softness, gap - softness * tilt
    is_free = jnp.isinf(softness)
    matrix = jnp.where(is_free | is_free[:, None], identity, matrix)
    step = jnp.where(is_free, 0, step)
    for k, unit in enumerate(identity):
        factor = (matrix[:, k] - unit) / matrix[k, k]
        matrix, step = matrix - factor[:, None] * matrix[k], step - factor * step[k]
    return step

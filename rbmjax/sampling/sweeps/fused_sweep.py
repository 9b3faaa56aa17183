"""The site sweep as one Pallas kernel, in which a GPU thread takes a chain through all its sites.

XLA would launch a kernel for each site. Fields and uniforms are made beforehand, so that this one
only carries the gap. On any other device it is interpreted, which is slow.
"""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from rbmjax.core.stream import uniform
from rbmjax.model.units import DiscreteUnits
from rbmjax.sampling.sweeps import held, site_sweep

CHAINS_PER_PROGRAM = 32
"""One warp. The steps of a chain depend on each other, so many small programs fill a card best."""


def sweep(
    key: Array,
    units: DiscreteUnits,
    layer: held.Layer,
    hidden: Array | None,
    gap: Array,
    stiffness: Array,
) -> held.Swept:
    """The law and the force are those of `site_sweep.sweep`."""
    sites, count = layer.given(hidden), gap.shape[1]
    gain, squares = (
        held.response_from(units, layer, sites, stiffness),
        held.squares(layer.directions),
    )
    noise = uniform(key, sites.values.shape, axis=0)

    def padded(array: Array) -> Array:
        return jnp.pad(array, [(0, 0)] * (array.ndim - 1) + [(0, -count % CHAINS_PER_PROGRAM)])

    shared = sites.bias, sites.directions, squares / squares.sum(0), stiffness
    own = tuple(map(padded, (sites.values, gap, gain, sites.hidden_input, noise)))
    values, gap, tally = (x[:, :count] for x in _visit_all(units, shared, own))
    return held.Swept(values, gap, tally / (1 + gain))


@partial(jax.custom_jvp, nondiff_argnums=(0,))
def _visit_all(units: DiscreteUnits, shared: tuple[Array, ...], own: tuple[Array, ...]) -> Any:
    compiled, interpreted = (partial(_launch, units, x) for x in (False, True))
    return tuple(lax.platform_dependent(shared, own, cuda=compiled, default=interpreted))


@_visit_all.defjvp
def _differentiate(units: DiscreteUnits, primals: Any, tangents: Any) -> Any:
    """Pallas has no derivative of the kernel, so XLA does the same steps."""

    def scan(shared: tuple[Array, ...], own: tuple[Array, ...]) -> tuple[Array, ...]:
        (bias, directions, shares, stiffness), (values, gap, gain, inputs, noise) = shared, own
        sites, rows = held.Sites(inputs, bias, directions, values), (list(gap), list(gap))
        rows, new = site_sweep.visit_all(units, sites, noise, shares, gain, stiffness, rows)
        return new, *map(jnp.stack, rows)

    # The values are the kernel's own, since `vmap` expects its axis where that has put it.
    return _visit_all(units, *primals), jax.jvp(scan, primals, tangents)[1]


def _launch(
    units: DiscreteUnits, interpret: bool, shared: tuple[Array, ...], own: tuple[Array, ...]
) -> Any:
    # Pallas is slow to import, and few programs need it.
    from jax.experimental import pallas
    from jax.experimental.pallas import triton

    def by_chains(array: Array) -> pallas.BlockSpec:
        others = array.shape[:-1]
        return pallas.BlockSpec((*others, CHAINS_PER_PROGRAM), lambda n: (*[0] * len(others), n))

    return pallas.pallas_call(
        partial(_kernel, units),
        out_shape=[jax.ShapeDtypeStruct(x.shape, x.dtype) for x in own[:3]],
        grid=(own[0].shape[1] // CHAINS_PER_PROGRAM,),
        in_specs=[pallas.BlockSpec()] * len(shared) + [by_chains(x) for x in own],
        out_specs=[by_chains(x) for x in own[:3]],
        compiler_params=triton.CompilerParams(num_warps=1),
        interpret=interpret,
    )(*shared, *own)


class _Row:
    """``reference.at[number]``, with the two indices joined into the one that Triton can take."""

    def __init__(self, reference: Any, number: Array | int) -> None:
        self._reference, self._number = reference, number
        self.shape, self.dtype = reference.shape[1:], reference.dtype

    def __getitem__(self, index: tuple[Any, ...]) -> Any:
        return self._reference[self._number, *index]


def _kernel(units: DiscreteUnits, *references: Any) -> None:
    bias, directions, shares, stiffness, values, gap, gain, inputs, noise = references[:-3]
    new_values, new_gap, tally = references[-3:]
    dims, count = range(gap.shape[0]), values.shape[0]
    gains, gaps = [gain[k] for k in dims], [gap[k] for k in dims]

    def site(i: Array | int) -> held.Sites:
        own: list[Any] = [_Row(x, i) for x in (inputs, bias, directions)]
        return held.Sites(own[0], own[1], own[2], values[i])

    def visit(i: Array, rows: held.Rows) -> held.Rows:
        pulls = [shares[i, k] * gains[k] for k in dims]
        following = site(jnp.where(i + 1 < count, i + 1, 0)).own(units)
        rows, new_values[i] = site_sweep.redraw(
            units, site(i), following, noise[i], pulls, stiffness, rows
        )
        return rows

    first = site(0).own(units)
    gaps, tallies = lax.fori_loop(0, count, visit, (list(map(jnp.add, gaps, first)), gaps))
    for k in dims:
        new_gap[k], tally[k] = gaps[k] - first[k], tallies[k]

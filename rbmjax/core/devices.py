"""Split chains among devices, with JAX's own sharding.

Kernels mark the axis of their chains with `split`, and the compiler does the rest. Parameters are
copied to every device, so a sweep sends nothing between them.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Literal, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.sharding import AxisType, Mesh, PartitionSpec

from rbmjax.core.errors import DeviceError as DeviceError

AXIS = "chains"
"""Under any mesh that has an automatic axis of this name, the kernels split their chains."""

Devices = int | Literal["all"] | None
"""The first so many devices, all of them, or JAX's default one."""

TreeT = TypeVar("TreeT")


def make_mesh(devices: Devices, local: bool = False) -> Mesh | None:
    """Over the devices of all processes, or only the `local` ones. None for a single one."""
    if devices is None:
        return None
    present = jax.local_devices() if local else jax.devices()
    count = len(present) if devices == "all" else devices
    if not isinstance(count, int) or not 1 <= count <= len(present):
        raise DeviceError(f"devices is 'all' or a number from 1 to {len(present)}, not {devices!r}")
    if not local and jax.process_count() > 1 and count < len(present):
        raise DeviceError(f"several processes share all their {len(present)} devices, not {count}")
    if count == 1:
        return None
    # `jax.make_mesh` refuses devices of different slices, as the GPUs of two hosts are. Chains
    # send each other nothing, so they need none of its care for the order of the devices.
    return Mesh(np.array(present[:count]), (AXIS,), axis_types=(AxisType.Auto,))


def use_devices(devices: Devices, local: bool = False) -> AbstractContextManager[Any]:
    """A context in which every kernel splits its chains among these devices.

    >>> from rbmjax.model import RBM
    >>> from rbmjax.sampling import gibbs
    >>> model = RBM(jax.numpy.zeros((3, 2)), jax.numpy.zeros(3), jax.numpy.zeros(2))
    >>> with use_devices("all"):
    ...     state, _ = gibbs.step(jax.random.key(0), model, gibbs.init([[0, 1, 1]] * 8))
    >>> gather(state).visible.shape
    (8, 3)
    """
    return on_mesh(make_mesh(devices, local))


def on_mesh(mesh: Mesh | None) -> AbstractContextManager[Any]:
    return nullcontext() if mesh is None else jax.set_mesh(mesh)


def is_accelerated() -> bool:
    return jax.default_backend() != "cpu"


def count_devices() -> int:
    """Among how many the kernels now split their chains."""
    return jax.sharding.get_abstract_mesh().shape[AXIS] if _has_mesh() else 1


def split(array: Array, axis: int = -2) -> Array:
    """Under `jit`, give each device a part of this axis. One chain has no such axis."""
    if not _has_mesh() or array.ndim < 2:
        return array
    return lax.with_sharding_constraint(array, PartitionSpec(*[None] * (axis % array.ndim), AXIS))


def replicate(tree: TreeT) -> TreeT:
    """Under `jit`, give each device the whole of every leaf."""
    return lax.with_sharding_constraint(tree, PartitionSpec()) if _has_mesh() else tree


def share(*arrays: Array) -> list[Array]:
    """Under `jit`, `replicate` float arrays that are split by rows, all in one message."""
    if not _has_mesh():
        return list(arrays)
    count = count_devices()
    padded = [jnp.pad(x, [(0, -len(x) % count)] + [(0, 0)] * (x.ndim - 1)) for x in arrays]
    message = replicate(split(jnp.concatenate([x.reshape(count, -1) for x in padded], 1), 0))
    parts = jnp.split(message, np.cumsum([x.size // count for x in padded[:-1]]), axis=1)
    return [
        replicate(part.reshape(-1, *x.shape[1:])[: len(x)].astype(x.dtype))
        for part, x in zip(parts, arrays, strict=True)
    ]


def on_each_device(function: Callable[..., TreeT], *arguments: Any) -> TreeT:
    """Under `jit`, have every device do all of a small computation, so that it sends nothing."""
    if _has_mesh():
        whole = PartitionSpec()
        function = jax.shard_map(function, in_specs=whole, out_specs=whole, axis_names={AXIS})
    return function(*arguments)


def gather(tree: TreeT) -> TreeT:
    """Arrays that span several devices, whole and on the host. Every process must call it."""

    def whole(leaf: Array) -> Array:
        if leaf.is_fully_addressable or leaf.is_fully_replicated:
            return leaf
        with jax.set_mesh(leaf.sharding.mesh):  # type: ignore[attr-defined]
            return jax.jit(replicate)(leaf)

    leaves, structure = jax.tree.flatten(tree)
    spread = {
        place: whole(x)
        for place, x in enumerate(leaves)
        if isinstance(x, Array) and len(x.sharding.device_set) > 1
    }
    fetched = jax.device_get(spread) if spread else {}
    leaves = [fetched.get(place, x) for place, x in enumerate(leaves)]
    return jax.tree.unflatten(structure, leaves)


def _has_mesh() -> bool:
    return AXIS in jax.sharding.get_abstract_mesh().auto_axes

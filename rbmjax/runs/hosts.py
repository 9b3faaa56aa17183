"""Join the processes of a job, and keep them in step. With one process, that costs nothing.

All of them run the same code on the same data. The first one, the leader, alone writes files, and
its clock is everyone's.
"""

import re
import time
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
from jax.experimental import multihost_utils

from rbmjax.core.devices import DeviceError
from rbmjax.core.errors import InputError


def join_hosts(
    coordinator: str | None = None,
    num_processes: int | None = None,
    process_id: int | None = None,
    *,
    local_device_ids: Sequence[int] | None = None,
) -> None:
    """Join the other processes of a job, before anything is computed. Then use ``devices="all"``.

    Under Slurm or MPI, and on a TPU slice, JAX finds the first three arguments by itself. Unlike
    `jax.distributed.initialize`, this leaves SIGTERM able to end the process.

    Args:
        coordinator: The HOST:PORT at which process 0 listens.
        num_processes: How many there are.
        process_id: The number of this one, from 0.
        local_device_ids: The GPUs of its host that this process uses. By default it takes one
            under Slurm or MPI, and otherwise all, which leaves none for a second process there.
    """
    by_hand = coordinator, num_processes, process_id
    if None in by_hand and by_hand != (None, None, None):
        raise InputError("a coordinator, the number of processes and a process id go together")
    if coordinator is not None:
        address = re.fullmatch(r".+:([0-9]+)", coordinator)
        if not address or not 0 < int(address[1]) < 2**16:
            raise InputError(f"the coordinator is HOST:PORT, not {coordinator!r}")
    ids = None if local_device_ids is None else list(local_device_ids)
    if ids is not None and (not ids or min(ids) < 0 or len(set(ids)) < len(ids)):
        raise DeviceError(f"local device ids are different numbers from 0 up, not {ids}")
    # That service catches SIGTERM and only notes it, for programs that ask at every step.
    jax.config.update("jax_enable_preemption_service", False)
    try:
        jax.distributed.initialize(
            *by_hand,
            local_device_ids=ids,
            cluster_detection_method=None if coordinator is None else "deactivate",
            coordinator_bind_address=coordinator,
        )
    except ValueError as error:
        raise InputError(f"the other processes cannot be joined: {error}") from error
    if ids is not None and (backend := jax.default_backend()) != "gpu":
        raise DeviceError(f"local device ids choose among GPUs, but JAX computes on the {backend}")


def is_leader() -> bool:
    return jax.process_index() == 0


def anyone(is_true: bool) -> bool:
    """Whether it is true in any process. Each waits here for all others."""
    return bool(_of_all(np.array([is_true])).any())


def shared_clock(clock: Callable[[], float] = time.monotonic) -> float:
    """The leader's reading of its `clock`."""
    return float(_of_all(np.array([clock()], float).view(np.uint32))[0].view(float)[0])


def by_leader(write: Callable[..., object], *arguments: Any) -> None:
    """Let the leader write, once all have come here. The others wait, and stop if it fails."""
    anyone(False)
    has_failed = True
    try:
        if is_leader():
            write(*arguments)
        has_failed = False
    finally:
        has_failed = anyone(has_failed)
    if has_failed:
        raise OSError("process 0 could not write: see its message")


def _of_all(values: np.ndarray) -> np.ndarray:
    """Stacked, process by process."""
    return values[None] if jax.process_count() == 1 else multihost_utils.process_allgather(values)

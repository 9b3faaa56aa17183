"""Refuse work that would not fit in memory, before any of it is allocated."""

import jax
import psutil

from rbmjax.core import cgroup
from rbmjax.core.devices import count_devices

_GIGABYTE = 1e9


def require_memory(
    num_bytes: float,
    what: str,
    advice: str,
    error: type[ValueError] = ValueError,
    *,
    on_host: bool = False,
    num_devices: int | None = None,
) -> None:
    """Raise `error` if `what` needs more memory than there is where it would lie.

    Args:
        num_bytes: Of the whole work, on all devices together.
        what: The subject of the message, such as "5,000 chains".
        advice: The end of the message.
        error: Its type.
        on_host: The work lies in NumPy arrays, and not on JAX's devices.
        num_devices: Among which it is split: by default those of `use_devices`. Pass 1 for what
            every device holds whole, such as the parameters.
    """
    limit, owner = _of_host() if on_host else _of_devices(num_devices or count_devices())
    if num_bytes > limit:
        raise error(
            f"{what} would need {num_bytes / _GIGABYTE:,.1f} GB of memory, "
            f"and {owner} {limit / _GIGABYTE:,.1f} GB: {advice}"
        )


def _of_host() -> tuple[float, str]:
    installed, allowed = psutil.virtual_memory().total, cgroup.memory_limit()
    if allowed < installed:
        return allowed, "this job or container is limited to"
    return installed, "this machine has"


def _of_devices(count: int) -> tuple[float, str]:
    local = jax.local_devices()
    if limit := (local[0].memory_stats() or {}).get("bytes_limit"):
        kind = local[0].device_kind
        return count * limit, f"the {kind} has" if count == 1 else f"{count} of the {kind} have"
    # The CPU devices of a process share the memory of its host.
    limit, owner = _of_host()
    if (num_processes := count // len(local)) > 1:
        return num_processes * limit, f"{num_processes} processes have at most"
    return limit, owner

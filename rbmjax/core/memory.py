"""Refuse work that would not fit in memory, before any of it is allocated."""

import psutil

_GIGABYTE = 1e9


def require_memory(
    num_bytes: float, what: str, advice: str, error: type[ValueError] = ValueError
) -> None:
    """Raise `error` if `what` needs more than the machine's memory."""
    limit = psutil.virtual_memory().total
    if num_bytes > limit:
        raise error(
            f"{what} would need {num_bytes / _GIGABYTE:,.1f} GB of memory, "
            f"and this machine has {limit / _GIGABYTE:,.1f} GB: {advice}"
        )

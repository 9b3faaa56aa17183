"""The memory limit that Slurm, Docker or Kubernetes has put on this process.

Linux tells it only through files, so this is the one numerical module that reads any.
"""

import math
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

MEMBERSHIP = Path("/proc/self/cgroup")
MOUNT = Path("/sys/fs/cgroup")


def memory_limit() -> float:
    """In bytes: the lowest of this process's control group and those above it, or infinity."""
    texts = (_read(path).strip() for path in _limit_files())
    return min((int(text) for text in texts if text.isdecimal()), default=math.inf)


def _limit_files() -> Iterator[Path]:
    for line in _read(MEMBERSHIP).splitlines():
        _, controllers, group = line.split(":", 2)
        if not controllers:  # Version 2.
            root, name = MOUNT, "memory.max"
        elif "memory" in controllers.split(","):
            root, name = MOUNT / controllers, "memory.limit_in_bytes"
        else:
            continue
        # In a container the group's own folder may be mounted as the root, which comes last.
        own = PurePosixPath(group.lstrip("/"))
        yield from (root / folder / name for folder in (own, *own.parents))


def _read(path: Path) -> str:
    """Empty where there is no such file, as on other systems and for groups without a limit."""
    try:
        return path.read_text(errors="surrogateescape")
    except OSError:
        return ""

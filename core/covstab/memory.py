"""How much memory this process may still take."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil


def available_memory() -> int:
    """The least of what the machine has free, and what a container, a batch job or `ulimit` leaves."""
    amounts = [psutil.virtual_memory().available]
    if sys.platform == "linux":
        process = psutil.Process()
        used = process.memory_info()
        amounts += [limit - used.rss for limit in cgroup_limits(Path("/"))]
        for resource, taken in (psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data):
            limit, _ = process.rlimit(resource)
            if limit != psutil.RLIM_INFINITY:
                amounts.append(limit - taken)
    return min(amounts)


def cgroup_limits(root: Path) -> Iterator[int]:
    """The memory limits of this process's control group and of those above it, in version 2 or 1."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controller, path = line.split(":", 2)
            name = {"": "memory.max", "memory": "memory.limit_in_bytes"}.get(controller)
            group = PurePosixPath(path.lstrip("/"))
            for folder in (group, *group.parents) if name else ():
                with suppress(OSError, ValueError):  # It has no limit, or is not visible from here.
                    yield int((root / f"sys/fs/cgroup/{controller}/{folder}/{name}").read_text())

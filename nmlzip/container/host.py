"""How much memory and how many CPUs this process may use, in a container too. Importing this does not load NumPy."""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Final

_MEMBERSHIP: Final = "/proc/self/cgroup"
_CGROUPS: Final = "/sys/fs/cgroup"


@cache
def memory_limit() -> int:
    """The lower of RAM and the container's limit, in bytes."""
    if sys.platform == "win32":
        from nmlzip import windows

        return windows.physical_memory()
    ram = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    limits = [*_settings("", "memory.max"), *_settings("memory", "memory.limit_in_bytes")]
    return min([ram, *(limit for (limit,) in limits)])


def cpu_count() -> int:
    """The lower of the CPU affinity and the container's quota, rounded up."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([allowed, *_cpu_quotas()])


@cache
def _cpu_quotas() -> list[int]:
    shares = [*_settings("", "cpu.max"), *_settings("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")]
    return [math.ceil(quota / period) for quota, period in shares if quota > 0]


def _settings(controller: str, *names: str) -> Iterator[list[int]]:
    """The numbers in these files, for each enclosing cgroup that sets them. Version 2 has the controller ""."""
    for folder in _folders(controller):
        with suppress(OSError, ValueError):  # "max" is no number, and no limit
            yield [int(word) for name in names for word in _text(f"{folder}/{name}").split()]


def _folders(controller: str) -> Iterator[str]:
    """A parent's limit binds too, and a container may see its own cgroup as the root."""
    with suppress(OSError):
        for line in _text(_MEMBERSHIP).splitlines():
            _, controllers, path = line.split(":", 2)
            if controller in controllers.split(","):
                steps = path.rstrip("/").split("/")
                for mount in _mounts(controller):
                    for depth in range(len(steps)):
                        yield f"{_CGROUPS}/{mount}" + "/".join(steps[: depth + 1])


def _mounts(controller: str) -> list[str]:
    """Version 1 names a folder after its controllers, in an order that need not be the kernel's."""
    return [name for name in os.listdir(_CGROUPS) if controller in name.split(",")] if controller else [""]


def _text(path: str) -> str:
    with open(path, "rb") as file:
        return os.fsdecode(file.read())

"""The cores and memory that this process may use, within its CPU affinity and its control group's limits."""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_CGROUPS = Path("/sys/fs/cgroup")
_MEMBERSHIP = Path("/proc/self/cgroup")


def cores() -> int:
    allowed = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    quotas = [*_limits("", "cpu.max"), *_limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")]
    return min([allowed, *(math.ceil(quota / period) for quota, period in quotas)])


def megabytes() -> int:
    installed = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    limits = [*_limits("", "memory.max"), *_limits("memory", "memory.limit_in_bytes")]
    return min([installed, *(limit for (limit,) in limits)]) >> 20


def _limits(controller: str, *files: str) -> Iterator[list[int]]:
    """Yield the numbers in these files for our group and each parent that sets a limit.

    Version 1 has a hierarchy for each controller. Version 2 has one, whose controller is the empty string.
    """
    for line in _MEMBERSHIP.read_text().splitlines() if _MEMBERSHIP.exists() else []:
        _, controllers, path = line.split(":", 2)
        if controller not in controllers.split(","):
            continue
        group = Path(path.lstrip("/"))
        for level in (group, *group.parents):
            with suppress(OSError, ValueError):  # No limit is a missing file, `max` or -1.
                folder = _CGROUPS / controller / level
                numbers = [int(word) for name in files for word in (folder / name).read_text().split()]
                if min(numbers) > 0:
                    yield numbers

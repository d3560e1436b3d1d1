"""This process's share of the machine's cores and memory."""

import os
from collections.abc import Iterator
from math import ceil
from pathlib import Path

import psutil

_CGROUPS, _OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def cores() -> int:
    """The cores that this process may use. A sweep or a cluster limits them by OMP_NUM_THREADS."""
    process = psutil.Process()
    limits = [psutil.cpu_count(logical=False) or 1]
    if hasattr(process, "cpu_affinity"):
        limits.append(len(process.cpu_affinity()))
    if (share := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
        limits.append(int(share))
    quotas = *_cgroup_limits("cpu.max"), *_cgroup_limits("cpu.cfs_quota_us", "cpu.cfs_period_us")
    return max(1, min(limits + [ceil(quota / period) for quota, period in quotas]))


def memory_bytes() -> int:
    """The machine's memory, or a container's or cluster job's share of it."""
    limits = *_cgroup_limits("memory.max"), *_cgroup_limits("memory.limit_in_bytes")
    return min([psutil.virtual_memory().total, *(limit for (limit,) in limits)])


def runs_at_once() -> int:
    """How many runs of a sweep share the memory, this one among them."""
    return int(os.environ.get("DEEPRL_JOBS", 1))


def place_among_runs() -> int:
    """Which of those this one is, counting from 0."""
    return int(os.environ.get("DEEPRL_JOB", 0))


def _cgroup_limits(*files: str) -> Iterator[list[int]]:
    """The numbers in these files, for each control group at or above ours that sets a limit."""
    for line in _OWN_CGROUPS.read_text().splitlines() if _OWN_CGROUPS.exists() else ():
        _, controllers, name = line.split(":", 2)
        group = Path(name.lstrip("/"))
        for level in group, *group.parents:
            paths = [_CGROUPS / controllers / level / file for file in files]
            words = [word for path in paths if path.exists() for word in path.read_text().split()]
            if words and all(map(str.isdecimal, words)):  # "max" and -1 mean none
                yield list(map(int, words))

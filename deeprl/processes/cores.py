"""This process's share of the machine's cores and memory."""

import os

import psutil


def cores() -> int:
    """The cores that this process may use. A sweep or a cluster limits them by OMP_NUM_THREADS."""
    process = psutil.Process()
    limits = [psutil.cpu_count(logical=False) or 1]
    if hasattr(process, "cpu_affinity"):
        limits.append(len(process.cpu_affinity()))
    if (share := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
        limits.append(int(share))
    return max(1, min(limits))


def runs_at_once() -> int:
    """How many runs of a sweep share the memory, this one among them."""
    return int(os.environ.get("DEEPRL_JOBS", 1))

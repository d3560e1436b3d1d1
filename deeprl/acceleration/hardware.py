"""The machine's devices and memory, and torch's global modes."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil
import torch

from deeprl.errors import UserError

_CGROUPS, _OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def resolve_device(name: str) -> str:
    if name == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    if name == "mps":
        raise UserError("Apple GPUs lack the float64 that statistics need. Use device=cpu.")
    if not re.fullmatch(r"cpu|cuda(:(0|[1-9][0-9]?))?", name):
        raise UserError(f"device={name} is not valid. Use auto, cpu, cuda or cuda:N.")
    if name != "cpu" and (torch.device(name).index or 0) >= (found := torch.cuda.device_count()):
        raise UserError(
            f"device={name} is not here: torch {torch.__version__} finds {found} CUDA devices. "
            "Use device=cpu, or install a CUDA build of torch."
        )
    return name


def memory_bytes() -> int:
    """The machine's memory, or a container's or cluster job's share of it."""
    return min([psutil.virtual_memory().total, *_cgroup_memory_limits()])


@contextmanager
def torch_threads(threads: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def computing_on(device: str) -> Iterator[None]:
    """A GPU becomes the current one, with convolutions that give the same bits every time."""
    if device == "cpu":
        yield
        return
    cudnn = torch.backends.cudnn
    before = cudnn.deterministic, cudnn.benchmark
    cudnn.deterministic, cudnn.benchmark = True, False
    try:
        with torch.cuda.device(device):
            yield
    finally:
        cudnn.deterministic, cudnn.benchmark = before


@contextmanager
def torch_defaults() -> Iterator[None]:
    """Sets the caller's no_grad, inference mode, autocast, default dtype and device aside."""
    with ExitStack() as restore:
        # Each is entered only if needed, since a loaded agent comes here for every action.
        if torch.is_inference_mode_enabled():
            restore.enter_context(torch.inference_mode(False))
        restore.enter_context(torch.enable_grad())
        for device in "cpu", "cuda":
            if torch.is_autocast_enabled(device):
                restore.enter_context(torch.autocast(device, enabled=False))
        if torch.get_default_device().type != "cpu":
            restore.enter_context(torch.device("cpu"))
        restore.callback(torch.set_default_dtype, torch.get_default_dtype())
        torch.set_default_dtype(torch.float32)
        yield


def _cgroup_memory_limits() -> Iterator[int]:
    """The limits on this process's control group and those above it, in version 1 or 2."""
    for line in _OWN_CGROUPS.read_text().splitlines() if _OWN_CGROUPS.exists() else ():
        _, controllers, name = line.split(":", 2)
        group = Path(name.lstrip("/"))
        for level in group, *group.parents:
            for file in "memory.max", "memory.limit_in_bytes":
                path = _CGROUPS / controllers / level / file
                if path.exists() and (text := path.read_text().strip()).isdigit():
                    yield int(text)

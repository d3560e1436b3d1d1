"""The machine's devices, and torch's global modes."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from math import ceil

import torch

from deeprl.errors import UserError
from deeprl.processes.cores import place_among_runs, runs_at_once

# The rest is for networks, batches and CUDA itself.
_SHARE_FOR_REPLAY = 0.8


def resolve_device(name: str) -> str:
    """`auto` is a GPU, if one works. The runs of a sweep take the GPUs in turn."""
    if name == "mps":
        raise UserError("Apple GPUs lack the float64 that statistics need. Use device=cpu.")
    if not re.fullmatch(r"auto|cpu|cuda(:(0|[1-9][0-9]?))?", name):
        raise UserError(f"device={name} is not valid. Use auto, cpu, cuda or cuda:N.")
    if name == "cpu":
        return name
    found = torch.cuda.device_count()
    if name == "auto":
        gpus = [f"cuda:{(place_among_runs() + i) % found}".removesuffix(":0") for i in range(found)]
        return next((gpu for gpu in gpus if _failure_on(gpu) is None), "cpu")
    if (torch.device(name).index or 0) >= found:
        raise UserError(
            f"device={name} is not here: torch {torch.__version__} finds {found} CUDA devices. "
            "Use device=cpu, or install a CUDA build of torch."
        )
    if (failure := _failure_on(name)) is not None:
        raise UserError(
            f"torch {torch.__version__} cannot compute on device={name}: {failure}\n"
            "Use device=cpu, or install a build of torch that suits this GPU and its driver."
        )
    return name


def _failure_on(gpu: str) -> str | None:
    """A GPU that torch lists may still be full, or of a kind that torch has no kernels for."""
    try:
        torch.ones((), device=gpu).item()
    except RuntimeError as error:
        return str(error).partition("\n")[0]
    return None


def fits_on(device: torch.device | str, size_bytes: int) -> bool:
    """Whether replay of this size is kept on the device. If not, it stays on the host."""
    if torch.device(device).type != "cuda":
        return True
    free, total = torch.cuda.mem_get_info(device)
    cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    share = total / ceil(runs_at_once() / torch.cuda.device_count())
    return size_bytes <= _SHARE_FOR_REPLAY * min(free + cached, share)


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

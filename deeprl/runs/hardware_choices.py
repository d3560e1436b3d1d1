"""What each `auto` among the settings becomes. It follows from the hardware, never from timing."""

from collections.abc import Collection

import torch
from msgspec.structs import replace

from deeprl.acceleration.hardware import resolve_device
from deeprl.config.settings import Settings
from deeprl.processes.cores import cores
from deeprl.runs.assembly import acting_agent, task_of

# In multiplications for one batch. Below this, a CPU is done before a GPU has started its kernels.
_LEAST_WORK_FOR_A_GPU = 4_000_000
_CHOSEN_FOR_THE_DEVICE = "precision", "threads", "graphs"


def resolve_hardware(settings: Settings) -> Settings:
    device, pixels = _device(settings), _has_pixels(settings)
    precision, threads = settings.precision, settings.threads
    if precision == "auto":
        # Without these instructions bfloat16 is emulated, and slower than float32.
        native = pixels and device == "cpu" and torch.cpu._is_avx512_bf16_supported()
        precision = "bfloat16" if native else "float32"
    if threads == "auto":
        # Small layers lose more to handing work over than they gain.
        threads = min(cores(), 8) if pixels and device == "cpu" else 1
    # With images on a CPU, the copies that a recording adds cost more than the Python it saves.
    # CUDA graphs have not run on a real GPU yet, so they wait to be asked for.
    graphs = device == "cpu" and not pixels if settings.graphs == "auto" else settings.graphs
    env = settings.env
    if env.workers == "auto":
        # Handing a step over costs about as much as stepping a few small environments.
        env = replace(env, workers=int(cores() > 1 and env.num_envs >= 16))
    choices = {"device": device, "precision": precision, "threads": threads, "graphs": graphs}
    return replace(settings, env=env, **choices)


def resolve_resumed(settings: Settings, old_device: str, given: Collection[str]) -> Settings:
    """A run that moves between a CPU and a GPU keeps only the choices that its user made."""
    settings = replace(settings, device=_device(settings))
    if (settings.device == "cpu") != (old_device == "cpu"):
        typed = {*given, *(line.partition("=")[0] for line in settings.overrides)}
        settings = replace(
            settings, **{x: "auto" for x in _CHOSEN_FOR_THE_DEVICE if x not in typed}
        )
    return resolve_hardware(settings)


def wants_gpu(settings: Settings) -> bool:
    """Whether the run would take a GPU that works. Asking starts none."""
    if settings.device != "auto":
        return settings.device != "cpu"
    if not torch.cuda.device_count():
        return False
    if _has_pixels(settings):
        return True
    network = getattr(acting_agent(settings, task_of(settings), "cpu"), "network", None)
    weights = network.parameters() if isinstance(network, torch.nn.Module) else ()
    batch_size = float(settings.algo.get("batch_size") or 1)
    return batch_size * sum(weight.numel() for weight in weights) >= _LEAST_WORK_FOR_A_GPU


def _device(settings: Settings) -> str:
    return resolve_device(settings.device) if wants_gpu(settings) else "cpu"


def _has_pixels(settings: Settings) -> bool:
    return settings.suite in ("image", "mixed", "atari")

"""Device, precision and threads: chosen once from the hardware, never by timing, and stored."""

import torch
from msgspec.structs import replace

from deeprl.acceleration.hardware import resolve_device
from deeprl.config.settings import Settings
from deeprl.processes.cores import cores


def resolve_hardware(settings: Settings) -> Settings:
    """The settings with each `auto` replaced by a choice."""
    device = resolve_device(settings.device)
    pixels = settings.suite in ("image", "mixed", "atari")
    precision, threads = settings.precision, settings.threads
    if precision == "auto":
        # Without these instructions bfloat16 is emulated, and slower than float32.
        native = pixels and device == "cpu" and torch.cpu._is_avx512_bf16_supported()
        precision = "bfloat16" if native else "float32"
    if threads == "auto":
        # Small layers lose more to handing work over than they gain.
        threads = min(cores(), 8) if pixels and device == "cpu" else 1
    # With images on a CPU, the copies that a replay adds cost more than the Python it saves.
    # CUDA graphs have not run on a real GPU yet, so they wait to be asked for.
    graphs = device == "cpu" and not pixels if settings.graphs == "auto" else settings.graphs
    env = settings.env
    if env.workers == "auto":
        # Handing a step over costs about as much as stepping a few small environments.
        env = replace(env, workers=int(cores() > 1 and env.num_envs >= 16))
    choices = {"device": device, "precision": precision, "threads": threads, "graphs": graphs}
    return replace(settings, env=env, **choices)

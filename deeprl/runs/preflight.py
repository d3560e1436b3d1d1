"""Checks that a run fits this machine, which come before its folder is touched."""

import shutil
from pathlib import Path

from rich.filesize import decimal

from deeprl.acceleration import fits_on
from deeprl.agents import Agent
from deeprl.config.settings import Settings
from deeprl.errors import UserError
from deeprl.networks.convolutional import SHRINK_IMAGES
from deeprl.processes.cores import memory_bytes, runs_at_once
from deeprl.runs import layout

_DISK_RESERVE_BYTES = 50_000_000
# Frames of eight games shrank 23 to 155 times in a checkpoint.
_ATARI_COMPRESSION = 10


def check_budget(settings: Settings) -> None:
    warmup = settings.algo.get("warmup_steps") or 0
    if warmup and settings.steps <= float(warmup) + settings.env.num_envs:
        raise UserError(
            f"steps={settings.steps} ends before warm-up does, so nothing would be learnt. "
            f"It must exceed algo.warmup_steps={warmup} plus env.num_envs={settings.env.num_envs}."
        )
    if settings.steps <= float(period := settings.algo.get("update_every") or -1):
        raise UserError(
            f"steps={settings.steps} ends before the first update, so nothing would be learnt. "
            f"Raise steps, or lower algo.update_every={period}."
        )


def check_memory(settings: Settings, agent: Agent) -> None:
    replay, working, runs = agent.replay_bytes(), agent.working_bytes(), runs_at_once()
    if settings.device != "cpu":
        if not fits_on(settings.device, working):
            raise UserError(
                f"An update would take about {decimal(working)}, more than {settings.device} has. "
                f"Lower algo.batch_size. {SHRINK_IMAGES}"
            )
        replay, working = 0 if fits_on(settings.device, replay) else replay, 0
    if (replay + working) * runs > (present := memory_bytes()):
        each, fewer = (f" in each of {runs} runs", " or --jobs") if runs > 1 else ("", "")
        updates, remedy = "", f"Lower algo.replay.capacity{fewer}."
        if working > replay / 10:
            updates = f" and updates about {decimal(working)}"
            remedy = f"Lower algo.replay.capacity or algo.batch_size{fewer}. {SHRINK_IMAGES}"
        raise UserError(
            f"Replay would take {decimal(replay)}{updates}{each}, and this machine's memory is "
            f"{decimal(present)}. {remedy}"
        )


def check_disk(settings: Settings, agent: Agent, already_stored: int = 0) -> None:
    replay = agent.replay_bytes() // (_ATARI_COMPRESSION if settings.suite == "atari" else 1)
    needed = max(replay - already_stored, 0) + _DISK_RESERVE_BYTES
    path = Path(settings.run_dir or layout.RUNS).expanduser().absolute()
    existing = next(folder for folder in (path, *path.parents) if folder.exists())
    if needed > (free := shutil.disk_usage(existing).free):
        raise UserError(
            f"Checkpoints may take {decimal(needed)}, and {existing} has {decimal(free)} free. "
            "Free some space, choose another run_dir or lower algo.replay.capacity."
        )

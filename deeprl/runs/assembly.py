"""From settings to environments and agents."""

from contextlib import closing
from typing import Any

from deeprl.agents import Agent
from deeprl.config.building import build_agent
from deeprl.config.settings import Settings
from deeprl.envs import Envs, make_envs
from deeprl.processes.cores import cores
from deeprl.runs.global_random import seeded_globals
from deeprl.seeding import derive_seed
from deeprl.types import Task


def training_envs(settings: Settings) -> Envs:
    return open_envs(
        settings,
        settings.env.num_envs,
        derive_seed(settings.seed, "training"),
        workers=int(settings.env.workers),
        clip_rewards=settings.env.clip_rewards,
        life_loss_terminates=settings.env.life_loss_terminates,
    )


def training_agent(settings: Settings, envs: Envs) -> Agent:
    hardware = {"device": settings.device, "precision": settings.precision}
    return _agent(settings, envs.task, env=envs.example, graphs=settings.graphs is True, **hardware)


def acting_agent(settings: Settings, task: Task, device: str) -> Agent:
    """An agent to load weights into. It acts in float32, so that it scores alike everywhere."""
    return _agent(settings, task, env=None, device=device, precision="float32", graphs=False)


def task_of(settings: Settings) -> Task:
    with closing(open_envs(settings, 1, 0)) as envs:
        return envs.task


def open_envs(settings: Settings, num_envs: int, seed: int, **options: Any) -> Envs:
    env = settings.env
    options |= {"threads": cores(), "construction_seed": settings.seed}
    return make_envs(
        env.id, num_envs, seed, fire_to_serve=env.fire_to_serve, **env.shaping, **options
    )


def _agent(settings: Settings, task: Task, **context: Any) -> Agent:
    with seeded_globals(derive_seed(settings.seed, "agent")):
        return build_agent(settings, task, **context)

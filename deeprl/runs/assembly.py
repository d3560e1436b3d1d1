"""From settings to environments, agents and scores."""

from collections.abc import Callable
from contextlib import closing
from typing import Any

from deeprl.agents import Agent
from deeprl.config.building import build_agent
from deeprl.config.settings import Settings
from deeprl.envs import Envs, make_envs
from deeprl.envs.lookup import find_spec
from deeprl.envs.specs import time_limit
from deeprl.processes.cores import cores
from deeprl.reports.scores import Evaluation
from deeprl.runs.evaluation import play_episodes
from deeprl.runs.global_random import seeded_globals
from deeprl.seeding import derive_seed
from deeprl.types import Task

_EVALUATION_SLOTS = 20


def training_envs(settings: Settings) -> Envs:
    return _envs(
        settings,
        settings.env.num_envs,
        derive_seed(settings.seed, "training"),
        workers=int(settings.env.workers),
        clip_rewards=settings.env.clip_rewards,
        life_loss_terminates=settings.env.life_loss_terminates,
    )


def training_agent(settings: Settings, envs: Envs) -> Agent:
    hardware = {
        "device": settings.device,
        "precision": settings.precision,
        "graphs": settings.graphs is True,
    }
    return _agent(settings, envs.task, env=envs.example, **hardware)


def acting_agent(settings: Settings, task: Task, device: str) -> Agent:
    """An agent to load weights into. It acts in float32, so that it scores alike everywhere."""
    return _agent(settings, task, env=None, device=device, precision="float32", graphs=False)


def score(
    agent: Agent, settings: Settings, seed: int, each_step: Callable[[], None] = lambda: None
) -> Evaluation:
    """Evaluate on new environments, so that training cannot notice."""
    episodes = settings.eval.episodes
    cap = (
        None
        if time_limit(find_spec(settings.env.id), settings.env.kwargs)
        else settings.eval.max_steps
    )
    # A user's environment may be too heavy for more copies than training has.
    most = _EVALUATION_SLOTS if settings.suite == "atari" else settings.env.num_envs
    slots = min(episodes, _EVALUATION_SLOTS, most)
    # Nothing overlaps with an evaluation, so a single worker would gain nothing.
    workers = 0 if settings.env.workers in (1, "auto") else settings.env.workers
    options = {"workers": workers, "fallback_time_limit": cap, "fewer_if_needed": True}
    with seeded_globals(seed), closing(_envs(settings, slots, seed, **options)) as envs:
        epsilon, policy_seed = settings.eval.epsilon, derive_seed(seed, "policy")
        played = play_episodes(agent, envs, episodes, epsilon, policy_seed, each_step)
    return Evaluation.of(played, cap)


def task_of(settings: Settings) -> Task:
    with closing(_envs(settings, 1, 0)) as envs:
        return envs.task


def final_evaluation_seed(seed: int) -> int:
    return derive_seed(seed, "final evaluation")


def _envs(settings: Settings, num_envs: int, seed: int, **options: Any) -> Envs:
    env = settings.env
    options |= {"threads": cores(), "construction_seed": settings.seed}
    return make_envs(env.id, num_envs, seed, **env.shaping, **options)


def _agent(settings: Settings, task: Task, **context: Any) -> Agent:
    with seeded_globals(derive_seed(settings.seed, "agent")):
        return build_agent(settings.algo, task, settings.seed, steps=settings.steps, **context)

"""Opening a stored run."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

import msgspec
from gymnasium.spaces import Box

from deeprl.agents import Agent
from deeprl.agents.trained import TrainedAgent
from deeprl.envs.factories import Factory, register
from deeprl.errors import UserError
from deeprl.evaluation import Evaluation
from deeprl.hardware import cpu_setup, resolve_device
from deeprl.runs.assembly import acting_agent, final_evaluation_seed, score
from deeprl.runs.folder import RunFolder, read_agent
from deeprl.runs.trust import check_trust
from deeprl.settings import Settings, parse_settings
from deeprl.spaces import space_tree
from deeprl.trees import leaves
from deeprl.types import State, Task


def load(
    run: str | os.PathLike[str],
    *,
    best: bool = False,
    device: str = "cpu",
    trust: str | Collection[str] = (),
) -> TrainedAgent:
    """A run's final agent, or with `best` its best evaluated one. Imports no environment.

    `trust` lists the packages outside deeprl whose code the run may name.
    """
    folder = RunFolder(run)
    settings = folder.read_settings()
    check_trust(settings, as_names(trust), with_env=False)
    path = agent_path(folder, best)
    stored = read_agent(path)
    agent = acting_agent(settings, stored["task"], resolve_device(device))
    load_weights(agent, stored["task"], stored, path)
    return TrainedAgent(agent, stored["task"])


def evaluate(
    run: str | os.PathLike[str],
    *,
    episodes: int | None = None,
    epsilon: float | None = None,
    seed: int | None = None,
    best: bool = False,
    device: str = "cpu",
    trust: str | Collection[str] = (),
    env: Factory | None = None,
) -> Evaluation:
    """Score a stored agent. What is not given is as in the run's own final evaluation."""
    settings = settings_with_env(run, trust, env)
    config = msgspec.to_builtins(settings)
    given = {"episodes": episodes, "epsilon": epsilon}
    config["eval"] |= {key: value for key, value in given.items() if value is not None}
    settings = parse_settings(config)
    agent = load(run, best=best, device=device, trust=trust).agent
    with cpu_setup(settings.threads if isinstance(settings.threads, int) else 1):
        return score(
            agent, settings, final_evaluation_seed(settings.seed if seed is None else seed)
        )


def settings_with_env(
    run: str | os.PathLike[str], trust: str | Collection[str], factory: Factory | None
) -> Settings:
    """A run's settings, once it is safe and possible to make its environment too."""
    settings = RunFolder(run).read_settings()
    check_trust(settings, as_names(trust))
    if factory is not None:
        register(settings.env.id, factory)
    return settings


def agent_path(folder: RunFolder, best: bool = False) -> Path:
    path = folder.best_agent if best else folder.final_agent
    if not path.exists() and not folder.summary.exists():
        instead = ", or take its best agent so far (--best)" if folder.best_agent.exists() else ""
        raise UserError(
            f"{folder.path} is unfinished. Finish it with resume={folder.path}{instead}"
        )
    return path


def load_weights(agent: Agent, task: Task, stored: State, path: Path) -> None:
    old = stored["task"]
    if _layout(old) != _layout(task):
        raise UserError(
            f"{path} is for observations {old.observation_space} and {old.choices}, "
            f"not {task.observation_space} and {task.choices}."
        )
    try:
        agent.load_weights(stored["weights"])
    except UserError:
        raise
    except (KeyError, RuntimeError, ValueError) as error:
        reason = " ".join(str(error).split())[:300]
        raise UserError(
            f"{path} does not fit this agent. Use the algo and network that it had: {reason}"
        ) from None


def _layout(task: Task) -> list[Any]:
    """What weights depend on: a Box's shape but not its bounds, and all of any other space."""
    parts = leaves(space_tree(task.observation_space))
    return [
        task.choices.exist.tolist(),
        *(part.shape if isinstance(part, Box) else part for part in parts),
    ]


def as_names(trust: str | Collection[str]) -> list[str]:
    return trust.split(",") if isinstance(trust, str) else list(trust)

"""Opening a stored run."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

from gymnasium.spaces import Box

from deeprl.acceleration.hardware import resolve_device, torch_defaults
from deeprl.agents import Agent
from deeprl.agents.trained import TrainedAgent
from deeprl.config.settings import Settings
from deeprl.errors import UserError
from deeprl.runs.assembly import acting_agent
from deeprl.runs.folder import RunFolder, read_agent
from deeprl.runs.trust import check_trust
from deeprl.spaces import space_tree
from deeprl.trees import leaves
from deeprl.types import State, Task


@torch_defaults()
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


def trusted_settings(run: str | os.PathLike[str], trust: str | Collection[str]) -> Settings:
    """A run's settings, once it is safe to make its environments too."""
    settings = RunFolder(run).read_settings()
    check_trust(settings, as_names(trust))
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

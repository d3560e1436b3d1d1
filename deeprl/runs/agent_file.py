"""A stored agent: its weights, the task that they are for, its step and its score."""

import os
from dataclasses import asdict
from math import inf
from pathlib import Path
from typing import Any

from gymnasium.spaces import Box

from deeprl.acceleration.hardware import resolve_device, torch_defaults
from deeprl.agents import Agent
from deeprl.agents.trained import TrainedAgent
from deeprl.errors import UserError
from deeprl.runs.assembly import acting_agent
from deeprl.runs.files import reading
from deeprl.runs.folder import RunFolder
from deeprl.runs.statefile import read_state, write_state
from deeprl.runs.trust import Trust, trusted_settings
from deeprl.spaces.observations import space_tree
from deeprl.spaces.serialization import space_from_data, space_to_data
from deeprl.trees import leaves
from deeprl.types import State, Task

_SPACES = "observation_space", "action_space"


@torch_defaults()
def load(
    run: str | os.PathLike[str],
    *,
    best: bool = False,
    device: str = "cpu",
    trust: Trust = (),
) -> TrainedAgent:
    """Load the agent of a stored run. This neither imports nor opens its environment.

    Args:
        run: The run's folder, or the result of `train`.
        best: Load the agent with the best evaluation, and not the final one.
        device: Where the agent computes: "auto", "cpu", "cuda" or "cuda:N".
        trust: The packages outside deeprl that the run may import, such as your own parts.
    """
    settings = trusted_settings(run, trust, with_env=False)
    path = agent_path(RunFolder(run), best)
    stored = read_agent(path)
    agent = acting_agent(settings, stored["task"], resolve_device(device))
    load_weights(agent, stored["task"], stored, path)
    return TrainedAgent(agent, stored["task"])


def agent_path(folder: RunFolder, best: bool = False) -> Path:
    path = folder.best_agent if best else folder.final_agent
    if not path.exists() and not folder.summary.exists():
        instead = ", or take its best agent so far (--best)" if folder.best_agent.exists() else ""
        raise UserError(
            f"{folder.path} is unfinished. Finish it with resume={folder.path}{instead}"
        )
    return path


def write_agent(path: Path, weights: State, task: Task, step: int, score: float | None) -> None:
    data = asdict(task) | {name: space_to_data(getattr(task, name)) for name in _SPACES}
    write_state(path, {"weights": weights, "task": data, "step": step, "score": score})


def read_agent(path: Path) -> State:
    stored = read_state(path, "agent")
    with reading(path):
        spaces = {name: space_from_data(stored["task"][name]) for name in _SPACES}
        return stored | {"task": Task(**stored["task"] | spaces)}


def forget_score(path: Path) -> None:
    """Makes the next evaluation replace this agent as the best, whatever it scores."""
    if path.exists():
        best = read_agent(path)
        write_agent(path, best["weights"], best["task"], best["step"], -inf)


def load_weights(agent: Agent, task: Task, stored: State, path: Path) -> None:
    """Give `agent` the weights that were read from `path`, or say why they do not fit."""
    old = stored["task"]
    if _shapes(old) != _shapes(task):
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


def _shapes(task: Task) -> list[Any]:
    """What weights depend on: a Box's shape but not its bounds, and all of any other space."""
    parts = leaves(space_tree(task.observation_space))
    return [
        task.choices.exist.tolist(),
        *(part.shape if isinstance(part, Box) else part for part in parts),
    ]
